#include "engine/batch/windows.h"

/* About two sentences. Models learn from sentences, and find far fewer entities in longer stretches. */
enum { WINDOW_PIECES = 96, SPECIAL_PIECES = 2 };

/* In the words from `start` up to `end`, which is later. */
static uint32_t pieces_in(const ht_word *words, uint32_t start, uint32_t end) {
    return words[end - 1].first_piece + words[end - 1].piece_count - words[start].first_piece;
}

ht_window ht_window_at(const ht_words *sentence, uint32_t first_owned, uint32_t max_pieces) {
    const ht_word *words = sentence->words.items;
    uint32_t count = (uint32_t)sentence->words.count;
    if (pieces_in(words, 0, count) + SPECIAL_PIECES <= max_pieces) {
        return (ht_window){0, 0, count, count, pieces_in(words, 0, count) + SPECIAL_PIECES};
    }
    uint32_t room = (max_pieces < WINDOW_PIECES ? max_pieces : WINDOW_PIECES) - SPECIAL_PIECES;
    uint32_t context_before = room / 8;
    uint32_t context_after = room / 3;

    ht_window window = {first_owned, first_owned, first_owned + 1, first_owned + 1, 0};
    while (window.start > 0 && pieces_in(words, window.start - 1, first_owned) <= context_before &&
           pieces_in(words, window.start - 1, window.end) <= room) {
        window.start--;
    }
    while (window.end < count && pieces_in(words, window.start, window.end + 1) <= room) {
        window.end++;
    }
    while (window.owned_end + 1 < window.end && pieces_in(words, window.owned_end + 1, window.end) >= context_after) {
        window.owned_end++;
    }
    if (window.end == count) {
        window.owned_end = count;
    }
    uint32_t pieces = pieces_in(words, window.start, window.end);
    window.pieces = (pieces < room ? pieces : room) + SPECIAL_PIECES;
    return window;
}
