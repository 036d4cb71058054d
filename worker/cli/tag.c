/* headtail tag: files in, entities out as JSON lines, as brackets for a terminal, or as a page. */
#include <inttypes.h>
#include <unistd.h>

#include "worker/base/output.h"
#include "worker/cli/file_tagging.h"
#include "worker/display/html.h"
#include "worker/display/progress.h"
#include "worker/display/prose.h"
#include "worker/display/terminal.h"
#include "worker/records/result_writer.h"

enum { FLUSH_BYTES = 64 * 1024 };

typedef struct {
    file_reader *reader;
    logger *log;
    /* At most one of these two is set. With neither, the view is the terminal's. */
    result_writer *encoder;
    html_page *page;
    terminal_style style;
    buffer out;
    bool shows_progress;
    progress meter;
    uint64_t answered, rejected;
    rejection first_rejection;
} tagging;

static bool flush(void *context, failure *error) {
    tagging *job = context;
    return output_write(STDOUT_FILENO, &job->out, error);
}

/* A long line is not copied: it may take more memory than all the rest. */
static bool append_line(tagging *job, ht_string line, failure *error) {
    if (line.length < FLUSH_BYTES) {
        buffer_append(&job->out, line.data, line.length);
    } else if (!flush(job, error) || !output_write_bytes(STDOUT_FILENO, line, error)) {
        return false;
    }
    buffer_put(&job->out, '\n');
    return true;
}

static bool write_result(tagging *job, const answer *next, failure *error) {
    ht_string line;
    if (job->encoder) {
        return result_write(job->encoder, next->passthrough, next->result, NULL, &line) ? append_line(job, line, error)
                                                                                        : fail_memory(error);
    }
    if (job->page) {
        html_draw(job->page, &job->out, next->id, next->passthrough->fields, next->result);
    } else {
        terminal_draw(&job->out, job->style, next->id, next->result);
    }
    return true;
}

static bool write_rejection(tagging *job, const answer *next, failure *error) {
    rejection why;
    ht_string line;
    reject(&why, next->why->code, "%s, line %" PRIu64 ": %s", next->file, next->line, next->why->message);
    if (!job->rejected++) {
        job->first_rejection = why;
    }
    if (job->encoder) {
        return rejection_write(job->encoder, next->id, &why, &line) ? append_line(job, line, error)
                                                                    : fail_memory(error);
    }
    if (job->page) {
        html_draw_error(job->page, &job->out, next->id, why.message);
        return true;
    }
    if (!flush(job, error)) {
        return false;
    }
    log_warning(job->log, "%s", why.message);
    return true;
}

static bool take(void *context, const answer *next, failure *error) {
    tagging *job = context;
    job->answered++;
    if (job->shows_progress) {
        progress_show(&job->meter, job->answered, file_reader_progress(job->reader));
    }
    return (next->why ? write_rejection : write_result)(job, next, error) &&
           (job->out.length < FLUSH_BYTES || flush(job, error));
}

static bool start_view(tagging *job, const invocation *call, const tagger *running, failure *error) {
    const char *to = invocation_flag(call, "to"), *model = ht_engine_describe(running->engine)->model;
    const ht_model_info *info = ht_model_describe(running->model);
    if (to ? strcmp(to, "jsonl") == 0 : !isatty(STDOUT_FILENO)) {
        job->encoder =
            result_writer_new(config_settings(call->config, &record_options), OUTPUT_JSON, model, NO_SCHEMA_ID, error);
        return job->encoder != NULL;
    }
    if (to && strcmp(to, "html") == 0) {
        job->page = html_page_new(&job->out, model, info);
        return job->page || fail_memory(error);
    }
    job->style = terminal_style_of(STDOUT_FILENO);
    job->style.types = info->types;
    job->style.type_count = info->type_count;
    return true;
}

static bool report(const tagging *job, uint64_t skipped, failure *error) {
    if (skipped) {
        log_info(job->log, "input.where left out %s record%s", prose_number((double)skipped).text,
                 prose_plural((double)skipped));
    }
    if (!job->rejected) {
        return true;
    }
    const bool already_said = !job->encoder && !job->page;
    return fail(error, "%s of %s record%s could not be tagged%s%s", prose_number((double)job->rejected).text,
                prose_number((double)job->answered).text, prose_plural((double)job->answered),
                already_said ? "" : "; the first: ", already_said ? "" : job->first_rejection.message);
}

static bool tag_all(tagging *job, const invocation *call, ht_engine *engine, failure *error) {
    const bool typed = !call->operand_count && isatty(STDIN_FILENO);
    if (typed) {
        log_info(call->log, "type a sentence and press Enter; Ctrl-D ends");
    }
    /* Results that reach the same terminal, by themselves or through a pipe, would be mixed up with the meter. */
    job->shows_progress = !typed && !isatty(STDOUT_FILENO) && lseek(STDOUT_FILENO, 0, SEEK_CUR) >= 0;
    job->meter = progress_start(call->log);
    const pipeline_plan plan = {.engine = engine,
                                .settings = config_settings(call->config, &record_options),
                                .log = call->log,
                                .reader = job->reader,
                                .take = take,
                                .rest = flush,
                                .context = job,
                                .watch_output = true};
    uint64_t skipped = 0;
    const bool ok = pipeline_run(&plan, &skipped, error);
    progress_end(&job->meter);
    if (job->page) {
        html_finish(job->page, &job->out);
    }
    failure second;
    return flush(job, ok ? error : &second) && ok && report(job, skipped, error);
}

static bool run_tag(const invocation *call, failure *error) {
    tagging job = {.reader = pipeline_open_files(call, error), .log = call->log};
    tagger running = {0};
    const bool ok = job.reader && pipeline_start_tagger(&running, call, 0, error) &&
                    start_view(&job, call, &running, error) && tag_all(&job, call, running.engine, error);
    result_writer_free(job.encoder);
    html_page_free(job.page);
    buffer_free(&job.out);
    tagger_stop(&running);
    file_reader_free(job.reader);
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
