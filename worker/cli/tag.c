/* headtail tag: files in, entities out as JSON lines, as brackets for a terminal, or as a page. */
#include <unistd.h>

#include "worker/base/output.h"
#include "worker/cli/file_input.h"
#include "worker/cli/file_tagging.h"
#include "worker/display/html.h"
#include "worker/display/progress.h"
#include "worker/display/prose.h"
#include "worker/display/terminal.h"
#include "worker/records/result_writer.h"
#include "worker/tagging/tagger.h"

enum { FLUSH_BYTES = 64 * 1024 };

typedef struct {
    file_reader *reader;
    logger *log;
    /* At most one of these two is set. With neither, the view is the terminal's. */
    result_writer *json_writer;
    html_page *page;
    terminal_style style;
    buffer out;
    bool shows_progress;
    progress meter;
    uint64_t answered, rejected;
    rejection first_rejection;
} tagging;

static bool flush(void *context, failure *error) {
    tagging *tag = context;
    return output_write(STDOUT_FILENO, &tag->out, error);
}

/* A long line is not copied: it may take more memory than all the rest. */
static bool append_line(tagging *tag, ht_string line, failure *error) {
    if (line.length < FLUSH_BYTES) {
        buffer_append(&tag->out, line.data, line.length);
    } else if (!flush(tag, error) || !output_write_bytes(STDOUT_FILENO, line, error)) {
        return false;
    }
    buffer_put(&tag->out, '\n');
    return true;
}

static ht_string id_of(const tagging_task *task) {
    return task->passthrough ? task->passthrough->id : (ht_string){0};
}

static bool write_result(tagging *tag, const tagging_task *task, failure *error) {
    if (tag->json_writer) {
        return append_line(tag, (ht_string){task->output, task->output_length}, error);
    }
    if (tag->page) {
        html_draw(tag->page, &tag->out, id_of(task), task->passthrough->fields, task->result);
    } else {
        terminal_draw(&tag->out, tag->style, id_of(task), task->result);
    }
    return true;
}

static bool write_rejection(tagging *tag, const tagged_record *record, failure *error) {
    const rejection why = tagged_record_rejection(record);
    const ht_string id = id_of(&record->task);
    if (!tag->rejected++) {
        tag->first_rejection = why;
    }
    if (tag->json_writer) {
        ht_string line;
        if (!rejection_write(tag->json_writer, id, &why, &line)) {
            return fail_memory(error);
        }
        return append_line(tag, line, error);
    }
    if (tag->page) {
        html_draw_error(tag->page, &tag->out, id, why.message);
        return true;
    }
    if (!flush(tag, error)) {
        return false;
    }
    log_warning(tag->log, "%s", why.message);
    return true;
}

static bool take(void *context, const tagged_record *record, failure *error) {
    tagging *tag = context;
    tag->answered++;
    if (tag->shows_progress) {
        progress_show(&tag->meter, tag->answered, file_reader_progress(tag->reader));
    }
    const bool rejected = record->task.outcome == TASK_REJECTED;
    if (!(rejected ? write_rejection(tag, record, error) : write_result(tag, &record->task, error))) {
        return false;
    }
    return tag->out.length < FLUSH_BYTES || flush(tag, error);
}

static bool start_view(tagging *tag, const invocation *call, const tagger *running, failure *error) {
    const char *to = invocation_flag(call, "to"), *model = ht_engine_describe(running->engine)->model;
    const ht_model_info *info = ht_model_describe(running->model);
    if (to ? strcmp(to, "jsonl") == 0 : !isatty(STDOUT_FILENO)) {
        tag->json_writer =
            result_writer_new(config_settings(call->config, &record_options), OUTPUT_JSON, model, NO_SCHEMA_ID, error);
        return tag->json_writer != NULL;
    }
    if (to && strcmp(to, "html") == 0) {
        tag->page = html_page_new(&tag->out, model, info);
        return tag->page || fail_memory(error);
    }
    tag->style = terminal_style_of(STDOUT_FILENO);
    tag->style.types = info->types;
    tag->style.type_count = info->type_count;
    return true;
}

static bool report(const tagging *tag, uint64_t skipped, failure *error) {
    if (skipped) {
        log_info(tag->log, "input.where left out %s record%s", prose_number((double)skipped).text,
                 prose_plural((double)skipped));
    }
    if (!tag->rejected) {
        return true;
    }
    const bool already_said = !tag->json_writer && !tag->page;
    return fail(error, "%s of %s record%s could not be tagged%s%s", prose_number((double)tag->rejected).text,
                prose_number((double)tag->answered).text, prose_plural((double)tag->answered),
                already_said ? "" : "; the first: ", already_said ? "" : tag->first_rejection.message);
}

static bool tag_all(tagging *tag, const invocation *call, ht_engine *engine, failure *error) {
    const bool typed = !call->operand_count && isatty(STDIN_FILENO);
    if (typed) {
        log_info(call->log, "type a sentence and press Enter; Ctrl-D ends");
    }
    /* Results that reach the same terminal, by themselves or through a pipe, would be mixed up with the meter. */
    tag->shows_progress = !typed && !isatty(STDOUT_FILENO) && lseek(STDOUT_FILENO, 0, SEEK_CUR) >= 0;
    tag->meter = progress_start(call->log);
    const file_tagging_options options = {
        .codec = {.settings = config_settings(call->config, &record_options),
                  .engine = engine,
                  .log = call->log,
                  .format = OUTPUT_JSON,
                  .schema_id = NO_SCHEMA_ID,
                  .keep_results = !tag->json_writer},
        .reader = tag->reader,
        .take = take,
        .before_wait = flush,
        .context = tag,
        .watch_output = true,
    };
    uint64_t skipped = 0;
    const bool ok = file_tagging_run(&options, &skipped, error);
    progress_end(&tag->meter);
    if (tag->page) {
        html_finish(tag->page, &tag->out);
    }
    failure second;
    return flush(tag, ok ? error : &second) && ok && report(tag, skipped, error);
}

static bool run_tag(const invocation *call, failure *error) {
    tagging tag = {.reader = file_input_open(call, error), .log = call->log};
    tagger running = {0};
    const bool ok = tag.reader && tagger_start(&running, call->config, (tagger_options){0}, call->log, error) &&
                    start_view(&tag, call, &running, error) && tag_all(&tag, call, running.engine, error);
    result_writer_free(tag.json_writer);
    html_page_free(tag.page);
    buffer_free(&tag.out);
    tagger_stop(&running);
    file_reader_free(tag.reader);
    return ok;
}

const command tag_command = {
    .name = "tag",
    .summary = "Find the entities in files or standard input",
    .operands = "[FILE...]",
    .max_operands = -1,
    .description =
        "Runs the worker's engine on files or standard input, and answers in the order of the input. A record is a "
        "line of text, or a JSON object with \"text\" or \"tokens\" and perhaps \"id\"; the input.* keys name other "
        "fields. Files may be gzipped, in UTF-16, pretty-printed or one JSON array.\n\n"
        "A record that cannot be read is answered with an error, the rest go on, and the exit status is 1.",
    .examples = "echo 'The IL-2 receptor alpha gene is induced in T cells.' | headtail tag\n"
                "headtail tag -m news articles.jsonl.gz > entities.jsonl\n"
                "headtail tag --set input.text=title,abstract --to html papers.json > papers.html",
    .flags =
        (const command_flag[]){
            {"from", 0, "jsonl|text", NULL, "The input's form, if not told from how it starts"},
            {"to", 0, "jsonl|text|html", NULL,
             "JSON lines, brackets under the words, or one web page. By default "
             "text on a terminal, else jsonl"},
            {0},
        },
    .model_options = true,
    .run = run_tag,
};
