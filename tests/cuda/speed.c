/* cuda_speed FOLDER DEVICE DECODER SECONDS: pieces a second and a lone sentence's latency, from text to entities. */
#include "tests/cuda/sentences.h"

#include <poll.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_TIMINGS = 2000, BATCHES_AHEAD = 6, PIECES_IN_A_SENTENCE = 25 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int rising(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

static bool time_lone_sentences(ht_engine *engine, const lines *text, double seconds, double *median, ht_error *error) {
    double timings[MOST_TIMINGS];
    size_t count = 0;
    size_t next = 0;
    for (double end = now() + seconds; count < text->count || (count < MOST_TIMINGS && now() < end); count++) {
        double start = now();
        ht_result *result = ht_engine_tag(engine, &text->records[next], error);
        timings[count] = now() - start;
        if (!result) {
            return false;
        }
        ht_result_free(result);
        next = next + 1 < text->count ? next + 1 : 0;
    }
    qsort(timings, count, sizeof *timings, rising);
    *median = timings[count / 2];
    return true;
}

/* Keeps the engine full for a while, and then lets it run dry. */
static bool time_load(ht_engine *engine, const lines *text, double seconds, double *rate, double *entities,
                      ht_error *error) {
    size_t ahead = (size_t)ht_engine_describe(engine)->batch_pieces * BATCHES_AHEAD / PIECES_IN_A_SENTENCE + 1;
    size_t sent = 0;
    size_t done = 0;
    size_t found = 0;
    uint64_t pieces = ht_engine_measure(engine).pieces;
    double start = now();
    while (error->status == HT_OK && (done < sent || now() < start + seconds)) {
        for (; sent < done + ahead && now() < start + seconds; sent++) {
            if (!ht_engine_submit(engine, sent % 16, &text->records[sent % text->count], error)) {
                return false;
            }
        }
        poll(&(struct pollfd){.fd = ht_engine_descriptor(engine), .events = POLLIN}, 1, 100);
        ht_result *results[256];
        for (size_t count = ht_engine_poll(engine, results, 256); count > 0; done++) {
            ht_result *result = results[--count];
            *error = result->error.status == HT_OK ? *error : result->error;
            found += result->entity_count;
            ht_result_free(result);
        }
    }
    *rate = (double)(ht_engine_measure(engine).pieces - pieces) / (now() - start);
    *entities = (double)found / (double)done;
    return error->status == HT_OK;
}

static bool measure(ht_engine *engine, const char *decoder, double seconds, ht_error *error) {
    static lines text;
    double rate = 0;
    double entities = 0;
    double latency = 0;
    if (!read_sentences(&text)) {
        snprintf(error->message, sizeof error->message, "tests/cuda/sentences.txt cannot be read");
        return false;
    }
    /* The first run only warms up. */
    if (!time_load(engine, &text, seconds / 4, &rate, &entities, error) ||
        !time_load(engine, &text, seconds, &rate, &entities, error) ||
        !time_lone_sentences(engine, &text, seconds, &latency, error)) {
        return false;
    }
    printf("headtail, %-24s %10.0f pieces/s %8.2f ms   %s, %.1f entities a sentence\n", decoder, rate, 1e3 * latency,
           ht_engine_describe(engine)->device, entities);
    return true;
}

int main(int argc, char **argv) {
    if (argc != 5) {
        fputs("usage: cuda_speed FOLDER DEVICE auto|htlinker|both SECONDS\n", stderr);
        return 2;
    }
    ht_engine_options options = {
        .device = argv[2],
        .decoder = strcmp(argv[3], "both") == 0       ? HT_DECODER_BOTH
                   : strcmp(argv[3], "htlinker") == 0 ? HT_DECODER_HTLINKER
                                                      : HT_DECODER_AUTO,
    };
    ht_error error = {0};
    ht_model *model = ht_model_open(argv[1], &error);
    ht_engine *engine = model ? ht_engine_new(model, &options, &error) : NULL;
    error.status = engine ? HT_OK : error.status;
    bool measured = engine && measure(engine, argv[3], strtod(argv[4], NULL), &error);
    if (!measured) {
        fprintf(stderr, "%s\n", error.message);
    }
    ht_engine_free(engine);
    ht_model_free(model);
    return !measured;
}
