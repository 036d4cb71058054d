/* BERT's operations, each cut into iterations that can run in any order and on any thread. */
#include "kernels/cpu/cpu.h"

#include <string.h>

enum { PRODUCT_BLOCK = 32 }; /* A product is cut only between such blocks of rows, which AMX takes whole. */

/* The arguments of any operation. */
typedef struct {
    const ht_slot *slot;
    const ht_buffer *out, *in, *residual;
    const ht_matrix *matrix;
    const ht_table *pieces, *positions;
    const float *carry;
    ht_norm norm;
    ht_activation activation;
    ht_pooling pooling;
    int heads, panels, row_parts;
} arguments;

static int count_rows(const ht_slot *slot, const ht_buffer *buffer) {
    return buffer->rows == HT_ROWS_PIECES ? slot->batch->pieces : slot->batch->words;
}

static cpu_range row_block(const arguments *self, int index) {
    return (cpu_range){index * CPU_ROW_BLOCK,
                       cpu_smaller((index + 1) * CPU_ROW_BLOCK, count_rows(self->slot, self->out))};
}

static void for_row_blocks(ht_slot *slot, cpu_loop_body body, arguments self) {
    self.slot = slot;
    cpu_parallel_for(slot, cpu_parts(count_rows(slot, self.out), CPU_ROW_BLOCK), body, &self);
}

static void multiply_panel(const void *context, int index, int thread) {
    (void)thread;
    const arguments *self = context;
    int rows = count_rows(self->slot, self->out);
    int part = index / self->panels;
    int blocks = cpu_parts(rows, PRODUCT_BLOCK);
    cpu_range range = {blocks * part / self->row_parts * PRODUCT_BLOCK,
                       cpu_smaller(blocks * (part + 1) / self->row_parts * PRODUCT_BLOCK, rows)};
    self->slot->isa->multiply(self->out, self->in, self->matrix, index % self->panels, range);
}

static void multiply_precisely(const void *context, int index, int thread) {
    (void)thread;
    const arguments *self = context;
    const ht_matrix *matrix = self->matrix;
    cpu_range rows = row_block(self, index);
    for (int r = rows.first; r < rows.end; r++) {
        for (int c = 0; c < matrix->outputs; c++) {
            const float *weights = matrix->precise + (size_t)c * cpu_padded(matrix->inputs);
            cpu_row(self->out, r)[c] =
                self->slot->isa->dot(cpu_row(self->in, r), weights, matrix->inputs) + matrix->bias[c];
        }
    }
}

void cpu_multiply(ht_slot *slot, const ht_buffer *out, const ht_buffer *in, const ht_matrix *matrix) {
    arguments self = {slot, out, in, .matrix = matrix};
    if (matrix->precise) {
        for_row_blocks(slot, multiply_precisely, self);
        return;
    }
    self.panels = cpu_parts(matrix->outputs, slot->isa->panel);
    self.row_parts = cpu_parts(count_rows(slot, out), slot->isa->product_rows);
    cpu_parallel_for(slot, self.panels * self.row_parts, multiply_panel, &self);
}

static void encode_rows(const void *context, int index, int thread) {
    (void)thread;
    const arguments *self = context;
    self->slot->isa->encode(self->out, row_block(self, index), self->activation);
}

void cpu_encode(ht_slot *slot, const ht_buffer *buffer, ht_activation activation) {
    if (buffer->cells || activation != HT_ACTIVATION_NONE || buffer->columns % CPU_PAD != 0) {
        for_row_blocks(slot, encode_rows, (arguments){.out = buffer, .activation = activation});
    }
}

void cpu_linear(ht_slot *slot, ht_buffer *out, const ht_buffer *in, const ht_matrix *matrix, ht_activation activation) {
    cpu_multiply(slot, out, in, matrix);
    cpu_encode(slot, out, activation);
}

static void normalise_rows(const void *context, int index, int thread) {
    const arguments *self = context;
    self->slot->isa->normalise(self->out, self->in, self->residual, self->carry, &self->norm, row_block(self, index));
    encode_rows(context, index, thread);
}

void cpu_layer_norm(ht_slot *slot, ht_buffer *out, const ht_buffer *in, ht_norm norm) {
    for_row_blocks(slot, normalise_rows, (arguments){.out = out, .in = in, .norm = norm});
}

void cpu_linear_add_norm(ht_slot *slot, ht_buffer *state, const ht_buffer *in, const ht_matrix *matrix,
                         const ht_buffer *residual, const ht_vector *carry, ht_norm norm) {
    const ht_buffer product = cpu_scratch_rows(slot, state->rows, state->columns);
    cpu_multiply(slot, &product, in, matrix);
    for_row_blocks(
        slot, normalise_rows,
        (arguments){.out = state, .in = &product, .residual = residual, .carry = carry->values, .norm = norm});
}

static void add_table_row(const cpu_isa *isa, float *out, const ht_table *table, int row, int columns) {
    if (table->values) {
        isa->blend(out, out, 1, table->values + row * table->stride, 1, columns);
    } else {
        isa->add_shorts(out, table->shorts + row * table->stride, table->steps[row], columns);
    }
}

static void embed_rows(const void *context, int index, int thread) {
    const arguments *self = context;
    const ht_batch *batch = self->slot->batch;
    const int32_t *sentence = batch->sentence_pieces;
    int columns = self->out->columns;
    cpu_range rows = row_block(self, index);
    for (int r = rows.first; r < rows.end; r++) {
        while (sentence[1] <= r) {
            sentence++;
        }
        float *row = memset(cpu_row(self->out, r), 0, cpu_padded(columns) * sizeof *row);
        if (self->pieces->read_row) {
            self->pieces->read_row(self->pieces->context, batch->piece_ids[r], row);
        } else {
            add_table_row(self->slot->isa, row, self->pieces, batch->piece_ids[r], columns);
        }
        add_table_row(self->slot->isa, row, self->positions, r - sentence[0], columns);
    }
    normalise_rows(context, index, thread);
}

void cpu_embed(ht_slot *slot, ht_buffer *out, const ht_table *pieces, const ht_table *positions, ht_norm norm) {
    for_row_blocks(slot, embed_rows,
                   (arguments){.out = out, .in = out, .pieces = pieces, .positions = positions, .norm = norm});
}

static void attend_head(const void *context, int index, int thread) {
    const arguments *self = context;
    const ht_batch *batch = self->slot->batch;
    const int32_t *starts = self->in->rows == HT_ROWS_PIECES ? batch->sentence_pieces : batch->sentence_words;
    int sentence = index / self->heads;
    int size = self->out->columns / self->heads;
    self->slot->isa->attend(self->out, self->in, (cpu_range){starts[sentence], starts[sentence + 1]},
                            index % self->heads * size, size, self->slot->scratches[thread].attention);
}

void cpu_attention(ht_slot *slot, ht_buffer *out, const ht_buffer *qkv, int heads) {
    const arguments self = {slot, out, qkv, .heads = heads};
    cpu_parallel_for(slot, slot->batch->sentences * heads, attend_head, &self);
    cpu_encode(slot, out, HT_ACTIVATION_NONE);
}

static void pool_rows(const void *context, int index, int thread) {
    const arguments *self = context;
    const ht_batch *batch = self->slot->batch;
    int columns = self->out->columns;
    cpu_range words = row_block(self, index);
    for (int w = words.first; w < words.end; w++) {
        int first = batch->word_first_piece[w];
        int count = self->pooling == HT_POOL_MEAN ? batch->word_piece_count[w] : 1;
        float *row = memcpy(cpu_row(self->out, w), cpu_row(self->in, first), columns * sizeof *row);
        for (int p = 1; p < count; p++) {
            float share = 1.0F / count;
            self->slot->isa->blend(row, row, p == 1 ? share : 1, cpu_row(self->in, first + p), share, columns);
        }
    }
    encode_rows(context, index, thread);
}

void cpu_pool_words(ht_slot *slot, ht_buffer *out, const ht_buffer *in, ht_pooling pooling) {
    for_row_blocks(slot, pool_rows, (arguments){.out = out, .in = in, .pooling = pooling});
}
