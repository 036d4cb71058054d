/* headtail tag: files in, entities out as JSON lines, as an Avro file, as brackets for a terminal, or as a page. */
#include <unistd.h>

#include "worker/base/output.h"
#include "worker/cli/file_input.h"
#include "worker/cli/file_tagging.h"
#include "worker/display/html.h"
#include "worker/display/progress.h"
#include "worker/display/prose.h"
#include "worker/display/terminal.h"
#include "worker/formats/avro/file_writer.h"
#include "worker/records/result_writer.h"
#include "worker/tagging/tagger.h"

enum { FLUSH_BYTES = 64 * 1024 };

typedef struct {
    file_reader *reader;
    logger *log;
    /* At most one of these three is set. With none, the view is the terminal's. */
    result_writer *json_writer;
    avro_file *avro;
    html_page *page;
    terminal_style style;
    buffer out;
    bool shows_progress;
    progress meter;
    uint64_t answered, rejected, unwritten_deletions;
    rejection first_rejection;
} tagging;

static bool flush(tagging *tag, failure *error) {
    return output_write(STDOUT_FILENO, &tag->out, error);
}

/* An Avro block is not ended while more results are on their way, since small blocks compress badly. */
static bool before_wait(void *context, bool idle, failure *error) {
    tagging *tag = context;
    if (tag->avro && idle) {
        return avro_file_flush(tag->avro, error);
    }
    return flush(tag, error);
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
    if (tag->avro) {
        return avro_file_add(tag->avro, (ht_string){task->output, task->output_length}, error);
    }
    if (tag->page) {
        html_draw(tag->page, &tag->out, id_of(task), task->passthrough->fields, task->result);
    } else {
        terminal_draw(&tag->out, tag->style, id_of(task), task->result);
    }
    return true;
}

static bool write_deletion(tagging *tag, const tagging_task *task, failure *error) {
    if (!tag->json_writer) {
        tag->unwritten_deletions++;
        return true;
    }
    ht_string line;
    if (!deletion_write(tag->json_writer, id_of(task), &line)) {
        return fail_memory(error);
    }
    return append_line(tag, line, error);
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

static bool write_answer(tagging *tag, const tagged_record *record, failure *error) {
    switch (record->task.outcome) {
    case TASK_REJECTED:
        return write_rejection(tag, record, error);
    case TASK_TOMBSTONE:
        return write_deletion(tag, &record->task, error);
    default:
        return write_result(tag, &record->task, error);
    }
}

static bool take(void *context, const tagged_record *record, failure *error) {
    tagging *tag = context;
    tag->answered++;
    if (tag->shows_progress) {
        progress_show(&tag->meter, tag->answered, file_reader_progress(tag->reader));
    }
    if (!write_answer(tag, record, error)) {
        return false;
    }
    if (tag->out.length < FLUSH_BYTES) {
        return true;
    }
    return flush(tag, error);
}

static size_t avro_file_limit(const tagging_task *task, const record_settings *settings) {
    (void)task;
    (void)settings;
    return AVRO_FILE_MAX_RECORD_BYTES;
}

static bool start_view(tagging *tag, const invocation *call, const tagger *running, failure *error) {
    const char *to = invocation_flag(call, "to"), *model = ht_engine_describe(running->engine)->model;
    const ht_model_info *info = ht_model_describe(running->model);
    if (to ? strcmp(to, "jsonl") == 0 : !isatty(STDOUT_FILENO)) {
        tag->json_writer =
            result_writer_new(config_settings(call->config, &record_options), OUTPUT_JSON, model, NO_SCHEMA_ID, error);
        return tag->json_writer != NULL;
    }
    if (to && strcmp(to, "avro") == 0) {
        if (isatty(STDOUT_FILENO)) {
            return fail_usage(error, "--to avro writes a binary file: send it to one, as with `> entities.avro`");
        }
        tag->avro = avro_file_new(STDOUT_FILENO, result_schema(config_settings(call->config, &record_options)), error);
        return tag->avro != NULL;
    }
    if (to && strcmp(to, "html") == 0) {
        tag->page = html_page_new(&tag->out, model, info);
        if (!tag->page) {
            return fail_memory(error);
        }
        return true;
    }
    tag->style = terminal_style_of(STDOUT_FILENO);
    tag->style.types = info->types;
    tag->style.type_count = info->type_count;
    tag->style.concept_of = linked_concept_of;
    return true;
}

static bool report(const tagging *tag, const record_settings *settings, uint64_t skipped, failure *error) {
    if (skipped) {
        log_info(tag->log, "%s left out %s record%s",
                 settings->only_watched ? "input.where and link.only_watched" : "input.where",
                 prose_number((double)skipped).text, prose_plural((double)skipped));
    }
    if (tag->unwritten_deletions) {
        log_warning(tag->log, "%s record%s met input.delete_where; only --to jsonl shows deletions",
                    prose_number((double)tag->unwritten_deletions).text,
                    prose_plural((double)tag->unwritten_deletions));
    }
    if (!tag->rejected) {
        return true;
    }
    const bool already_said = !tag->json_writer && !tag->page;
    return fail(error, "%s of %s record%s could not be tagged%s%s", prose_number((double)tag->rejected).text,
                prose_number((double)tag->answered).text, prose_plural((double)tag->answered),
                already_said ? "" : "; the first: ", already_said ? "" : tag->first_rejection.message);
}

static bool tag_all(tagging *tag, const invocation *call, const tagger *running, failure *error) {
    const bool typed = !call->operand_count && isatty(STDIN_FILENO);
    if (typed) {
        log_info(call->log, "type a sentence and press Enter; Ctrl-D ends");
    }
    /* Results that reach the same terminal, by themselves or through a pipe, would be mixed up with the meter. */
    tag->shows_progress = !typed && !isatty(STDOUT_FILENO) && lseek(STDOUT_FILENO, 0, SEEK_CUR) >= 0;
    tag->meter = progress_start(call->log);
    const file_tagging_options options = {
        .codec = {.settings = config_settings(call->config, &record_options),
                  .engine = running->engine,
                  .linker = running->linker,
                  .log = call->log,
                  .format = tag->avro ? OUTPUT_AVRO : OUTPUT_JSON,
                  .schema_id = NO_SCHEMA_ID,
                  .keep_results = !tag->json_writer && !tag->avro,
                  .output_limit = tag->avro ? avro_file_limit : NULL},
        .reader = tag->reader,
        .take = take,
        .before_wait = before_wait,
        .context = tag,
        .take_deletions = true,
        .watch_output = true,
    };
    uint64_t skipped = 0;
    const bool ok = file_tagging_run(&options, &skipped, error);
    progress_end(&tag->meter);
    if (tag->page) {
        html_finish(tag->page, &tag->out);
    }
    /* What was answered before a failure is still written, and the first failure is the one to report. */
    failure second;
    failure *write_error = ok ? error : &second;
    const bool written = tag->avro ? avro_file_flush(tag->avro, write_error) : flush(tag, write_error);
    if (!ok || !written) {
        return false;
    }
    return report(tag, options.codec.settings, skipped, error);
}

static bool run_tag(const invocation *call, failure *error) {
    tagging tag = {.reader = file_input_open(call, error), .log = call->log};
    if (!tag.reader) {
        return false;
    }
    tagger running = {0};
    bool ok = tagger_start(&running, call->config, (tagger_options){0}, call->log, error);
    if (ok) {
        ok = start_view(&tag, call, &running, error);
    }
    if (ok) {
        ok = tag_all(&tag, call, &running, error);
    }
    avro_file_free(tag.avro);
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
        "fields. Files may be gzipped, in UTF-16, pretty-printed or one JSON array. XML, CSV, TSV and Avro files are read too, an HTML file is one record, and a folder means the files in it.\n\n"
        "A record that cannot be read is answered with an error, the rest go on, and the exit status is 1.",
    .examples = "echo 'The IL-2 receptor alpha gene is induced in T cells.' | headtail tag\n"
                "headtail tag -m news articles.jsonl.gz > entities.jsonl\n"
                "headtail tag -c conf/feeds/pubmed.conf --to avro pubmed26n1300.xml.gz > entities.avro\n"
                "headtail tag --set input.text=title,abstract --to html papers.json > papers.html",
    .flags =
        (const command_flag[]){
            FILE_INPUT_FLAG,
            {"to", 0, "jsonl|avro|text|html", NULL,
             "JSON lines, an Avro container file, brackets under the words, or one web page. By default "
             "text on a terminal, else jsonl"},
            {0},
        },
    .model_options = true,
    .run = run_tag,
};
