/* What the programs that run whole models share. They run from the repository's root. */
#ifndef HT_TESTS_CUDA_TAGGING_H
#define HT_TESTS_CUDA_TAGGING_H

#include <headtail.h>

enum { MAX_LINES = 64, MAX_LINE_BYTES = 1024 };

/* tests/cuda/sentences.txt, as one record for each line. The lines are as long as GENIA's sentences on average. */
typedef struct {
    char texts[MAX_LINES][MAX_LINE_BYTES];
    ht_string strings[MAX_LINES];
    ht_record records[MAX_LINES];
    size_t count;
} lines;

bool read_sentences(lines *out);

/* The sentence cache stays off, as it is by default in the library: the same sentences come again and again. */
ht_engine *start_engine(ht_model *model, ht_engine_options options, bool time_algorithms, ht_error *error);

ht_engine_metrics read_metrics(ht_engine *engine);

#endif
