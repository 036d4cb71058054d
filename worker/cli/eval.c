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
#include "worker/eval/decoders.h"
#include "worker/eval/links.h"
#include "worker/eval/report.h"
#include "worker/files/list.h"
#include "worker/models/catalog.h"
#include "worker/tagging/model_settings.h"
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
    char *model_id; /* Of the first pass. The sweep's threshold gives the engine another. */
    bool gold_mentions;
    record_settings reader_settings;
    record_reader *reader;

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

/* `input->passthrough` is NULL for a record that is skipped or is a deletion; otherwise the caller frees it. */
static bool read_record(evaluation *job, size_t index, input_record *input, failure *error) {
    const file_record *record = &job->records.items[index];
    if (!record->json) {
        return fail(error, "it is not JSON lines; docs/training.md says how to convert other formats");
    }
    record_message message;
    if (!file_input_message(record, job->settings, &message, &input->why)) {
        return fail(error, "%s", input->why.message);
    }
    const record_status status = record_read(job->reader, &message, input);
    if (status == RECORD_REJECTED) {
        return fail(error, "%s", input->why.message);
    }
    if (status == RECORD_SKIPPED || status == RECORD_DELETED) {
        passthrough_free(input->passthrough);
        input->passthrough = NULL;
    } else if (status != RECORD_READY) {
        return fail_memory(error);
    }
    return true;
}

typedef bool record_visitor(evaluation *job, size_t index, const input_record *input, failure *error);

static bool for_each_record(evaluation *job, record_visitor *visit, failure *error) {
    for (size_t i = 0; i < job->records.count; i++) {
        input_record input = {0};
        bool ok = read_record(job, i, &input, error);
        if (ok && input.passthrough) {
            ok = visit(job, i, &input, error);
            passthrough_free(input.passthrough);
        }
        if (!ok) {
            return fail_within(error, "%s, line %" PRIu64, job->records.items[i].file, job->records.items[i].line);
        }
    }
    return true;
}

static bool read_labels(evaluation *job, size_t index, const input_record *input, failure *error) {
    const file_record *record = &job->records.items[index];
    return gold_read(&job->gold[index], (ht_string){record->data, record->length}, &input->record, input->passthrough,
                     &job->board.scheme, error);
}

static bool read_gold(evaluation *job, failure *error) {
    file_reader *files = file_input_open(job->call, error);
    if (!files) {
        return false;
    }
    const bool read = record_list_read(&job->records, files, SIZE_MAX, error);
    file_reader_free(files);
    if (!read) {
        return false;
    }
    if (job->records.count == 0) {
        return fail(error, "%s holds no records", job->call->operands[0]);
    }
    job->gold = calloc(job->records.count, sizeof *job->gold);
    if (!job->gold) {
        return fail_memory(error);
    }
    job->reader_settings = file_input_settings(job->settings);
    job->reader = record_reader_new(&job->reader_settings, NULL, error);
    if (!job->reader || !for_each_record(job, read_labels, error)) {
        return false;
    }
    label_check_warn(&job->board.scheme.check, job->call->log);
    return true;
}

static bool is_known_id(void *linker, const char *id) {
    return linker_has_id(linker, id);
}

static bool add_link_scores(evaluation *job, size_t index, const ht_result *result, failure *error) {
    const link_labels labels = {&job->gold[index], is_known_id, job->running.linker, job->gold_mentions};
    return score_links(&job->board, &labels, result, error);
}

static bool link_gold_mentions(evaluation *job, size_t index, const input_record *input, failure *error) {
    ht_entity *mentions = gold_mentions(&job->board, &job->gold[index], &input->record);
    if (!mentions) {
        return fail_memory(error);
    }
    ht_error cause;
    ht_result *result = ht_link_mentions(linker_acquire(job->running.linker), &input->record, mentions,
                                         job->gold[index].spans.count, &cause);
    linker_release(job->running.linker);
    free(mentions);
    if (!result) {
        return fail_engine(error, &cause);
    }
    job->board.records++;
    const bool ok = add_link_scores(job, index, result, error);
    ht_result_free(result);
    return ok;
}

/* The model is opened for its aliases alone. */
static bool score_gold_mentions(evaluation *job, failure *error) {
    const model_settings *model = config_settings(job->call->config, &model_options);
    catalog_entry entry;
    if (!catalog_open(model->name, CATALOG_DESCRIBE, &entry, job->call->log, error)) {
        return false;
    }
    job->running.model = entry.model;
    job->model_id = strdup(ht_model_describe(entry.model)->name);
    if (!job->model_id) {
        return fail_memory(error);
    }
    job->reader_settings.concepts = true;
    if (!linker_start(&job->running.linker, &job->reader_settings, entry.model, job->call->log, error)) {
        return false;
    }
    return for_each_record(job, link_gold_mentions, error);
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
        if (!known) {
            buffer_printf(&foreign, "%s%s", foreign.length ? ", " : "", types->items[i]);
        }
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
    const gold_record *gold = &job->gold[next->index];
    const ht_result *result = next->task.result;
    if (job->sweeping) {
        return scoreboard_sweep(&job->board, gold, result, error);
    }
    if (!scoreboard_add(&job->board, gold, result, error) || !score_decoders(&job->board, gold, result, error)) {
        return false;
    }
    if (job->running.linker) {
        return add_link_scores(job, next->index, result, error);
    }
    return true;
}

static bool run_pass(evaluation *job, bool sweeping, failure *error) {
    tagger_stop(&job->running);
    const tagger_options wanted = {.threshold = sweeping ? (float)SWEEP_STEP : 0};
    if (!tagger_start(&job->running, job->call->config, wanted, job->call->log, error)) {
        return false;
    }
    if (!sweeping) {
        warn_of_foreign_types(job);
        job->model_id = strdup(ht_engine_describe(job->running.engine)->model);
        if (!job->model_id) {
            return fail_memory(error);
        }
    }
    job->sweeping = sweeping;
    job->next = 0;
    job->meter = progress_start(job->call->log);
    const bool trace = !sweeping && invocation_flag(job->call, "full");
    const file_tagging_options options = {
        .codec = {.settings = job->settings,
                  .engine = job->running.engine,
                  .linker = job->running.linker,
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
    return ok;
}

static bool save_plot(const evaluation *job, report_subject subject, const char *path, failure *error) {
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        return fail(error, "cannot write %s: %s", path, strerror(errno));
    }
    buffer picture = {0};
    report_plot(&picture, &job->board, subject);
    const bool ok = output_write(descriptor, &picture, error);
    if (!ok) {
        fail_within(error, "%s", path);
    }
    buffer_free(&picture);
    close(descriptor);
    return ok;
}

static bool report(const evaluation *job, failure *error) {
    if (job->board.records == 0) {
        return fail(error, "input.where left out every record");
    }
    report_subject subject = {.model = job->model_id,
                              .gold = job->records.items[0].file,
                              .linked = job->running.linker != NULL,
                              .gold_mentions = job->gold_mentions};
    if (job->running.engine) {
        const ht_engine_info *engine = ht_engine_describe(job->running.engine);
        subject.decoder = decoder_name(engine->decoder);
        subject.arithmetic = precision_name(engine->precision);
    }
    buffer out = {0};
    if (invocation_flag(job->call, "json")) {
        report_json(&out, &job->board, subject);
    } else {
        report_text(&out, &job->board, subject);
    }
    /* Either may fail without costing the other, which took as long. */
    failure unwritten;
    const bool printed = output_finish(&out, &unwritten);
    const char *plot = invocation_flag(job->call, "plot");
    if (plot && !save_plot(job, subject, plot, error)) {
        return false;
    }
    if (!printed) {
        *error = unwritten;
    }
    return printed;
}

static bool evaluate(evaluation *job, failure *error) {
    const char *plot = invocation_flag(job->call, "plot"), *ending = plot ? strrchr(plot, '.') : NULL;
    /* Also what keeps `--plot gold.jsonl` from overwriting the labels. */
    if (plot && !(ending && strcasecmp(ending, ".svg") == 0)) {
        return fail_usage(error, "--plot writes SVG, so its file's name must end in .svg");
    }
    const bool sweeps = plot || invocation_flag(job->call, "full");
    if (job->gold_mentions && (sweeps || job->board.outermost)) {
        return fail_usage(error, "--gold-mentions runs no model, so it takes no --full, --plot or --outermost");
    }
    if (job->settings->only_watched) {
        return fail_usage(error, "eval scores every record, so it takes no link.only_watched");
    }
    if (!read_renames(invocation_flag(job->call, "rename"), &job->board.scheme.renames, error) ||
        !read_gold(job, error)) {
        return false;
    }
    if (job->gold_mentions) {
        return score_gold_mentions(job, error);
    }
    if (!run_pass(job, false, error)) {
        return false;
    }
    if (sweeps) {
        return run_pass(job, true, error);
    }
    return true;
}

static bool run_eval(const invocation *call, failure *error) {
    evaluation job = {.call = call,
                      .settings = config_settings(call->config, &record_options),
                      .gold_mentions = invocation_flag(call, "gold-mentions")};
    job.board.scheme.only = &job.settings->types;
    job.board.scheme.links = job.gold_mentions || job.settings->concepts;
    job.board.outermost = invocation_flag(call, "outermost");
    bool ok = evaluate(&job, error);
    if (ok) {
        ok = report(&job, error);
    }
    tagger_stop(&job.running);
    scoreboard_free(&job.board);
    for (size_t i = 0; job.gold && i < job.records.count; i++) {
        gold_free(&job.gold[i]);
    }
    free(job.gold);
    free(job.model_id);
    record_reader_free(job.reader);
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
                   "end is exclusive.\n\n"
                   "With link.dictionaries it also scores the labels' \"ids\", and a record's \"abbreviations\". An "
                   "answer is right if it has an id, and none that the label lacks. Recall counts the labels whose "
                   "id the dictionaries have.",
    .examples = "headtail eval -m genia test.jsonl.gz\n"
                "headtail eval --decoder both --full --plot sweep.svg dev.jsonl\n"
                "headtail eval -m news --outermost --types PER,ORG,LOC --json flat.jsonl\n"
                "headtail eval -m pubmed --gold-mentions --set link.dictionaries=mesh.index dev.jsonl",
    .flags =
        (const command_flag[]){
            {"json", 0, NULL, NULL, "Print one JSON object"},
            {"types", 0, "TYPE,...", "output.types", "Count only these types, on both sides"},
            {"outermost", 0, NULL, NULL, "Leave out, on both sides, what lies within a longer entity: for flat labels"},
            {"rename", 0, "OLD=NEW,...", NULL, "Read the labels' types as the model's"},
            {"full", 0, NULL, NULL,
             "Also score each running decoder's parts, and sweep the threshold in a second pass"},
            {"gold-mentions", 0, NULL, NULL, "Link the labels' own spans, and run no model"},
            {"plot", 0, "FILE.svg", NULL, "Sweep the threshold and draw the result"},
            {0},
        },
    .model_options = true,
    .run = run_eval,
};
