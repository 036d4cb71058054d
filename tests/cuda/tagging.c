#include "tests/cuda/tagging.h"

#include <stdio.h>
#include <string.h>

bool read_sentences(lines *out) {
    FILE *file = fopen("tests/cuda/sentences.txt", "r");
    if (!file) {
        perror("tests/cuda/sentences.txt");
        return false;
    }
    size_t i = 0;
    for (; i < MAX_LINES && fgets(out->texts[i], MAX_LINE_BYTES, file); i++) {
        out->strings[i] = (ht_string){out->texts[i], strcspn(out->texts[i], "\n")};
        out->records[i] = (ht_record){.parts = &out->strings[i], .part_count = 1};
    }
    out->count = i;
    fclose(file);
    return i > 0;
}

ht_engine *start_engine(ht_model *model, ht_engine_options options, bool time_algorithms, ht_error *error) {
    ht_engine_config config = {.size = sizeof config, .options = options, .time_algorithms = time_algorithms};
    return ht_engine_new_with(model, &config, error);
}

ht_engine_metrics read_metrics(ht_engine *engine) {
    ht_engine_metrics metrics = {.size = sizeof metrics};
    ht_engine_read_metrics(engine, &metrics);
    return metrics;
}
