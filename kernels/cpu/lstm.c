/* A bidirectional LSTM: one large product for the inputs, then a small one for each step of a group of sentences. */
#include "kernels/cpu/cpu.h"

#include <stdlib.h>
#include <string.h>

enum { GATES = 4, DIRECTIONS = 2 };

/* Copies (gates, hidden, columns) to (gates, padded hidden, columns). */
static void spread_gates(float *out, const float *in, int hidden, size_t columns) {
    for (int gate = 0; gate < GATES; gate++) {
        memcpy(out + gate * cpu_padded(hidden) * columns, in + gate * hidden * columns, hidden * columns * sizeof *in);
    }
}

ht_lstm *cpu_new_lstm(ht_backend *backend, const ht_lstm_direction directions[2], int inputs, int hidden,
                      ht_fault *fault) {
    size_t outputs = (size_t)GATES * cpu_padded(hidden);
    size_t floats = outputs * (DIRECTIONS * (inputs + 1) + hidden);
    ht_lstm *lstm = cpu_arena_take(&backend->weights, sizeof *lstm, fault);
    float *input = lstm ? calloc(floats, sizeof *input) : NULL;
    if (!input) {
        return cpu_out_of_memory(fault, floats * sizeof *input);
    }
    float *bias = input + DIRECTIONS * outputs * inputs;
    float *recurrent = bias + DIRECTIONS * outputs;
    for (int d = 0; d < DIRECTIONS; d++) {
        spread_gates(input + d * outputs * inputs, directions[d].input, hidden, inputs);
        spread_gates(bias + d * outputs, directions[d].bias, hidden, 1);
    }
    lstm->hidden = hidden;
    lstm->input = cpu_new_matrix(backend, input, bias, DIRECTIONS * outputs, inputs, false, fault);
    for (int d = 0; d < DIRECTIONS; d++) {
        spread_gates(recurrent, directions[d].recurrent, hidden, hidden);
        lstm->recurrent[d] = cpu_new_matrix(backend, recurrent, NULL, outputs, hidden, false, fault);
    }
    free(input);
    backend->widest_lstm = cpu_larger(backend->widest_lstm, hidden);
    return lstm->input && lstm->recurrent[0] && lstm->recurrent[1] ? lstm : NULL;
}

typedef struct {
    const ht_slot *slot;
    const ht_lstm *lstm;
    const ht_buffer *out, *from_input;
} arguments;

static int length_of(cpu_range words) {
    return words.end - words.first;
}

/* Longest first, so that the sentences which have not ended are always the first ones. Returns how many. */
static int list_group(cpu_range sentences[CPU_LSTM_GROUP], const ht_batch *batch, int group) {
    const int32_t *starts = batch->sentence_words + group * CPU_LSTM_GROUP;
    int count = cpu_smaller(CPU_LSTM_GROUP, batch->sentences - group * CPU_LSTM_GROUP);
    for (int s = 0; s < count; s++) {
        cpu_range words = {starts[s], starts[s + 1]};
        int place = s;
        for (; place > 0 && length_of(sentences[place - 1]) < length_of(words); place--) {
            sentences[place] = sentences[place - 1];
        }
        sentences[place] = words;
    }
    return count;
}

static void run_group(const void *context, int index, int thread) {
    const arguments *self = context;
    const cpu_isa *isa = self->slot->isa;
    const cpu_thread_scratch *scratch = &self->slot->scratches[thread];
    int backward = index % DIRECTIONS;
    int hidden = self->lstm->hidden;
    const ht_matrix *recurrent = self->lstm->recurrent[backward];
    ht_buffer states = scratch->states;
    states.columns = hidden;
    cpu_range sentences[CPU_LSTM_GROUP] = {0};
    int running = list_group(sentences, self->slot->batch, index / DIRECTIONS);
    memset(states.values, 0, running * states.stride * sizeof(float));
    memset(scratch->memories.values, 0, running * scratch->memories.stride * sizeof(float));

    for (int step = 0; step < length_of(sentences[0]); step++) {
        while (length_of(sentences[running - 1]) <= step) {
            running--;
        }
        isa->encode(&states, (cpu_range){0, running}, HT_ACTIVATION_NONE);
        for (int panel = 0; panel < recurrent->outputs / isa->panel; panel++) {
            isa->multiply(&scratch->gates, &states, recurrent, panel, (cpu_range){0, running});
        }
        for (int s = 0; s < running; s++) {
            int word = backward ? sentences[s].end - 1 - step : sentences[s].first + step;
            isa->lstm_cell(cpu_row(&states, s), cpu_row(&scratch->memories, s),
                           cpu_row(self->from_input, word) + backward * recurrent->outputs, cpu_row(&scratch->gates, s),
                           hidden);
            memcpy(cpu_row(self->out, word) + backward * hidden, cpu_row(&states, s), hidden * sizeof(float));
        }
    }
}

void cpu_lstm(ht_slot *slot, ht_buffer *out, const ht_buffer *in, const ht_lstm *lstm) {
    const ht_buffer from_input = cpu_scratch_rows(slot, HT_ROWS_WORDS, lstm->input->outputs);
    const arguments self = {slot, lstm, out, &from_input};
    cpu_multiply(slot, &from_input, in, lstm->input);
    cpu_parallel_for(slot, DIRECTIONS * cpu_parts(slot->batch->sentences, CPU_LSTM_GROUP), run_group, &self);
    cpu_encode(slot, out, HT_ACTIVATION_NONE);
}
