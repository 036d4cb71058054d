/* headtail produce: files to the input topic. */
#include "worker/cli/file_input.h"
#include "worker/display/progress.h"
#include "worker/display/prose.h"
#include "worker/formats/registry/blocking.h"
#include "worker/kafka/producer/topic_writer.h"

enum { REJECTIONS_SHOWN = 10 };

typedef struct {
    const record_settings *settings;
    logger *log;
    file_reader *reader;
    schema_registry *registry;
    topic_writer *writer;
    uint64_t sent, rejected;
} production;

static bool send_record(production *self, const file_record *record, failure *error) {
    const record_settings *settings = self->settings;
    if (record->format == INPUT_HTML && settings->markup == HT_MARKUP_NONE && settings->input_format != INPUT_HTML) {
        log_once(self->log, LOG_LEVEL_WARNING, "html file",
                 "HTML files are sent as text with its tags, so `run` needs input.markup = \"html\"");
    }
    record_message message;
    rejection why;
    send_outcome outcome = SEND_REJECTED;
    if (file_input_message(record, settings, &message, &why)) {
        outcome = topic_writer_send(self->writer, &message, &why, error);
    }
    self->sent += outcome == SEND_QUEUED;
    if (outcome == SEND_REJECTED && self->rejected++ < REJECTIONS_SHOWN) {
        log_warning(self->log, "%s",
                    file_input_locate(record->file, record->line, record->schema, why.code, why.message).message);
    }
    return outcome != SEND_FAILED;
}

static bool send_all(production *self, failure *error) {
    progress meter = progress_start(self->log);
    file_record record;
    read_outcome outcome;
    while ((outcome = file_reader_next(self->reader, true, &record, error)) == READ_RECORD) {
        if (!send_record(self, &record, error)) {
            progress_end(&meter);
            return false;
        }
        progress_show(&meter, self->sent, file_reader_progress(self->reader));
    }
    progress_end(&meter);
    /* What came before a damaged part of a file is still sent. */
    if (!topic_writer_flush(self->writer, error)) {
        return false;
    }
    log_info(self->log, "sent %s record%s to %s", prose_number((double)self->sent).text,
             prose_plural((double)self->sent), topic_writer_topic(self->writer));
    if (outcome == READ_FAILED) {
        return false;
    }
    if (self->rejected) {
        return fail(error, "%s more could not be sent", prose_number((double)self->rejected).text);
    }
    return true;
}

static bool start(production *self, const invocation *call, const cluster *target, failure *error) {
    self->reader = file_input_open(call, error);
    if (!self->reader || !schemas_open(&self->registry, call->config, call->log, error)) {
        return false;
    }
    self->writer = topic_writer_new(target, self->settings, self->registry, error);
    return self->writer != NULL;
}

static bool run_produce(const invocation *call, failure *error) {
    const cluster target = {config_settings(call->config, &kafka_options), call->log, .retry_seconds = RETRY_SECONDS};
    production self = {.settings = config_settings(call->config, &record_options), .log = call->log};
    bool ok = start(&self, call, &target, error);
    if (ok) {
        ok = send_all(&self, error);
    }
    topic_writer_free(self.writer);
    registry_free(self.registry);
    file_reader_free(self.reader);
    return ok;
}

const command produce_command = {
    .name = "produce",
    .summary = "Put files or standard input on the input topic",
    .operands = "[FILE...]",
    .max_operands = -1,
    .description = "Sends each record to the first of input.topics, in a form that `run` reads with the same settings: "
                   "Avro, unless input.format or the paths ask for something else. XML stays XML. A record's id is its "
                   "key. Files and folders are read as `tag` reads them.\n\n"
                   "A record that cannot be read is named and left out, the rest go on, and the exit status is 1.",
    .examples = "echo 'IL-2 activates NF-kappa B in T cells.' | headtail produce\n"
                "headtail produce -c headtail.conf abstracts.jsonl.gz\n"
                "headtail produce -c conf/feeds/pubmed.conf pubmed26n1300.xml.gz",
    .flags = (const command_flag[]){FILE_INPUT_FLAG, {0}},
    .run = run_produce,
};
