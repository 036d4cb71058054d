/* headtail eval: a model's scores on a labelled file. All the labels are checked before the model is loaded. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "worker/base/engine_names.h"
#include "worker/base/output.h"
#include "worker/cli/command.h"
#include "worker/cli/file_input.h"
#include "worker/cli/file_tagging.h"
#include "worker/config/value.h"
#include "worker/display/progress.h"
#include "worker/eval/report.h"
#include "worker/files/list.h"
#include "worker/tagging/tagger.h"

/* A trace takes words² for each sentence, so few records may be under way. */
enum { TRACED_RECORDS = 32 };

typedef struct {
    const invocation *call;
    const record_settings *settings;
    record_list records;
    gold_record *gold; /* One for each record. */
    scoreboard board;
    tagger running;

    /* Of the pass that is running. */
    bool sweeping;
    size_t next;
    progress meter;
} evaluation;

static bool read_renames(const char *text, string_list *renames, failure *error) {
    if (text && !value_parse(&(option){.type = OPTION_LIST}, renames, text, error)) {
        return fail_within(error, "--rename");
    }
    for (size_t i = 0; i < renames->count; i++) {
        const char *equals = strchr(renames->items[i], '=');
        if (!equals || equals == renames->items[i] || !equals[1]) {
            return fail_usage(error, "--rename takes OLD=NEW,...; not \"%s\"", renames->items[i]);
        }
    }
    return true;
}

static bool read_labels(evaluation *job, record_reader *reader, size_t index, failure *error) {
    const file_record *record = &job->records.items[index];
    if (!record->json) {
        return fail(error, "it is not JSON lines; docs/models.md says how to convert other formats");
    }
    record_message message;
    input_record decoded;
    if (!file_input_message(record, job->settings, &message, &decoded.why)) {
        return fail(error, "%s", decoded.why.message);
    }
    const record_status status = record_read(reader, &message, &decoded);
    if (status != RECORD_READY) {
        return status == RECORD_SKIPPED ||
               (status == RECORD_REJECTED ? fail(error, "%s", decoded.why.message) : fail_memory(error));
    }
    const bool ok = gold_read(&job->gold[index], (ht_string){record->data, record->length}, &decoded.record,
                              decoded.passthrough, &job->board.scheme, error);
    passthrough_free(decoded.passthrough);
    return ok;
}

static bool read_gold(evaluation *job, failure *error) {
    file_reader *reader = file_input_open(job->call, error);
    bool ok = reader && record_list_read(&job->records, reader, SIZE_MAX, error);
    file_reader_free(reader);
    if (!ok || !job->records.count) {
        return ok && fail(error, "%s holds no records", job->call->operands[0]);
    }
    if (!(job->gold = calloc(job->records.count, sizeof *job->gold))) {
        return fail_memory(error);
    }
    const record_settings settings = file_input_settings(job->settings);
    record_reader *records = record_reader_new(&settings, NULL, error);
    ok = records != NULL;
    for (size_t i = 0; ok && i < job->records.count; i++) {
        ok = read_labels(job, records, i, error) ||
             fail_within(error, "%s, line %" PRIu64, job->records.items[i].file, job->records.items[i].line);
    }
    record_reader_free(records);
    label_check_warn(&job->board.scheme.check, job->call->log);
    return ok;
}

/* Call it while the scheme holds only the labels' types. */
static void warn_of_foreign_types(const evaluation *job) {
    const ht_model_info *model = ht_model_describe(job->running.model);
    const string_list *types = &job->board.scheme.types;
    buffer foreign = {0}, own = {0};
    for (size_t i = 0; i < types->count; i++) {
        bool known = false;
        for (size_t j = 0; j < model->type_count; j++) {
            known |= strcmp(types->items[i], model->types[j]) == 0;
        }
        buffer_printf(&foreign, "%s%s", !known && foreign.length ? ", " : "", known ? "" : types->items[i]);
    }
    for (size_t i = 0; i < model->type_count; i++) {
        buffer_printf(&own, "%s%s", i ? ", " : "", model->types[i]);
    }
    if (foreign.length) {
        log_warning(job->call->log,
                    "labels of a type that %s lacks count as missed: %s. Its types are %s; see --types and --rename",
                    model->name, buffer_text(&foreign), buffer_text(&own));
    }
    buffer_free(&foreign);
    buffer_free(&own);
}

static read_outcome next_record(void *context, file_record *record) {
    evaluation *job = context;
    if (job->next == job->records.count) {
        return READ_END;
    }
    *record = job->records.items[job->next++];
    return READ_RECORD;
}

static bool take(void *context, const tagged_record *next, failure *error) {
    evaluation *job = context;
    if (next->task.outcome == TASK_REJECTED) {
        return fail(error, "%s", tagged_record_rejection(next).message);
    }
    progress_show(&job->meter, next->index + 1, (double)(next->index + 1) / (double)job->records.count);
    return (job->sweeping ? scoreboard_sweep : scoreboard_add)(&job->board, &job->gold[next->index], next->task.result,
                                                               error);
}

static bool run_pass(evaluation *job, bool sweeping, failure *error) {
    tagger_stop(&job->running);
    const tagger_options wanted = {.threshold = sweeping ? (float)SWEEP_STEP : 0};
    if (!tagger_start(&job->running, job->call->config, wanted, job->call->log, error)) {
        return false;
    }
    if (!sweeping) {
        warn_of_foreign_types(job);
    }
    job->sweeping = sweeping;
    job->next = 0;
    job->meter = progress_start(job->call->log);
    const bool trace = !sweeping && invocation_flag(job->call, "full");
    const file_tagging_options options = {
        .codec = {.settings = job->settings,
                  .engine = job->running.engine,
                  .log = job->call->log,
                  .keep_results = true,
                  .trace = trace},
        .next = next_record,
        .take = take,
        .context = job,
        .max_records = trace ? TRACED_RECORDS : 0,
    };
    const bool ok = file_tagging_run(&options, NULL, error);
    progress_end(&job->meter);
    return ok && (job->board.records || fail(error, "input.where left out every record"));
}

static bool save_plot(const evaluation *job, report_subject subject, const char *path, failure *error) {
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        return fail(error, "cannot write %s: %s", path, strerror(errno));
    }
    buffer picture = {0};
    report_plot(&picture, &job->board, subject);
    const bool ok = output_write(descriptor, &picture, error) || fail_within(error, "%s", path);
    buffer_free(&picture);
    close(descriptor);
    return ok;
}

static bool report(const evaluation *job, failure *error) {
    const ht_engine_info *engine = ht_engine_describe(job->running.engine);
    const report_subject subject = {engine->model, decoder_name(engine->decoder), precision_name(engine->precision),
                                    job->records.items[0].file};
    const char *plot = invocation_flag(job->call, "plot");
    buffer out = {0};
    (invocation_flag(job->call, "json") ? report_json : report_text)(&out, &job->board, subject);
    /* Either may fail without costing the other, which took as long. */
    failure unwritten;
    const bool printed = output_finish(&out, &unwritten);
    if (plot && !save_plot(job, subject, plot, error)) {
        return false;
    }
    if (!printed) {
        *error = unwritten;
    }
    return printed;
}

static bool run_eval(const invocation *call, failure *error) {
    evaluation job = {.call = call, .settings = config_settings(call->config, &record_options)};
    job.board.scheme.only = &job.settings->types;
    job.board.outermost = invocation_flag(call, "outermost");
    const char *plot = invocation_flag(call, "plot"), *ending = plot ? strrchr(plot, '.') : NULL;
    /* Also what keeps `--plot gold.jsonl` from overwriting the labels. */
    if (plot && !(ending && strcasecmp(ending, ".svg") == 0)) {
        return fail_usage(error, "--plot writes SVG, so its file's name must end in .svg");
    }
    const bool sweeps = plot || invocation_flag(call, "full");
    const bool ok = read_renames(invocation_flag(call, "rename"), &job.board.scheme.renames, error) &&
                    read_gold(&job, error) && run_pass(&job, false, error) &&
                    (!sweeps || run_pass(&job, true, error)) && report(&job, error);
    tagger_stop(&job.running);
    scoreboard_free(&job.board);
    for (size_t i = 0; job.gold && i < job.records.count; i++) {
        gold_free(&job.gold[i]);
    }
    free(job.gold);
    record_list_free(&job.records);
    return ok;
}

const command eval_command = {
    .name = "eval",
    .summary = "Score a model on a labelled file",
    .operands = "GOLD",
    .min_operands = 1,
    .max_operands = 1,
    .description = "Precision, recall and F1 in percent: an entity is right if its span and type are. Also by type, "
                   "nesting and length, and for heads and tails on their own.\n\n"
                   "GOLD is JSON lines with \"tokens\" or \"text\", and \"entities\": a list of objects with "
                   "\"start\", \"end\" and \"type\". They count tokens, or else characters of the text, from 0; the "
                   "end is exclusive.",
    .examples = "headtail eval -m genia test.jsonl.gz\n"
                "headtail eval --decoder both --full --plot sweep.svg dev.jsonl\n"
                "headtail eval -m news --outermost --types PER,ORG,LOC --json flat.jsonl",
    .flags =
        (const command_flag[]){
            {"json", 0, NULL, NULL, "Print one JSON object"},
            {"types", 0, "TYPE,...", "output.types", "Count only these types, on both sides"},
            {"outermost", 0, NULL, NULL, "Leave out, on both sides, what lies within a longer entity: for flat labels"},
            {"rename", 0, "OLD=NEW,...", NULL, "Read the labels' types as the model's"},
            {"full", 0, NULL, NULL,
             "Also score each running decoder's parts, and sweep the threshold in a second pass"},
            {"plot", 0, "FILE.svg", NULL, "Sweep the threshold and draw the result"},
            {0},
        },
    .model_options = true,
    .run = run_eval,
};
