/* What kernels take by value. Every pointer here points to device memory, and no struct has padding. */
#ifndef HT_KERNELS_CUDA_ARGUMENTS_H
#define HT_KERNELS_CUDA_ARGUMENTS_H

#include "kernels/backend.h"

#include <cuda_runtime_api.h>

namespace ht {

constexpr int WARP = 32;
constexpr int LANE_COLUMNS = 8;  /* A thread loads and stores this many values at once. */
constexpr int TILE_QUERIES = 64; /* One block of attention takes this many rows. */

__host__ __device__ constexpr int divide_up(int count, int step) {
    return (count + step - 1) / step;
}

/* Rows are padded with zeros to 16 bytes, so that any width suits vector loads and tensor cores. */
__host__ __device__ constexpr int padded(int columns) {
    return divide_up(columns, LANE_COLUMNS) * LANE_COLUMNS;
}

/* A sentence has [CLS], a word and [SEP]. */
constexpr int max_sentences(int pieces) {
    return divide_up(pieces, 3);
}

enum class Number : int { FP32, FP16 };

constexpr size_t size_of(Number number) {
    return number == Number::FP16 ? 2 : 4;
}

/* (any, padded(columns)) */
struct Rows {
    void *data;
    int columns;
    Number number;
};

/* Up to TILE_QUERIES queries of one sentence. */
struct Tile {
    int start, length; /* The sentence's rows. */
    int first_query;   /* Counted within it. */
};

/* The batch in pieces, or in words. A graph freezes its arguments, so counts are read from memory. */
struct Extent {
    int *rows, *tile_count;
    Tile *tiles;
};

struct Batch {
    Extent pieces, words;
    int *sentences;
    int *piece_ids, *piece_places;                           /* (pieces) */
    int *word_first_piece, *word_piece_count, *sentence_end; /* (words) */
    int *sentence_words;                                     /* (sentences + 1) */
    /* cuDNN's order: all first words, then all second words, with the longest sentence first in each. */
    int *lstm_row;     /* (words) */
    int *lstm_lengths; /* (sentences) */
};

struct Norm {
    const float *gain, *bias;
};

struct Counters {
    unsigned long long candidates; /* Goes on past the list's capacity. */
    unsigned long long not_finite;
};

/* Where a decoder puts its candidates, and which it keeps. */
struct Sink {
    Counters *counters;
    ht_candidate *list;
    int capacity, decoder;
    float gate, floor;
};

/* As ht_tail_inputs. */
struct Tails {
    Rows heads, shifts, gains, normed;
    const float *tail, *distance;
};

/* As ht_region_inputs. */
struct Regions {
    Rows queries, keys, head_scores, gaps, heads, tails, insides;
    const float *width, *classifier, *classifier_bias;
    int longest, types;
};

} // namespace ht

#endif
