/* The codec pool's client for tag, eval and bench. It reads ahead, so that the engine always has its next batches, and
 * hands the records back in the order of the input. How far it reads ahead is bounded, so memory stays flat. */
#ifndef WORKER_CLI_FILE_TAGGING_H
#define WORKER_CLI_FILE_TAGGING_H

#include "worker/files/reader.h"
#include "worker/tagging/codec.h"

typedef struct {
    tagging_task task;
    uint64_t index; /* Among all the records read, skipped ones too. */
    const char *file;
    uint64_t line;
} tagged_record;

typedef struct {
    codec_options codec;

    /* The records come from `reader`, or, if that is NULL, from `next`, which never says READ_WAIT. */
    file_reader *reader;
    read_outcome (*next)(void *context, file_record *record);
    /* Gets each record that was tagged or rejected. It is valid during the call. */
    bool (*take)(void *context, const tagged_record *record, failure *error);
    /* Optional. That is the time to flush. `idle` says that all has been taken, and that the wait is for input. */
    bool (*before_wait)(void *context, bool idle, failure *error);
    void *context;

    size_t max_records;  /* Read and not yet taken. 0: enough to keep the engine full. */
    bool take_deletions; /* `take` also gets records that meet input.delete_where. Otherwise they count as skipped. */
    bool watch_output;   /* Ends as output_closed does once standard output has no reader. */
} file_tagging_options;

/* If reading fails, what was read before is still taken. `skipped` may be NULL. */
bool file_tagging_run(const file_tagging_options *options, uint64_t *skipped, failure *error);

/* The record's rejection, with its file and line in front. */
rejection tagged_record_rejection(const tagged_record *record);

#endif
