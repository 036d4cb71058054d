/* The operations that turn rows into rows: BERT's, and the LSTM. */
#include "kernels/reference/reference.h"

#include <math.h>
#include <string.h>

double ht_reference_gelu(double x) {
    return 0.5 * x * (1 + erf(x * M_SQRT1_2));
}

static double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

static const int32_t *sentence_starts(const ht_slot *slot, const ht_buffer *buffer) {
    return buffer->rows == HT_ROWS_PIECES ? slot->batch->sentence_pieces : slot->batch->sentence_words;
}

static int count_rows(const ht_slot *slot, const ht_buffer *buffer) {
    return buffer->rows == HT_ROWS_PIECES ? slot->batch->pieces : slot->batch->words;
}

/* `out` may be `in`. */
static void normalise(float *out, const float *in, int columns, ht_norm norm) {
    double sum = 0;
    for (int c = 0; c < columns; c++) {
        sum += in[c];
    }
    double mean = sum / columns;
    double squares = 0;
    for (int c = 0; c < columns; c++) {
        squares += (in[c] - mean) * (in[c] - mean);
    }
    double deviation = sqrt(squares / columns + norm.epsilon);
    for (int c = 0; c < columns; c++) {
        out[c] = (in[c] - mean) / deviation * norm.gain->values[c] + norm.bias->values[c];
    }
}

static double product(const float *in, const ht_matrix *matrix, int output) {
    return dot(in, matrix->weights + (size_t)output * matrix->inputs, matrix->inputs) + matrix->bias[output];
}

void ht_reference_embed(ht_slot *slot, ht_buffer *out, const ht_table *pieces, const ht_table *positions,
                        ht_norm norm) {
    const ht_batch *batch = slot->batch;
    for (int s = 0; s < batch->sentences; s++) {
        for (int p = batch->sentence_pieces[s]; p < batch->sentence_pieces[s + 1]; p++) {
            const float *piece = pieces->values + (size_t)batch->piece_ids[p] * out->columns;
            const float *position = positions->values + (size_t)(p - batch->sentence_pieces[s]) * out->columns;
            float *row = row_of(out, p);
            for (int c = 0; c < out->columns; c++) {
                row[c] = piece[c] + position[c];
            }
            normalise(row, row, out->columns, norm);
        }
    }
}

void ht_reference_linear(ht_slot *slot, ht_buffer *out, const ht_buffer *in, const ht_matrix *matrix,
                         ht_activation activation) {
    for (int r = 0; r < count_rows(slot, in); r++) {
        for (int c = 0; c < matrix->outputs; c++) {
            double value = product(row_of(in, r), matrix, c);
            row_of(out, r)[c] = activation == HT_ACTIVATION_GELU ? ht_reference_gelu(value) : value;
        }
    }
}

void ht_reference_linear_add_norm(ht_slot *slot, ht_buffer *state, const ht_buffer *in, const ht_matrix *matrix,
                                  const ht_buffer *residual, const ht_vector *carry, ht_norm norm) {
    for (int r = 0; r < count_rows(slot, in); r++) {
        float *row = row_of(state, r);
        for (int c = 0; c < matrix->outputs; c++) {
            row[c] = row_of(residual, r)[c] * carry->values[c] + product(row_of(in, r), matrix, c);
        }
        normalise(row, row, state->columns, norm);
    }
}

/* One query of one head. `keys` and `values` have `count` rows, `stride` floats apart. */
static void attend(float *out, const float *query, const float *keys, const float *values, size_t stride, int count,
                   int size, float *weights) {
    float highest = -INFINITY;
    for (int k = 0; k < count; k++) {
        weights[k] = dot(query, keys + k * stride, size) / sqrt(size);
        highest = fmaxf(highest, weights[k]);
    }
    double total = 0;
    for (int k = 0; k < count; k++) {
        weights[k] = expf(weights[k] - highest);
        total += weights[k];
    }
    for (int c = 0; c < size; c++) {
        double sum = 0;
        for (int k = 0; k < count; k++) {
            sum += (double)weights[k] * values[k * stride + c];
        }
        out[c] = sum / total;
    }
}

void ht_reference_attention(ht_slot *slot, ht_buffer *out, const ht_buffer *qkv, int heads) {
    const int32_t *starts = sentence_starts(slot, qkv);
    int width = out->columns;
    int size = width / heads;
    for (int s = 0; s < slot->batch->sentences; s++) {
        const float *keys = row_of(qkv, starts[s]) + width;
        const float *values = keys + width;
        for (int r = starts[s]; r < starts[s + 1]; r++) {
            for (int c = 0; c < width; c += size) {
                attend(row_of(out, r) + c, row_of(qkv, r) + c, keys + c, values + c, qkv->columns,
                       starts[s + 1] - starts[s], size, slot->scratch);
            }
        }
    }
}

void ht_reference_pool_words(ht_slot *slot, ht_buffer *out, const ht_buffer *in, ht_pooling pooling) {
    const ht_batch *batch = slot->batch;
    for (int w = 0; w < batch->words; w++) {
        int count = pooling == HT_POOL_FIRST ? 1 : batch->word_piece_count[w];
        for (int c = 0; c < out->columns; c++) {
            double sum = 0;
            for (int p = 0; p < count; p++) {
                sum += row_of(in, batch->word_first_piece[w] + p)[c];
            }
            row_of(out, w)[c] = sum / count;
        }
    }
}

void ht_reference_layer_norm(ht_slot *slot, ht_buffer *out, const ht_buffer *in, ht_norm norm) {
    for (int r = 0; r < count_rows(slot, in); r++) {
        normalise(row_of(out, r), row_of(in, r), in->columns, norm);
    }
}

/* `previous` is NULL at the first word. `gates` is (4 × hidden) of scratch. */
static void lstm_step(float *out, float *cell, const float *in, const float *previous, const ht_lstm *lstm,
                      const ht_lstm_direction *weights, float *gates) {
    int hidden = lstm->hidden;
    for (int g = 0; g < 4 * hidden; g++) {
        gates[g] = weights->bias[g] + dot(in, weights->input + (size_t)g * lstm->inputs, lstm->inputs) +
                   (previous ? dot(previous, weights->recurrent + (size_t)g * hidden, hidden) : 0);
    }
    for (int h = 0; h < hidden; h++) {
        cell[h] = sigmoid(gates[hidden + h]) * cell[h] + sigmoid(gates[h]) * tanhf(gates[2 * hidden + h]);
        out[h] = sigmoid(gates[3 * hidden + h]) * tanhf(cell[h]);
    }
}

void ht_reference_lstm(ht_slot *slot, ht_buffer *out, const ht_buffer *in, const ht_lstm *lstm) {
    const int32_t *starts = slot->batch->sentence_words;
    float *cell = slot->scratch;
    float *gates = cell + lstm->hidden;
    for (int s = 0; s < slot->batch->sentences; s++) {
        for (int backward = 0; backward < 2; backward++) {
            const float *previous = NULL;
            memset(cell, 0, lstm->hidden * sizeof *cell);
            for (int step = 0; step < starts[s + 1] - starts[s]; step++) {
                int word = backward ? starts[s + 1] - 1 - step : starts[s] + step;
                float *state = row_of(out, word) + backward * lstm->hidden;
                lstm_step(state, cell, row_of(in, word), previous, lstm, &lstm->directions[backward], gates);
                previous = state;
            }
        }
    }
}
