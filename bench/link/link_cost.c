/* The CPU seconds that linking takes beside the model, in one process, so that a busy machine slows both alike.
 *
 *     link_cost MODEL INDEX WATCH_LIST < one text a line
 */
#include <headtail.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static ht_error error;

static void *require(void *made) {
    if (!made) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
    return made;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: link_cost MODEL INDEX WATCH_LIST < TEXTS\n", stderr);
        return 2;
    }
    ht_model *model = require(ht_model_open(argv[1], &error));
    ht_engine *engine = require(ht_engine_new(model, &(ht_engine_options){.device = "cpu", .threads = 1}, &error));

    double before = cpu_seconds();
    const ht_dictionary_options exact = {.size = sizeof exact, .flags = HT_DICTIONARY_COPY | HT_DICTIONARY_EXACT};
    ht_dictionary *index = require(ht_dictionary_open((const char *const *)argv + 2, 1, NULL, &error));
    ht_dictionary *watch = require(ht_dictionary_open((const char *const *)argv + 3, 1, &exact, &error));
    ht_linker *linker =
        require(ht_linker_new(&(ht_linker_options){sizeof(ht_linker_options), index, watch, model}, &error));
    const double start = cpu_seconds() - before;

    double tagging = 0, linking = 0;
    size_t capacity = 0, entities = 0;
    char *line = NULL;
    for (ssize_t length; (length = getline(&line, &capacity, stdin)) > 0;) {
        before = cpu_seconds();
        const ht_record record = {.parts = &(ht_string){line, (size_t)length}, .part_count = 1};
        ht_result *result = require(ht_engine_tag(engine, &record, &error));
        const double tagged = cpu_seconds();
        require(ht_link(linker, result, &error) ? result : NULL);
        linking += cpu_seconds() - tagged;
        tagging += tagged - before;
        entities += result->entity_count;
        ht_result_free(result);
    }
    printf("{\"start\": %f, \"tagging\": %f, \"linking\": %f, \"entities\": %zu}\n", start, tagging, linking, entities);
    free(line);
    ht_linker_free(linker);
    ht_dictionary_free(watch);
    ht_dictionary_free(index);
    ht_engine_free(engine);
    ht_model_free(model);
    return 0;
}
