/* cuda_speed FOLDER DEVICE DECODER BATCH_PIECES SECONDS [time-algorithms]
 * Prints, as JSON, the throughput and a lone sentence's latency, from text to entities. DEVICE is "cpu" or a module. */
#include "tests/cuda/tagging.h"

#include <inttypes.h>
#include <jansson.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_TIMINGS = 2000, BATCHES_AHEAD = 6, PIECES_PER_SENTENCE = 33, LANES = 16, POLLED = 256 };

typedef struct {
    double start_seconds, pieces_per_second, pieces_per_batch, entities_per_sentence, latency_seconds;
} figures;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int ascending(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

static bool time_lone_sentences(ht_engine *engine, const lines *text, double seconds, figures *out, ht_error *error) {
    double timings[MAX_TIMINGS];
    size_t count = 0;
    size_t next = 0;
    for (double end = now() + seconds; count < text->count || (count < MAX_TIMINGS && now() < end); count++) {
        double start = now();
        ht_result *result = ht_engine_tag(engine, &text->records[next], error);
        timings[count] = now() - start;
        if (!result) {
            return false;
        }
        ht_result_free(result);
        next = next + 1 < text->count ? next + 1 : 0;
    }
    qsort(timings, count, sizeof *timings, ascending);
    out->latency_seconds = timings[count / 2];
    return true;
}

/* Keeps the engine full for a while, and then waits for the last result. */
static bool time_load(ht_engine *engine, const lines *text, double seconds, figures *out, ht_error *error) {
    size_t ahead = (size_t)ht_engine_describe(engine)->batch_pieces * BATCHES_AHEAD / PIECES_PER_SENTENCE + 1;
    size_t sent = 0;
    size_t done = 0;
    size_t entities = 0;
    bool failed = false;
    ht_engine_metrics before = read_metrics(engine);
    double start = now();
    do {
        for (; sent < done + ahead && (sent == 0 || now() < start + seconds); sent++) {
            if (!ht_engine_submit(engine, sent % LANES, &text->records[sent % text->count], error)) {
                return false;
            }
        }
        poll(&(struct pollfd){.fd = ht_engine_descriptor(engine), .events = POLLIN}, 1, 100);
        ht_result *results[POLLED];
        size_t count = ht_engine_poll(engine, results, POLLED);
        for (size_t i = 0; i < count; i++) {
            if (results[i]->error.status != HT_OK) {
                *error = results[i]->error;
                failed = true;
            }
            entities += results[i]->entity_count;
            ht_result_free(results[i]);
        }
        done += count;
    } while (!failed && (done < sent || now() < start + seconds));
    double elapsed = now() - start;
    ht_engine_metrics after = read_metrics(engine);
    out->pieces_per_second = (double)(after.pieces - before.pieces) / elapsed;
    out->pieces_per_batch = (double)(after.pieces - before.pieces) / (double)(after.batches - before.batches);
    out->entities_per_sentence = (double)entities / (double)done;
    return !failed;
}

static bool measure(ht_engine *engine, const lines *text, double seconds, figures *out, ht_error *error) {
    if (!time_load(engine, text, seconds / 4, out, error)) { /* This one only warms up. */
        return false;
    }
    if (!time_load(engine, text, seconds, out, error)) {
        return false;
    }
    if (!time_lone_sentences(engine, text, seconds / 4, out, error)) {
        return false;
    }
    ht_engine_metrics metrics = read_metrics(engine);
    if (metrics.nan_batches > 0) {
        snprintf(error->message, sizeof error->message, "%" PRIu64 " of %" PRIu64 " batches gave a NaN",
                 metrics.nan_batches, metrics.batches);
        return false;
    }
    return true;
}

static void print_figures(const ht_engine_info *info, const figures *found) {
    json_t *object =
        json_pack("{ss si sf sf sf sf sf}", "device", info->device, "batch_pieces", info->batch_pieces,
                  "pieces_per_second", found->pieces_per_second, "latency_ms", 1e3 * found->latency_seconds,
                  "pieces_per_batch", found->pieces_per_batch, "entities_per_sentence", found->entities_per_sentence,
                  "start_seconds", found->start_seconds);
    json_dumpf(object, stdout, JSON_REAL_PRECISION(6));
    putchar('\n');
    json_decref(object);
}

static ht_decoder decoder_named(const char *name) {
    static const char *const NAMES[] = {
        [HT_DECODER_HTLINKER] = "htlinker", [HT_DECODER_HIT] = "hit", [HT_DECODER_BOTH] = "both"};
    for (ht_decoder decoder = HT_DECODER_HTLINKER; decoder <= HT_DECODER_BOTH; decoder++) {
        if (strcmp(name, NAMES[decoder]) == 0) {
            return decoder;
        }
    }
    return HT_DECODER_AUTO;
}

static bool time_model(ht_model *model, int argc, char **argv, const lines *text, ht_error *error) {
    bool cpu = strcmp(argv[2], "cpu") == 0;
    ht_engine_options options = {
        .device = cpu ? "cpu" : "cuda",
        .module = cpu ? NULL : argv[2],
        .decoder = decoder_named(argv[3]),
        .batch_pieces = (int)strtol(argv[4], NULL, 10),
    };
    double start = now();
    ht_engine *engine = start_engine(model, options, argc > 6 && strcmp(argv[6], "time-algorithms") == 0, error);
    if (!engine) {
        return false;
    }
    figures found = {.start_seconds = now() - start};
    bool measured = measure(engine, text, strtod(argv[5], NULL), &found, error);
    if (measured) {
        print_figures(ht_engine_describe(engine), &found);
    }
    ht_engine_free(engine);
    return measured;
}

int main(int argc, char **argv) {
    static lines text;
    if (argc < 6) {
        fputs("usage: cuda_speed FOLDER cpu|MODULE auto|htlinker|hit|both BATCH_PIECES SECONDS [time-algorithms]\n",
              stderr);
        return 2;
    }
    if (!read_sentences(&text)) {
        return 1;
    }
    ht_error error = {0};
    ht_model *model = ht_model_open(argv[1], &error);
    bool timed = false;
    if (model) {
        timed = time_model(model, argc, argv, &text, &error);
    }
    if (!timed) {
        fprintf(stderr, "error: %s\n", error.message);
    }
    ht_model_free(model);
    return timed ? 0 : 1;
}
