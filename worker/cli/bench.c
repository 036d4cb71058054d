/* headtail bench: what this machine does with the user's own records, through the same path as `tag`. */
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "worker/base/array.h"
#include "worker/base/clock.h"
#include "worker/base/engine_names.h"
#include "worker/base/output.h"
#include "worker/cli/command.h"
#include "worker/cli/file_input.h"
#include "worker/cli/file_tagging.h"
#include "worker/display/prose.h"
#include "worker/files/list.h"
#include "worker/tagging/tagger.h"

enum { MAX_SAMPLE_BYTES = 8 << 20, MAX_LATENCIES = 2000, VALUE_COLUMN = 16 };

/* Shares of --seconds. */
static const double WARM_UP_SHARE = 0.05, ALONE_SHARE = 0.25, LOADED_SHARE = 0.7;
/* A worker that is busier than this has little left to catch up with after a restart or a burst. */
static const double PLANNED_LOAD = 0.7;

static const char *const BUILT_IN[] = {
    "The IL-2 receptor alpha gene is switched on in activated human T cells, and its promoter binds NF-kappa B.",
    "We measured c-fos mRNA in resting monocytes before and after two hours of treatment with interferon gamma.",
    "In Jurkat cells, a mutation of the proximal enhancer abolished the response to tumour necrosis factor.",
    "These findings suggest a second pathway.",
    "The Bank of England left its rate unchanged on Thursday, a week after the European Central Bank had cut its own.",
    "Researchers at the University of Cape Town said that the survey would be repeated in Lagos and Nairobi next year.",
};

typedef struct {
    const invocation *call;
    record_list records;
    tagger running;

    /* Of the phase that is running. */
    double deadline, sent_at;
    uint64_t sent, tagged;
    bool alone;

    size_t cursor;
    bool any_rejected;
    rejection first_rejection;
    ARRAY(double) latencies;
} benchmark;

typedef struct {
    double start_seconds, seconds, cpu_seconds;
    double records, sentences, pieces; /* Each a second. */
    double median, p99, peak_bytes;
    double rate, workers;
} findings;

static bool load_records(benchmark *bench, failure *error) {
    if (!bench->call->operand_count) {
        log_info(bench->call->log, "no file was named, so timing a few built-in sentences; your own records say more");
        bool ok = true;
        for (size_t i = 0; ok && i < sizeof BUILT_IN / sizeof *BUILT_IN; i++) {
            const file_record record = {
                .data = BUILT_IN[i], .length = strlen(BUILT_IN[i]), .file = "built in", .line = i + 1};
            ok = record_list_add(&bench->records, record, error);
        }
        return ok;
    }
    file_reader *reader = file_input_open(bench->call, error);
    if (!reader) {
        return false;
    }
    const bool ok = record_list_read(&bench->records, reader, MAX_SAMPLE_BYTES, error);
    file_reader_free(reader);
    if (ok && !bench->records.count) {
        return fail(error, "there are no records to time");
    }
    return ok;
}

/* Round and round until the time is up, but not before a record has been tagged or each has been tried. */
static read_outcome next_record(void *context, file_record *record) {
    benchmark *bench = context;
    bench->sent_at = clock_seconds();
    const bool must_go_on = bench->alone && !bench->tagged && bench->sent < bench->records.count;
    if ((bench->sent && bench->sent_at > bench->deadline && !must_go_on) ||
        (bench->alone && bench->tagged == MAX_LATENCIES)) {
        return READ_END;
    }
    bench->sent++;
    *record = bench->records.items[bench->cursor];
    bench->cursor = bench->cursor + 1 < bench->records.count ? bench->cursor + 1 : 0;
    return READ_RECORD;
}

static bool take(void *context, const tagged_record *record, failure *error) {
    benchmark *bench = context;
    if (record->task.outcome == TASK_REJECTED) {
        if (!bench->any_rejected) {
            bench->first_rejection = tagged_record_rejection(record);
        }
        bench->any_rejected = true;
        return true;
    }
    bench->tagged++;
    if (bench->alone && !array_push(&bench->latencies, clock_seconds() - bench->sent_at)) {
        return fail_memory(error);
    }
    return true;
}

static bool run_phase(benchmark *bench, const char *name, bool alone, double seconds, failure *error) {
    const record_settings *settings = config_settings(bench->call->config, &record_options);
    const file_tagging_options options = {
        .codec = {.settings = settings,
                  .engine = bench->running.engine,
                  .linker = bench->running.linker,
                  .log = bench->call->log,
                  .format = settings->output_format,
                  .schema_id = NO_SCHEMA_ID},
        .next = next_record,
        .take = take,
        .context = bench,
        .max_records = alone,
    };
    log_status(bench->call->log, "%s", name);
    bench->sent = bench->tagged = 0;
    bench->alone = alone;
    bench->deadline = clock_seconds() + seconds;
    const bool ok = file_tagging_run(&options, NULL, error);
    log_status(bench->call->log, "%s", "");
    if (ok && !bench->tagged) {
        return fail(error, "no record could be tagged: %s",
                    bench->any_rejected ? bench->first_rejection.message : "input.where leaves them out");
    }
    return ok;
}

static double cpu_seconds(void) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

static bool measure_throughput(benchmark *bench, double seconds, findings *out, failure *error) {
    const ht_engine_stats before = ht_engine_measure(bench->running.engine);
    const double started = clock_seconds(), cpu_before = cpu_seconds();
    bench->cursor = 0;
    if (!run_phase(bench, "measuring throughput", false, seconds, error)) {
        return false;
    }
    out->seconds = clock_seconds() - started;
    out->cpu_seconds = cpu_seconds() - cpu_before;
    const ht_engine_stats after = ht_engine_measure(bench->running.engine);
    out->records = (double)bench->tagged / out->seconds;
    out->sentences = (double)(after.sentences - before.sentences) / out->seconds;
    out->pieces = (double)(after.pieces - before.pieces) / out->seconds;
    out->workers = ceil(out->rate / (PLANNED_LOAD * out->records));
    return true;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool measure_latency(benchmark *bench, double seconds, findings *out, failure *error) {
    bench->latencies.count = 0;
    if (!run_phase(bench, "measuring latency", true, seconds, error)) {
        return false;
    }
    const size_t count = bench->latencies.count;
    qsort(bench->latencies.items, count, sizeof(double), ascending);
    out->median = bench->latencies.items[(count - 1) / 2];
    out->p99 = bench->latencies.items[(count * 99 + 99) / 100 - 1];
    return true;
}

static figure rate_of(double value) {
    figure shown = prose_number(value);
    if (value < 10) {
        strfromd(shown.text, sizeof shown.text, "%.2g", value);
    }
    return shown;
}

static void write_text(buffer *out, const benchmark *bench, const findings *found) {
    const ht_engine_info *engine = ht_engine_describe(bench->running.engine);
    prose_itemf(out, "model", VALUE_COLUMN, "%s, decoder %s, %s", engine->model, decoder_name(engine->decoder),
                precision_name(engine->precision));
    prose_itemf(out, "device", VALUE_COLUMN, "%s, %d thread%s", engine->device, engine->threads,
                prose_plural(engine->threads));
    prose_itemf(out, "throughput", VALUE_COLUMN,
                "%s records a second (%s sentences, %s pieces)\nover %s, with %.1f cores busy",
                rate_of(found->records).text, rate_of(found->sentences).text, rate_of(found->pieces).text,
                prose_time(found->seconds).text, found->cpu_seconds / found->seconds);
    prose_itemf(out, "latency", VALUE_COLUMN, "%s median, %s p99, of %s records one at a time",
                prose_time(found->median).text, prose_time(found->p99).text,
                prose_number((double)bench->latencies.count).text);
    prose_itemf(out, "start", VALUE_COLUMN, "%s", prose_time(found->start_seconds).text);
    prose_itemf(out, "memory", VALUE_COLUMN, "%s at most", prose_size(found->peak_bytes).text);
    if (found->rate > 0) {
        prose_itemf(
            out, "workers", VALUE_COLUMN,
            "%s like this one for %s records a second, each at most %.0f%% busy; the input needs at least as many partitions",
            prose_number(found->workers).text, rate_of(found->rate).text, 100 * PLANNED_LOAD);
    } else {
        prose_itemf(out, "workers", VALUE_COLUMN,
                    "one for every %s records a second, if each is to be %.0f%% busy; see --rate",
                    rate_of(PLANNED_LOAD * found->records).text, 100 * PLANNED_LOAD);
    }
}

static void write_json(buffer *out, const benchmark *bench, const findings *found) {
    enum { DIGITS = 12 };
    const ht_engine_info *engine = ht_engine_describe(bench->running.engine);
    json_t *report =
        json_pack("{ss ss ss ss si sf sf sf sf sf sf sI sf sf}", "model", engine->model, "device", engine->device,
                  "decoder", decoder_name(engine->decoder), "arithmetic", precision_name(engine->precision), "threads",
                  engine->threads, "records_per_second", found->records, "sentences_per_second", found->sentences,
                  "pieces_per_second", found->pieces, "seconds", found->seconds, "cpu_seconds", found->cpu_seconds,
                  "start_seconds", found->start_seconds, "peak_bytes", (json_int_t)found->peak_bytes,
                  "latency_median_seconds", found->median, "latency_p99_seconds", found->p99);
    if (found->rate > 0) {
        json_object_set_new(report, "rate", json_real(found->rate));
        json_object_set_new(report, "workers", json_integer((json_int_t)found->workers));
    }
    char *text = json_dumps(report, JSON_COMPACT | JSON_REAL_PRECISION(DIGITS));
    if (text) {
        buffer_printf(out, "%s\n", text);
    } else {
        out->failed = true;
    }
    free(text);
    json_decref(report);
}

static bool measure(benchmark *bench, double seconds, findings *out, failure *error) {
    const double started = clock_seconds();
    if (!tagger_start(&bench->running, bench->call->config, (tagger_options){.no_cache = true}, bench->call->log,
                      error)) {
        return false;
    }
    out->start_seconds = clock_seconds() - started;
    if (!run_phase(bench, "warming up", true, WARM_UP_SHARE * seconds, error) ||
        !measure_latency(bench, ALONE_SHARE * seconds, out, error) ||
        !measure_throughput(bench, LOADED_SHARE * seconds, out, error)) {
        return false;
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    out->peak_bytes = 1024.0 * (double)usage.ru_maxrss;
    if (bench->any_rejected) {
        log_warning(bench->call->log, "rejected records were not counted; the first: %s",
                    bench->first_rejection.message);
    }
    return true;
}

static bool report(const benchmark *bench, const findings *found, failure *error) {
    buffer out = {0};
    if (invocation_flag(bench->call, "json")) {
        write_json(&out, bench, found);
    } else {
        write_text(&out, bench, found);
    }
    return output_finish(&out, error);
}

static bool run_bench(const invocation *call, failure *error) {
    benchmark bench = {.call = call};
    findings found = {0};
    double seconds = 10;
    if (!invocation_number(call, "seconds", 0.1, 3600, &seconds, error) ||
        !invocation_number(call, "rate", 0.001, 1e9, &found.rate, error)) {
        return false;
    }
    bool ok = load_records(&bench, error);
    if (ok) {
        ok = measure(&bench, seconds, &found, error);
    }
    if (ok) {
        ok = report(&bench, &found, error);
    }
    free(bench.latencies.items);
    tagger_stop(&bench.running);
    record_list_free(&bench.records);
    return ok;
}

const command bench_command = {
    .name = "bench",
    .summary = "Measure throughput and latency, and size a deployment",
    .operands = "[FILE...]",
    .max_operands = -1,
    .description = "Times the worker's whole job but for Kafka: reading, the model, nesting and writing. It takes "
                   "the first 8 MiB of your files, in any form that `tag` reads, and goes round them for as long as it "
                   "needs: first one record at a time, then under full load. The cache of sentences is off.",
    .examples = "headtail bench\n"
                "headtail bench -m news --rate 200 articles.jsonl\n"
                "headtail bench --threads 1 --json abstracts.txt",
    .flags =
        (const command_flag[]){
            {"rate", 0, "N", NULL, "Say how many workers N records a second need"},
            {"seconds", 0, "N", NULL, "About how long to measure; 10 by default"},
            FILE_INPUT_FLAG,
            {"json", 0, NULL, NULL, "Print one JSON object"},
            {0},
        },
    .model_options = true,
    .run = run_bench,
};
