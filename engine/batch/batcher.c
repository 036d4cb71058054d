#include "engine/batch/batcher.h"

#include <stdlib.h>
#include <string.h>

enum { ARRAYS = 5, LEAST_SENTENCE_PIECES = 3 };

ht_batcher *ht_batcher_new(int capacity, ht_vocabulary_info vocabulary) {
    ht_batcher *batcher = calloc(1, sizeof *batcher);
    if (!batcher) {
        return NULL;
    }
    size_t length = (size_t)capacity;
    batcher->capacity = capacity;
    batcher->vocabulary = vocabulary;
    batcher->entries = calloc(length / LEAST_SENTENCE_PIECES, sizeof *batcher->entries);
    batcher->word_bytes = calloc(length, sizeof *batcher->word_bytes);
    batcher->piece_ids = calloc(ARRAYS * length, sizeof(int32_t));
    if (!batcher->entries || !batcher->word_bytes || !batcher->piece_ids) {
        ht_batcher_free(batcher);
        return NULL;
    }
    batcher->batch.piece_ids = batcher->piece_ids;
    batcher->batch.sentence_pieces = batcher->sentence_pieces = batcher->piece_ids + length;
    batcher->batch.sentence_words = batcher->sentence_words = batcher->sentence_pieces + length;
    batcher->batch.word_first_piece = batcher->word_first_piece = batcher->sentence_words + length;
    batcher->batch.word_piece_count = batcher->word_piece_count = batcher->word_first_piece + length;
    return batcher;
}

void ht_batcher_free(ht_batcher *batcher) {
    if (batcher) {
        free(batcher->entries);
        free(batcher->word_bytes);
        free(batcher->piece_ids);
        free(batcher);
    }
}

void ht_batcher_clear(ht_batcher *batcher) {
    batcher->batch.sentences = batcher->batch.pieces = batcher->batch.words = 0;
    batcher->batch.alone = batcher->traced = batcher->met_nan = false;
}

bool ht_batcher_add(ht_batcher *batcher, const ht_words *sentence, ht_batch_entry entry) {
    ht_batch *batch = &batcher->batch;
    if (batch->pieces + (int)entry.window.pieces > batcher->capacity) {
        return false;
    }
    const ht_word *words = sentence->words.items;
    uint32_t first_piece = words[entry.window.start].first_piece;
    uint32_t inner_pieces = entry.window.pieces - 2;
    int32_t *ids = batcher->piece_ids + batch->pieces;
    ids[0] = batcher->vocabulary.cls;
    memcpy(ids + 1, sentence->pieces.items + first_piece, inner_pieces * sizeof *ids);
    ids[1 + inner_pieces] = batcher->vocabulary.sep;

    for (uint32_t w = entry.window.start; w < entry.window.end; w++, batch->words++) {
        batcher->word_first_piece[batch->words] = batch->pieces + 1 + (int32_t)(words[w].first_piece - first_piece);
        batcher->word_piece_count[batch->words] =
            (int32_t)(words[w].piece_count < inner_pieces ? words[w].piece_count : inner_pieces);
        batcher->word_bytes[batch->words] = words[w].bytes;
    }
    batch->pieces += (int32_t)entry.window.pieces;
    batcher->entries[batch->sentences++] = entry;
    batcher->sentence_pieces[batch->sentences] = batch->pieces;
    batcher->sentence_words[batch->sentences] = batch->words;
    return true;
}

void ht_batcher_remove_last(ht_batcher *batcher) {
    ht_batch *batch = &batcher->batch;
    batch->sentences--;
    batch->pieces = batcher->sentence_pieces[batch->sentences];
    batch->words = batcher->sentence_words[batch->sentences];
}

static void copy_shifted(int32_t *out, const int32_t *in, int count, int32_t origin) {
    for (int i = 0; i < count; i++) {
        out[i] = in[i] - origin;
    }
}

void ht_batcher_slice(ht_batcher *part, const ht_batcher *whole, int first, int end) {
    ht_batch *batch = &part->batch;
    int32_t piece = whole->sentence_pieces[first];
    int32_t word = whole->sentence_words[first];
    batch->sentences = end - first;
    batch->pieces = whole->sentence_pieces[end] - piece;
    batch->words = whole->sentence_words[end] - word;
    copy_shifted(part->piece_ids, whole->piece_ids + piece, batch->pieces, 0);
    copy_shifted(part->sentence_pieces, whole->sentence_pieces + first, batch->sentences + 1, piece);
    copy_shifted(part->sentence_words, whole->sentence_words + first, batch->sentences + 1, word);
    copy_shifted(part->word_first_piece, whole->word_first_piece + word, batch->words, piece);
    copy_shifted(part->word_piece_count, whole->word_piece_count + word, batch->words, 0);
}
