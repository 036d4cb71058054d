/* headtail produce: files to the input topic. */
#include <inttypes.h>

#include "worker/cli/file_input.h"
#include "worker/display/progress.h"
#include "worker/display/prose.h"
#include "worker/formats/registry/blocking.h"
#include "worker/kafka/producer/topic_writer.h"

enum { REJECTIONS_SHOWN = 10 };

typedef struct {
    file_reader *reader;
    topic_writer *out;
    logger *log;
    size_t max_bytes;
    uint64_t sent, rejected;
} production;

static bool send_record(production *work, const file_record *record, failure *error) {
    rejection why;
    send_outcome outcome = SEND_REJECTED;
    if (record->too_large) {
        reject(&why, REJECT_TOO_LARGE, "it is larger than input.max_bytes, %zu", work->max_bytes);
    } else {
        outcome = topic_writer_send(work->out, (ht_string){record->data, record->length}, record->json, &why, error);
    }
    work->sent += outcome == SEND_QUEUED;
    if (outcome == SEND_REJECTED && work->rejected++ < REJECTIONS_SHOWN) {
        log_warning(work->log, "%s, line %" PRIu64 ": %s", record->file, record->line, why.message);
    }
    return outcome != SEND_FAILED;
}

static bool send_all(production *work, failure *error) {
    progress meter = progress_start(work->log);
    file_record record;
    read_outcome outcome;
    while ((outcome = file_reader_next(work->reader, true, &record, error)) == READ_RECORD &&
           send_record(work, &record, error)) {
        progress_show(&meter, work->sent, file_reader_progress(work->reader));
    }
    progress_end(&meter);
    /* What came before a damaged part of a file is still sent. */
    if (outcome == READ_RECORD || !topic_writer_flush(work->out, error)) {
        return false;
    }
    log_info(work->log, "sent %s record%s to %s", prose_number((double)work->sent).text,
             prose_plural((double)work->sent), topic_writer_topic(work->out));
    return outcome == READ_END &&
           (!work->rejected || fail(error, "%s more could not be sent", prose_number((double)work->rejected).text));
}

static bool run_produce(const invocation *call, failure *error) {
    const cluster target = {config_settings(call->config, &stream_options), call->log, RETRY_SECONDS};
    const record_settings *records = config_settings(call->config, &record_options);
    production work = {.reader = file_input_open(call, error), .log = call->log, .max_bytes = records->max_bytes};
    schema_registry *registry = NULL;
    const bool ok = work.reader && schemas_open(&registry, call->config, call->log, error) &&
                    (work.out = topic_writer_new(&target, records, registry, error)) && send_all(&work, error);
    topic_writer_free(work.out);
    registry_free(registry);
    file_reader_free(work.reader);
    return ok;
}

const command produce_command = {
    .name = "produce",
    .summary = "Put files or standard input on the input topic",
    .operands = "[FILE...]",
    .max_operands = -1,
    .description = "Sends each record to the first of input.topics, in a form that `run` reads with the same settings: "
                   "Avro, unless input.format or the paths ask for something else. A record's id is its key. Files are "
                   "read as `tag` reads them.\n\n"
                   "A record that cannot be read is named and left out, the rest go on, and the exit status is 1.",
    .examples = "echo 'IL-2 activates NF-kappa B in T cells.' | headtail produce\n"
                "headtail produce -c headtail.conf abstracts.jsonl.gz",
    .flags = (const command_flag[]){{"from", 0, "jsonl|text", NULL, "The input's form, if not told from how it starts"},
                                    {0}},
    .run = run_produce,
};
