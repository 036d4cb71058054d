/*
 * What the cache of sentences saves and costs, in CPU time on one thread:
 *
 *     build/bench/bench_cache models/genia-small SENTENCES.txt
 *
 * The file has a sentence on each line, and at least 800 different ones. A story is ten of them. Each figure is the
 * least of several runs, each on a new engine. The cost is too small to see beside a model, so it is measured on the
 * idle device and then compared with the model's time for a sentence.
 */
#include <headtail.h>

#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SENTENCES = 800, STORY = 10, VERSIONS = 8, STORIES = 8, CACHE_BYTES = 32 << 20 };
enum { MODEL_RUNS = 5, IDLE_RUNS = 50 };

typedef struct {
    bool idle, versions;
    size_t cache_bytes;
    int stories;
    double seconds;
    uint64_t hits;
} trial_state;

static ht_string sentences[SENTENCES];

static void stop(const char *message) {
    fprintf(stderr, "%s\n", message);
    exit(1);
}

static void read_sentences(const char *path) {
    FILE *file = fopen(path, "re");
    if (!file) {
        stop("the file of sentences cannot be read");
    }
    for (int i = 0; i < SENTENCES; i++) {
        char *line = NULL;
        ssize_t length = getline(&line, &(size_t){0}, file);
        if (length < 0) {
            stop("the file has too few sentences");
        }
        sentences[i] = (ht_string){line, (size_t)length};
    }
    fclose(file);
}

/* Each version of a story has one more sentence replaced, by one that no other record has had. */
static void submit_story(ht_engine *engine, int number, bool as_version) {
    int story = as_version ? number / VERSIONS : number;
    int version = as_version ? number % VERSIONS : 0;
    ht_string parts[STORY];
    memcpy(parts, &sentences[story * STORY], sizeof parts);
    for (int i = 1; i <= version; i++) {
        parts[i] = sentences[STORIES * STORY + story * VERSIONS + i];
    }
    ht_error error;
    if (!ht_engine_submit(engine, 0, &(ht_record){.parts = parts, .part_count = STORY}, &error)) {
        stop(error.message);
    }
}

static void run(ht_model *model, trial_state *trial) {
    ht_engine_config config = {
        .size = sizeof config,
        .options = {.device = "cpu", .threads = 1, .module = trial->idle ? IDLE_DEVICE : NULL},
        .cache_bytes = trial->cache_bytes,
    };
    ht_error error;
    ht_engine *engine = ht_engine_new_with(model, &config, &error);
    if (!engine) {
        stop(error.message);
    }
    clock_t start = clock();
    for (int story = 0; story < trial->stories; story++) {
        submit_story(engine, story, trial->versions);
    }
    for (int left = trial->stories; left > 0;) {
        poll(&(struct pollfd){ht_engine_descriptor(engine), POLLIN, 0}, 1, -1);
        for (ht_result *result = NULL; ht_engine_poll(engine, &result, 1) > 0; left--) {
            if (result->error.status != HT_OK) {
                stop(result->error.message);
            }
            ht_result_free(result);
        }
    }
    trial->seconds = fmin(trial->seconds, (double)(clock() - start) / CLOCKS_PER_SEC);
    ht_engine_metrics metrics = {.size = sizeof metrics};
    ht_engine_read_metrics(engine, &metrics);
    trial->hits = metrics.cache_hits;
    ht_engine_free(engine);
}

/* In turn, so that a change in the machine's speed meets both. */
static void run_pair(ht_model *model, trial_state *first, trial_state *second, int runs) {
    first->seconds = second->seconds = INFINITY;
    for (int i = 0; i < runs; i++) {
        run(model, first);
        run(model, second);
    }
}

int main(int argc, char **argv) {
    if (argc != 3) {
        stop("usage: bench_cache MODEL_FOLDER SENTENCES.txt");
    }
    read_sentences(argv[2]);
    ht_error error;
    ht_model *model = ht_model_open(argv[1], &error);
    if (!model) {
        stop(error.message);
    }
    trial_state different = {.cache_bytes = CACHE_BYTES, .stories = STORIES};
    trial_state versions = {.cache_bytes = CACHE_BYTES, .stories = STORIES * VERSIONS, .versions = true};
    run_pair(model, &different, &versions, MODEL_RUNS);
    printf("eight versions of a story take %.3f of the time of eight stories\n",
           versions.seconds / STORIES / different.seconds);

    trial_state off = {.idle = true, .stories = SENTENCES / STORY};
    trial_state on = {.idle = true, .stories = SENTENCES / STORY, .cache_bytes = CACHE_BYTES};
    run_pair(model, &off, &on, IDLE_RUNS);
    double cost = (on.seconds - off.seconds) / SENTENCES;
    double whole = different.seconds / (STORIES * STORY);
    printf("with %d repeats in %d sentences, the cache costs %.2f us a sentence, which is %.3f%% of %.0f us\n",
           (int)on.hits, SENTENCES, 1e6 * cost, 100 * cost / whole, 1e6 * whole);
    ht_model_free(model);
    return 0;
}
