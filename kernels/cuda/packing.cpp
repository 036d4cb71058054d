#include "kernels/cuda/packing.h"

#include <algorithm>

namespace ht {
namespace {

constexpr int COUNTS = 5; /* Of sentences, and of rows and tiles in each extent. */

int max_tiles(int bucket) {
    return max_sentences(bucket) + bucket / TILE_QUERIES;
}

void make_tiles(const Extent &extent, const int32_t *starts, int sentences) {
    int count = 0;
    for (int s = 0; s < sentences; s++) {
        int length = starts[s + 1] - starts[s];
        for (int first = 0; first < length; first += TILE_QUERIES) {
            extent.tiles[count++] = {starts[s], length, first};
        }
    }
    *extent.rows = starts[sentences];
    *extent.tile_count = count;
}

} // namespace

std::vector<int> bucket_sizes(int max_pieces) {
    std::vector<int> sizes;
    for (int size = 32, step = 32; size < max_pieces; size += step) {
        sizes.push_back(size);
        if (size == 8 * step) {
            step *= 2;
        }
    }
    sizes.push_back(max_pieces);
    return sizes;
}

size_t packed_bytes(int bucket) {
    size_t integers = COUNTS + size_t{6} * bucket + size_t{2} * max_sentences(bucket) + 1;
    return integers * sizeof(int) + 2 * sizeof(Tile) * max_tiles(bucket);
}

Batch batch_layout(void *block, int bucket) {
    int *next = static_cast<int *>(block);
    Batch batch{};
    for (int **count :
         {&batch.sentences, &batch.pieces.rows, &batch.pieces.tile_count, &batch.words.rows, &batch.words.tile_count}) {
        *count = next++;
    }
    for (int **array : {&batch.piece_ids, &batch.piece_places, &batch.word_first_piece, &batch.word_piece_count,
                        &batch.sentence_end, &batch.lstm_row}) {
        *array = next;
        next += bucket;
    }
    batch.lstm_lengths = next;
    batch.sentence_words = batch.lstm_lengths + max_sentences(bucket);
    batch.pieces.tiles = reinterpret_cast<Tile *>(batch.sentence_words + max_sentences(bucket) + 1);
    batch.words.tiles = batch.pieces.tiles + max_tiles(bucket);
    return batch;
}

Packer::Packer(int max_pieces) : next_rank_(max_pieces + 1), step_start_(max_pieces + 1) {
}

void Packer::pack(const Batch &packed, const ht_batch &batch) {
    *packed.sentences = batch.sentences;
    std::copy_n(batch.piece_ids, batch.pieces, packed.piece_ids);
    std::copy_n(batch.word_first_piece, batch.words, packed.word_first_piece);
    std::copy_n(batch.word_piece_count, batch.words, packed.word_piece_count);
    std::copy_n(batch.sentence_words, batch.sentences + 1, packed.sentence_words);
    for (int s = 0; s < batch.sentences; s++) {
        for (int piece = batch.sentence_pieces[s]; piece < batch.sentence_pieces[s + 1]; piece++) {
            packed.piece_places[piece] = piece - batch.sentence_pieces[s];
        }
        int end = batch.sentence_words[s + 1];
        std::fill(packed.sentence_end + batch.sentence_words[s], packed.sentence_end + end, end);
    }
    make_tiles(packed.pieces, batch.sentence_pieces, batch.sentences);
    make_tiles(packed.words, batch.sentence_words, batch.sentences);
    order_for_lstm(packed, batch);
}

/* A counting sort by falling length. The sentences longer than n are both those ranked before the first of length n,
 * and those that have a word at place n. */
void Packer::order_for_lstm(const Batch &packed, const ht_batch &batch) {
    auto length_of = [&](int s) { return batch.sentence_words[s + 1] - batch.sentence_words[s]; };
    int longest = 0;
    for (int s = 0; s < batch.sentences; s++) {
        longest = std::max(longest, length_of(s));
    }
    std::fill_n(next_rank_.begin(), longest + 1, 0);
    for (int s = 0; s < batch.sentences; s++) {
        next_rank_[length_of(s)]++;
    }
    for (int length = longest, longer = 0; length >= 0; length--) {
        int equal = next_rank_[length];
        next_rank_[length] = longer;
        longer += equal;
    }
    for (int place = 0, row = 0; place < longest; place++) {
        step_start_[place] = row;
        row += next_rank_[place];
    }
    for (int s = 0; s < batch.sentences; s++) {
        int rank = next_rank_[length_of(s)]++;
        packed.lstm_lengths[rank] = length_of(s);
        for (int place = 0; place < length_of(s); place++) {
            packed.lstm_row[batch.sentence_words[s] + place] = step_start_[place] + rank;
        }
    }
}

} // namespace ht
