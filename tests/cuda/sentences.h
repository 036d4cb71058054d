/* A text file as records, one for each line. */
#ifndef HT_TESTS_CUDA_SENTENCES_H
#define HT_TESTS_CUDA_SENTENCES_H

#include <headtail.h>

#include <stdio.h>
#include <string.h>

enum { MOST_LINES = 64, LONGEST_LINE = 1024 };

typedef struct {
    char texts[MOST_LINES][LONGEST_LINE];
    ht_string strings[MOST_LINES];
    ht_record records[MOST_LINES];
    size_t count;
} lines;

static inline bool read_sentences(lines *out) {
    FILE *file = fopen(HEADTAIL_SOURCE_DIR "/tests/cuda/sentences.txt", "r");
    size_t i = 0;
    for (; file && i < MOST_LINES && fgets(out->texts[i], LONGEST_LINE, file); i++) {
        out->strings[i] = (ht_string){out->texts[i], strcspn(out->texts[i], "\n")};
        out->records[i] = (ht_record){.parts = &out->strings[i], .part_count = 1};
    }
    out->count = i;
    return file && fclose(file) == 0 && i > 0;
}

#endif
