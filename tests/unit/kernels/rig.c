#include "tests/unit/kernels/rig.h"

#include "tests/unit/test.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The shortest possible, and lengths on both sides of a vector's and a tile's. */
static const int sentence_lengths[RIG_SENTENCES] = {17, 3, RIG_LONGEST, 4, 16, 33, 7, 41};

static void *made(void *thing, const ht_fault *fault) {
    if (!thing) {
        fail_msg("%s", fault->message);
    }
    return thing;
}

static void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) {
        abort();
    }
    return memory;
}

static float *random_floats(rig *self, size_t count, float middle, float spread) {
    float *values = zeroed(count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        values[i] = middle + spread * random_float(&self->seed);
    }
    return values;
}

static void make_sentences(rig *self) {
    int words = 0;
    for (int s = 0; s < RIG_SENTENCES; s++) {
        int start = self->sentence_pieces[s];
        int separator = start + sentence_lengths[s] - 1;
        for (int piece = start + 1; piece < separator; piece += self->word_piece_count[words++]) {
            int count = random_between(&self->seed, 0, 3) ? 1 : random_between(&self->seed, 2, 4);
            self->word_first_piece[words] = piece;
            self->word_piece_count[words] = count < separator - piece ? count : separator - piece;
        }
        self->sentence_pieces[s + 1] = separator + 1;
        self->sentence_words[s + 1] = words;
    }
    for (int piece = 0; piece < RIG_PIECES; piece++) {
        self->piece_ids[piece] = random_between(&self->seed, 0, RIG_VOCABULARY - 1);
    }
}

rig *rig_new(const ht_ops *ops, ht_backend_options options) {
    rig *self = zeroed(1, sizeof *self);
    options.hidden = 64;
    options.max_sentence = RIG_LONGEST;
    options.batch_pieces = RIG_PIECES;
    ht_fault fault = {0};
    self->ops = ops;
    self->backend = made(ops->open(&options, &self->info, &fault), &fault);
    assert_true(self->info.batch_pieces >= RIG_PIECES);
    assert_true(self->info.candidates >= options.min_candidates);
    self->candidates = zeroed(self->info.candidates, sizeof *self->candidates);
    self->seed = 1;
    make_sentences(self);
    return self;
}

void rig_free(rig *self) {
    for (int i = 0; i < RIG_PARTS; i++) {
        free(self->inputs[i].values);
        free(self->outputs[i].values);
    }
    self->ops->close(self->backend);
    free(self->candidates);
    free(self);
}

ht_matrix *rig_matrix(rig *self, int outputs, int inputs, bool biased, bool precise) {
    float *weights = random_floats(self, (size_t)outputs * inputs, 0, 2 / sqrtf(inputs));
    float *bias = biased ? random_floats(self, outputs, 0, 1) : NULL;
    if (outputs > 2) {
        /* A row with no scale, and one whose products are as large as they can be. */
        for (int i = 0; i < inputs; i++) {
            weights[inputs + i] = 0;
            weights[2 * inputs + i] = 1 / sqrtf(inputs);
        }
    }
    ht_fault fault = {0};
    ht_matrix *matrix = self->ops->new_matrix(self->backend, weights, bias, outputs, inputs, precise, &fault);
    free(weights);
    free(bias);
    return made(matrix, &fault);
}

ht_table *rig_table(rig *self, int rows, int columns) {
    float *values = random_floats(self, (size_t)rows * columns, 0, 1);
    ht_fault fault = {0};
    ht_table *table = self->ops->new_table(self->backend, values, rows, columns, &fault);
    free(values);
    return made(table, &fault);
}

ht_vector *rig_vector(rig *self, int count, float middle, float spread) {
    float *values = random_floats(self, count, middle, spread);
    ht_fault fault = {0};
    ht_vector *vector = self->ops->new_vector(self->backend, values, count, &fault);
    free(values);
    return made(vector, &fault);
}

ht_norm rig_norm(rig *self, int columns) {
    ht_norm norm = {.epsilon = 1e-3F};
    norm.gain = rig_vector(self, columns, 1, 0.5F);
    norm.bias = rig_vector(self, columns, 0, 0.5F);
    return norm;
}

ht_lstm *rig_lstm(rig *self, int inputs, int hidden) {
    size_t gates = 4 * (size_t)hidden;
    float *input = random_floats(self, 2 * gates * inputs, 0, 2 / sqrtf(inputs));
    float *recurrent = random_floats(self, 2 * gates * hidden, 0, 2 / sqrtf(hidden));
    float *bias = random_floats(self, 2 * gates, 0, 1);
    const ht_lstm_direction directions[2] = {
        {input, recurrent, bias},
        {input + gates * inputs, recurrent + gates * hidden, bias + gates},
    };
    ht_fault fault = {0};
    ht_lstm *lstm = self->ops->new_lstm(self->backend, directions, inputs, hidden, &fault);
    free(input);
    free(recurrent);
    free(bias);
    return made(lstm, &fault);
}

ht_buffer *rig_buffer(rig *self, ht_rows rows, int columns, unsigned readers) {
    ht_fault fault = {0};
    if (!self->slot) {
        self->slot = made(self->ops->new_slot(self->backend, &fault), &fault);
    }
    return made(self->ops->new_buffer(self->slot, rows, columns, readers, &fault), &fault);
}

rig_rows *rig_input(rig *self, ht_rows rows, int columns, unsigned readers, float spread) {
    rig_rows *input = &self->inputs[self->input_count++];
    *input = (rig_rows){rig_buffer(self, rows, columns, readers), rows, columns,
                        random_floats(self, (size_t)RIG_PIECES * columns, 0, spread), false};
    return input;
}

ht_buffer *rig_output(rig *self, ht_rows rows, int columns, unsigned readers, bool after_product) {
    rig_rows *output = &self->outputs[self->output_count++];
    *output = (rig_rows){rig_buffer(self, rows, columns, readers), rows, columns,
                         zeroed((size_t)RIG_PIECES * columns, sizeof(float)), after_product};
    return output->buffer;
}

int rig_start(const rig *self, ht_rows rows, int sentence) {
    return rows == HT_ROWS_PIECES ? self->sentence_pieces[sentence] : self->sentence_words[sentence];
}

int rig_compare_candidates(const void *left, const void *right) {
    const ht_candidate *a = left;
    const ht_candidate *b = right;
    return a->head != b->head ? a->head - b->head : a->tail != b->tail ? a->tail - b->tail : a->type - b->type;
}

static void copy_rows(rig *self, const rig_rows *part, int first, int end, bool in) {
    int start = rig_start(self, part->rows, first);
    int count = rig_start(self, part->rows, end) - start;
    float *values = part->values + (size_t)start * part->columns;
    ht_fault fault = {0};
    if (!(in ? self->ops->write(self->slot, part->buffer, values, count, &fault)
             : self->ops->read(self->slot, part->buffer, values, count, &fault))) {
        fail_msg("%s", fault.message);
    }
}

static void keep_candidates(rig *self, int first_word) {
    assert_in_range(self->outcome.count, 0, self->info.candidates);
    for (int i = 0; i < self->outcome.count; i++) {
        self->candidates[i] = self->outcome.candidates[i];
        self->candidates[i].head += first_word;
        self->candidates[i].tail += first_word;
    }
    qsort(self->candidates, self->outcome.count, sizeof *self->candidates, rig_compare_candidates);
}

void rig_run(rig *self, int first, int end, bool alone) {
    int first_piece = self->sentence_pieces[first];
    int first_word = self->sentence_words[first];
    int32_t sentence_pieces[RIG_SENTENCES + 1];
    int32_t sentence_words[RIG_SENTENCES + 1];
    int32_t word_first_piece[RIG_PIECES];
    for (int s = first; s <= end; s++) {
        sentence_pieces[s - first] = self->sentence_pieces[s] - first_piece;
        sentence_words[s - first] = self->sentence_words[s] - first_word;
    }
    for (int w = first_word; w < self->sentence_words[end]; w++) {
        word_first_piece[w - first_word] = self->word_first_piece[w] - first_piece;
    }
    const ht_batch batch = {
        .sentences = end - first,
        .pieces = self->sentence_pieces[end] - first_piece,
        .words = self->sentence_words[end] - first_word,
        .piece_ids = self->piece_ids + first_piece,
        .sentence_pieces = sentence_pieces,
        .sentence_words = sentence_words,
        .word_first_piece = word_first_piece,
        .word_piece_count = self->word_piece_count + first_word,
        .alone = alone,
    };
    for (int i = 0; i < self->input_count; i++) {
        copy_rows(self, &self->inputs[i], first, end, true);
    }
    ht_fault fault = {0};
    self->ops->submit(self->slot, &batch, self->program, self);
    if (!self->ops->wait(self->slot, &self->outcome, &fault)) {
        fail_msg("%s", fault.message);
    }
    keep_candidates(self, first_word);
    for (int i = 0; i < self->output_count; i++) {
        copy_rows(self, &self->outputs[i], first, end, false);
    }
}
