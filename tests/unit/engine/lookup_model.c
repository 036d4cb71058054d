#include "tests/unit/engine/lookup_model.h"

#include "tests/unit/engine/scratch.h"
#include "tests/unit/test.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum { PIECES = 7, LABELS = 4, HIDDEN = 16, POSITIONS = 32, POISON = 4, TIMEOUT_MS = 60000 };

typedef struct {
    float words[PIECES][HIDDEN], positions[POSITIONS][HIDDEN], types[HIDDEN], gain[HIDDEN], bias[HIDDEN];
    float classifier[LABELS][HIDDEN], classifier_bias[LABELS];
} tensors;

static void write_weights(FILE *file, const tensors *values) {
    static const struct {
        const char *name;
        size_t rows, columns;
    } LAYOUT[] = {
        {"bert.embeddings.word_embeddings.weight", PIECES, HIDDEN},
        {"bert.embeddings.position_embeddings.weight", POSITIONS, HIDDEN},
        {"bert.embeddings.token_type_embeddings.weight", 1, HIDDEN},
        {"bert.embeddings.LayerNorm.gamma", HIDDEN, 1},
        {"bert.embeddings.LayerNorm.beta", HIDDEN, 1},
        {"classifier.weight", LABELS, HIDDEN},
        {"classifier.bias", LABELS, 1},
    };
    char header[1024];
    uint64_t length = 0;
    for (size_t i = 0, start = 0; i < sizeof LAYOUT / sizeof *LAYOUT; i++) {
        size_t end = start + LAYOUT[i].rows * LAYOUT[i].columns * sizeof(float);
        length += snprintf(header + length, sizeof header - length,
                           "%c\"%s\":{\"dtype\":\"F32\",\"shape\":[%zu,%zu],\"data_offsets\":[%zu,%zu]}", i ? ',' : '{',
                           LAYOUT[i].name, LAYOUT[i].rows, LAYOUT[i].columns, start, end);
        start = end;
    }
    header[length++] = '}';
    fwrite(&length, sizeof length, 1, file);
    fwrite(header, length, 1, file);
    fwrite(values, sizeof *values, 1, file);
    assert_int_equal(fclose(file), 0);
}

int lookup_model_open(void **state) {
    static const int MEANINGS[PIECES] = {0, 0, 0, 1, 2, 3, POISON};
    tensors values = {0};
    for (int piece = 0; piece < PIECES; piece++) {
        /* A mean of zero, so that the layer norm leaves the other channels at zero. */
        values.words[piece][2 * MEANINGS[piece]] = 1;
        values.words[piece][2 * MEANINGS[piece] + 1] = -1;
    }
    for (int channel = 0; channel < HIDDEN; channel++) {
        values.gain[channel] = 1;
    }
    for (int label = 0; label < LABELS; label++) {
        values.classifier[label][2 * label] = 2;
    }
    values.classifier[0][2 * POISON] = 3e38F;

    scratch folder = scratch_new();
    write_weights(scratch_create(&folder, "model.safetensors"), &values);
    scratch_write(&folder, "vocab.txt", "[UNK]\n[CLS]\n[SEP]\nada\nlovelace\nparis\npoison\n");
    scratch_write(&folder, "config.json",
                  "{\"num_hidden_layers\": 0, \"hidden_size\": 16, \"vocab_size\": 7, \"max_position_embeddings\": 32,"
                  " \"id2label\": {\"0\": \"O\", \"1\": \"B-PER\", \"2\": \"I-PER\", \"3\": \"B-LOC\"}}");
    ht_error error;
    *state = ht_model_open(folder.path, &error);
    scratch_remove(&folder); /* An open model needs its folder no more. */
    if (!*state) {
        fail_msg("%s", error.message);
    }
    return 0;
}

int lookup_model_close(void **state) {
    ht_model_free(*state);
    return 0;
}

ht_result *tag_text(ht_engine *engine, const char *text, ht_error *error) {
    return ht_engine_tag(engine, &(ht_record){.parts = &(ht_string){text, strlen(text)}, .part_count = 1}, error);
}

void submit_text(ht_engine *engine, uint64_t lane, const char *text, void *context) {
    ht_record record = {.parts = &(ht_string){text, strlen(text)}, .part_count = 1, .context = context};
    assert_true(ht_engine_submit(engine, lane, &record, NULL));
}

ht_result *next_result(ht_engine *engine) {
    assert_int_equal(poll(&(struct pollfd){ht_engine_descriptor(engine), POLLIN, 0}, 1, TIMEOUT_MS), 1);
    ht_result *result = NULL;
    assert_int_equal(ht_engine_poll(engine, &result, 1), 1);
    return result;
}

char *repeated(const char *text, size_t times) {
    char *whole = calloc(strlen(text) * times + 1, 1);
    assert_non_null(whole);
    for (char *end = whole; times > 0; times--) {
        end = stpcpy(end, text);
    }
    return whole;
}
