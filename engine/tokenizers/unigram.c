#include "engine/tokenizers/unigram.h"

#include "engine/tokenizers/normalizer.h"

enum { SPACE_MARK = 0x2581, UNKNOWN_PENALTY = 10 };

/* The best way to spell the text up to a place. Place 0 is before the space, and place i + 1 is before byte i. */
typedef struct {
    double score;
    int32_t piece; /* The last one. -1: there is no way yet. */
    uint32_t from;
} node;

/* Of two equal scores the first stays, as in Hugging Face's. */
static void relax(node *nodes, size_t from, size_t to, int32_t piece, double score) {
    score += nodes[from].score;
    if (nodes[to].piece < 0 || score > nodes[to].score) {
        nodes[to] = (node){score, piece, (uint32_t)from};
    }
}

/* Tries every piece that starts at a place. Where none is just the next character, the unknown piece stands for it. */
static void extend(const ht_unigram *unigram, ht_string text, node *nodes, size_t from) {
    size_t start = from > 0 ? from - 1 : 0;
    size_t character_end = start;
    int32_t character_piece = -1;
    if (from > 0) {
        ht_utf8_next(text.data, &character_end);
    } else {
        character_piece = ht_vocabulary_find(unigram->vocabulary, (ht_string){"", 0});
    }
    for (ht_string rest = {text.data + start, text.length - start}; rest.length > 0; rest.length--) {
        int32_t piece = -1;
        rest.length = ht_vocabulary_longest(unigram->vocabulary, rest, from > 0, &piece);
        if (rest.length == 0) {
            break;
        }
        if (start + rest.length == character_end) {
            character_piece = piece;
        } else {
            relax(nodes, from, start + rest.length + 1, piece, unigram->scores[piece]);
        }
    }
    if (character_piece >= 0) {
        relax(nodes, from, character_end + 1, character_piece, unigram->scores[character_piece]);
    } else {
        relax(nodes, from, character_end + 1, unigram->unknown, unigram->lowest_score - UNKNOWN_PENALTY);
    }
}

/* Follows the best path back from its end. Unknown pieces in a row become one. */
static size_t trace_back(const ht_unigram *unigram, const node *nodes, size_t first, size_t last, int32_t *pieces) {
    size_t count = 0;
    for (size_t place = last; place > first; place = nodes[place].from) {
        int32_t piece = nodes[place].piece;
        if (count == 0 || piece != unigram->unknown || pieces[count - 1] != piece) {
            pieces[count++] = piece;
        }
    }
    for (size_t i = 0; i < count / 2; i++) {
        int32_t piece = pieces[i];
        pieces[i] = pieces[count - 1 - i];
        pieces[count - 1 - i] = piece;
    }
    return count;
}

/* Viterbi, over text without white space. */
static size_t split_part(const ht_unigram *unigram, ht_string text, bool after_space, int32_t *pieces) {
    node nodes[HT_NORMALIZED_WORD_BYTES + 2];
    for (size_t place = 0; place < text.length + 2; place++) {
        nodes[place] = (node){.piece = -1};
    }
    if (after_space) {
        extend(unigram, text, nodes, 0);
    }
    for (size_t offset = 0; offset < text.length; ht_utf8_next(text.data, &offset)) {
        extend(unigram, text, nodes, offset + 1);
    }
    return trace_back(unigram, nodes, after_space ? 0 : 1, text.length + 1, pieces);
}

/* The normalizer may have put white space into the word. */
size_t ht_unigram_split(const ht_unigram *unigram, ht_string word, bool after_space, int32_t *pieces) {
    size_t count = 0;
    size_t start = 0;
    for (size_t end = 0, next = 0; end < word.length; end = next) {
        uint32_t code = ht_utf8_next(word.data, &next);
        if (!ht_is_space(code) && code != SPACE_MARK) {
            continue;
        }
        if (end > start) {
            count += split_part(unigram, (ht_string){word.data + start, end - start}, after_space, pieces + count);
        }
        start = next;
        after_space = true;
    }
    if (word.length > start) {
        count += split_part(unigram, (ht_string){word.data + start, word.length - start}, after_space, pieces + count);
    }
    return count;
}
