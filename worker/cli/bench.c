/* headtail bench: what this machine does with the user's own records, through the same path as `tag`. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "worker/base/clock.h"
#include "worker/base/output.h"
#include "worker/cli/file_tagging.h"
#include "worker/display/prose.h"
#include "worker/files/list.h"
#include "worker/records/result_writer.h"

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
    result_writer *encoder;

    /* Of the phase that is running. */
    double deadline, sent_at;
    uint64_t sent, tagged;
    bool alone;

    size_t cursor;
    bool any_rejected;
    rejection first_rejection;
    HT_ARRAY(double) latencies;
} benchmark;

typedef struct {
    double start_seconds, seconds, cpu_seconds;
    double records, sentences, pieces; /* Each a second. */
    double median, p99, peak_bytes;
    double rate, workers;
} findings;

static bool load_records(benchmark *job, failure *error) {
    if (!job->call->operand_count) {
        log_info(job->call->log, "no file was named, so timing a few built-in sentences; your own records say more");
        bool ok = true;
        for (size_t i = 0; ok && i < sizeof BUILT_IN / sizeof *BUILT_IN; i++) {
            const file_record record = {
                .data = BUILT_IN[i], .length = strlen(BUILT_IN[i]), .file = "built in", .line = i + 1};
            ok = record_list_add(&job->records, record, error);
        }
        return ok;
    }
    file_reader *reader = pipeline_open_files(job->call, error);
    const bool ok = reader && record_list_read(&job->records, reader, MAX_SAMPLE_BYTES, error);
    file_reader_free(reader);
    return ok && (job->records.count || fail(error, "there are no records to time"));
}

/* Round and round until the time is up, but not before a record has been tagged or each has been tried. */
static read_outcome next_record(void *context, file_record *record) {
    benchmark *job = context;
    job->sent_at = clock_seconds();
    const bool must_go_on = job->alone && !job->tagged && job->sent < job->records.count;
    if ((job->sent && job->sent_at > job->deadline && !must_go_on) || (job->alone && job->tagged == MAX_LATENCIES)) {
        return READ_END;
    }
    job->sent++;
    *record = job->records.items[job->cursor];
    job->cursor = job->cursor + 1 < job->records.count ? job->cursor + 1 : 0;
    return READ_RECORD;
}

static bool take(void *context, const answer *next, failure *error) {
    benchmark *job = context;
    if (next->why) {
        if (!job->any_rejected) {
            reject(&job->first_rejection, next->why->code, "%s, line %" PRIu64 ": %s", next->file, next->line,
                   next->why->message);
        }
        job->any_rejected = true;
        return true;
    }
    ht_string bytes;
    job->tagged++;
    return (result_write(job->encoder, next->passthrough, next->result, NULL, &bytes) &&
            (!job->alone || ht_array_push(&job->latencies, clock_seconds() - job->sent_at))) ||
           fail_memory(error);
}

static bool run_phase(benchmark *job, const char *name, bool alone, double seconds, failure *error) {
    const pipeline_plan plan = {.engine = job->running.engine,
                                .settings = config_settings(job->call->config, &record_options),
                                .log = job->call->log,
                                .next = next_record,
                                .take = take,
                                .context = job,
                                .max_records = alone};
    log_status(job->call->log, "%s", name);
    job->sent = job->tagged = 0;
    job->alone = alone;
    job->deadline = clock_seconds() + seconds;
    const bool ok = pipeline_run(&plan, NULL, error);
    log_status(job->call->log, "%s", "");
    return ok &&
           (job->tagged || fail(error, "no record could be tagged: %s",
                                job->any_rejected ? job->first_rejection.message : "input.where leaves them out"));
}

static double cpu_seconds(void) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

static bool measure_throughput(benchmark *job, double seconds, findings *out, failure *error) {
    const ht_engine_stats before = ht_engine_measure(job->running.engine);
    const double started = clock_seconds(), cpu_before = cpu_seconds();
    job->cursor = 0;
    if (!run_phase(job, "measuring throughput", false, seconds, error)) {
        return false;
    }
    out->seconds = clock_seconds() - started;
    out->cpu_seconds = cpu_seconds() - cpu_before;
    const ht_engine_stats after = ht_engine_measure(job->running.engine);
    out->records = (double)job->tagged / out->seconds;
    out->sentences = (double)(after.sentences - before.sentences) / out->seconds;
    out->pieces = (double)(after.pieces - before.pieces) / out->seconds;
    out->workers = ceil(out->rate / (PLANNED_LOAD * out->records));
    return true;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool measure_latency(benchmark *job, double seconds, findings *out, failure *error) {
    job->latencies.count = 0;
    if (!run_phase(job, "measuring latency", true, seconds, error)) {
        return false;
    }
    const size_t count = job->latencies.count;
    qsort(job->latencies.items, count, sizeof(double), ascending);
    out->median = job->latencies.items[(count - 1) / 2];
    out->p99 = job->latencies.items[(count * 99 + 99) / 100 - 1];
    return true;
}

static figure rate_of(double value) {
    figure shown = prose_number(value);
    if (value < 10) {
        strfromd(shown.text, sizeof shown.text, "%.2g", value);
    }
    return shown;
}

static void write_text(buffer *out, const benchmark *job, const findings *found) {
    const ht_engine_info *engine = ht_engine_describe(job->running.engine);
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
                prose_number((double)job->latencies.count).text);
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

static void write_json(buffer *out, const benchmark *job, const findings *found) {
    const ht_engine_info *engine = ht_engine_describe(job->running.engine);
    buffer_print(out, "{\"model\":");
    buffer_json_string(out, engine->model, strlen(engine->model));
    buffer_print(out, ",\"device\":");
    buffer_json_string(out, engine->device, strlen(engine->device));
    buffer_printf(out, ",\"decoder\":\"%s\",\"arithmetic\":\"%s\",\"threads\":%d", decoder_name(engine->decoder),
                  precision_name(engine->precision), engine->threads);
    buffer_printf(out, ",\"records_per_second\":%.3f,\"sentences_per_second\":%.3f,\"pieces_per_second\":%.3f",
                  found->records, found->sentences, found->pieces);
    buffer_printf(out, ",\"seconds\":%.4f,\"cpu_seconds\":%.4f,\"start_seconds\":%.4f,\"peak_bytes\":%.0f",
                  found->seconds, found->cpu_seconds, found->start_seconds, found->peak_bytes);
    buffer_printf(out, ",\"latency_median_seconds\":%.6f,\"latency_p99_seconds\":%.6f", found->median, found->p99);
    if (found->rate > 0) {
        buffer_printf(out, ",\"rate\":%.12g,\"workers\":%.0f", found->rate, found->workers);
    }
    buffer_print(out, "}\n");
}

static bool measure(benchmark *job, double seconds, findings *out, failure *error) {
    const record_settings *settings = config_settings(job->call->config, &record_options);
    const double started = clock_seconds();
    if (!pipeline_start_tagger(&job->running, job->call, 0, error)) {
        return false;
    }
    out->start_seconds = clock_seconds() - started;
    job->encoder = result_writer_new(settings, settings->output_format, ht_engine_describe(job->running.engine)->model,
                                     NO_SCHEMA_ID, error);
    if (!job->encoder || !run_phase(job, "warming up", true, WARM_UP_SHARE * seconds, error) ||
        !measure_latency(job, ALONE_SHARE * seconds, out, error) ||
        !measure_throughput(job, LOADED_SHARE * seconds, out, error)) {
        return false;
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    out->peak_bytes = 1024.0 * (double)usage.ru_maxrss;
    if (job->any_rejected) {
        log_warning(job->call->log, "rejected records were not counted; the first: %s", job->first_rejection.message);
    }
    return true;
}

static bool run_bench(const invocation *call, failure *error) {
    benchmark job = {.call = call};
    findings found = {0};
    double seconds = 10;
    bool ok = invocation_number(call, "seconds", 0.1, 3600, &seconds, error) &&
              invocation_number(call, "rate", 0.001, 1e9, &found.rate, error) && load_records(&job, error) &&
              measure(&job, seconds, &found, error);
    if (ok) {
        buffer out = {0};
        (invocation_flag(call, "json") ? write_json : write_text)(&out, &job, &found);
        ok = output_finish(&out, error);
    }
    free(job.latencies.items);
    result_writer_free(job.encoder);
    tagger_stop(&job.running);
    record_list_free(&job.records);
    return ok;
}

const command bench_command = {
    .name = "bench",
    .summary = "Measure throughput and latency, and size a deployment",
    .operands = "[FILE...]",
    .max_operands = -1,
    .description = "Times the worker's whole job but for Kafka: decoding, the model, nesting and encoding. It takes "
                   "the first 8 MiB of your files, in any form that `tag` reads, and goes round them for as long as it "
                   "needs: first one record at a time, then under full load.",
    .examples = "headtail bench\n"
                "headtail bench -m news --rate 200 articles.jsonl\n"
                "headtail bench --threads 1 --json abstracts.txt",
    .flags =
        (const command_flag[]){
            {"rate", 0, "N", NULL, "Say how many workers N records a second need"},
            {"seconds", 0, "N", NULL, "About how long to measure; 10 by default"},
            {"from", 0, "jsonl|text", NULL, "The input's form, if not told from how it starts"},
            {"json", 0, NULL, NULL, "Print one JSON object"},
            {0},
        },
    .model_options = true,
    .run = run_bench,
};
