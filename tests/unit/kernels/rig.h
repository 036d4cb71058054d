/* A back end with seeded weights, inputs and sentences, so that two back ends can be given the same problem. */
#ifndef HT_TESTS_UNIT_KERNELS_RIG_H
#define HT_TESTS_UNIT_KERNELS_RIG_H

#include "kernels/backend.h"

enum { RIG_SENTENCES = 8, RIG_LONGEST = 70, RIG_PIECES = 192, RIG_VOCABULARY = 50, RIG_PARTS = 10 };

/* Rows on the host, beside the buffer that they are copied into or out of. */
typedef struct {
    ht_buffer *buffer;
    ht_rows rows;
    int columns;
    float *values;
    bool after_product;
} rig_rows;

typedef struct {
    const ht_ops *ops;
    ht_backend *backend;
    ht_backend_info info;
    ht_slot *slot;
    uint64_t seed;

    int32_t piece_ids[RIG_PIECES], word_first_piece[RIG_PIECES], word_piece_count[RIG_PIECES];
    int32_t sentence_pieces[RIG_SENTENCES + 1], sentence_words[RIG_SENTENCES + 1];

    rig_rows inputs[RIG_PARTS], outputs[RIG_PARTS];
    int input_count, output_count;
    ht_program program;

    /* Whatever else the program needs. */
    ht_matrix *matrices[RIG_PARTS];
    ht_table *tables[2];
    ht_buffer *buffers[RIG_PARTS];
    ht_vector *vector;
    ht_lstm *lstm;
    ht_norm norm;
    ht_tail_inputs tails;
    ht_region_inputs regions;
    ht_selection selection;
    int choice; /* An activation, a pooling or a number of heads. */

    /* What the last run found, sorted, in words of the whole batch. */
    ht_candidate *candidates;
    ht_outcome outcome;
} rig;

rig *rig_new(const ht_ops *ops, ht_backend_options options);
void rig_free(rig *self);

/* Weights come before any buffer. */
ht_matrix *rig_matrix(rig *self, int outputs, int inputs, bool biased, bool precise);
ht_table *rig_table(rig *self, int rows, int columns);
ht_vector *rig_vector(rig *self, int count, float middle, float spread);
ht_norm rig_norm(rig *self, int columns);
ht_lstm *rig_lstm(rig *self, int inputs, int hidden);

ht_buffer *rig_buffer(rig *self, ht_rows rows, int columns, unsigned readers);
/* Values from -spread to spread. */
rig_rows *rig_input(rig *self, ht_rows rows, int columns, unsigned readers, float spread);
ht_buffer *rig_output(rig *self, ht_rows rows, int columns, unsigned readers, bool after_product);

/* The row at which a sentence starts. */
int rig_start(const rig *self, ht_rows rows, int sentence);
/* Runs sentences `first` up to `end` as one batch, and fills in their rows of every output. */
void rig_run(rig *self, int first, int end, bool alone);

/* By head, tail and type. */
int rig_compare_candidates(const void *left, const void *right);

#endif
