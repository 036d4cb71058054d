/*
 * Records through the engine without Kafka, for tag, eval and bench: read, decode, submit, and hand the answers
 * back in the order of the input. One thread does all of that and never waits for one record, so the engine always
 * has its next batches; a bounded window keeps memory flat.
 */
#ifndef WORKER_CLI_FILE_TAGGING_H
#define WORKER_CLI_FILE_TAGGING_H

#include "worker/cli/command.h"
#include "worker/files/reader.h"
#include "worker/records/record_reader.h"
#include "worker/tagging/tagger.h"

/* Decodes the records of files, which are JSON or text whatever input.format says of the topics. Do not move one. */
typedef struct {
    record_settings settings[2];
    record_reader *decoders[2];
} file_decoder;

bool file_decoder_start(file_decoder *out, const record_settings *settings, failure *error);
void file_decoder_stop(file_decoder *decoder);
record_status file_decode(file_decoder *decoder, const file_record *record, input_record *out);

/* The command's operands, in the form that its --from or else input.format names. */
file_reader *pipeline_open_files(const invocation *call, failure *error);

/* With the filters of the output.* keys. A threshold of 0 is the configured one. */
bool pipeline_start_tagger(tagger *out, const invocation *call, float threshold, failure *error);

/* Valid during the call that it is given to. */
typedef struct {
    uint64_t index; /* Among all the records read, skipped ones too. */
    const char *file;
    uint64_t line;
    ht_string id;
    const record_passthrough *passthrough; /* These two are NULL if the record was rejected. */
    const ht_result *result;
    const rejection *why;
} answer;

typedef struct {
    ht_engine *engine;
    const record_settings *settings;
    logger *log;

    /* The records come from `reader`, or, if that is NULL, from `next`, which never says READ_WAIT. */
    file_reader *reader;
    read_outcome (*next)(void *context, file_record *record);
    bool (*take)(void *context, const answer *next, failure *error);
    bool (*rest)(void *context, failure *error); /* Optional: before each wait, which is the time to flush. */
    void *context;

    size_t max_records; /* In the engine at once. 0: enough to keep it full. */
    bool trace;
    bool watch_output; /* Ends as output_closed does once standard output has no reader. */
} pipeline_plan;

/* If reading fails, what was read before is still answered. `skipped` may be NULL. */
bool pipeline_run(const pipeline_plan *plan, uint64_t *skipped, failure *error);

#endif
