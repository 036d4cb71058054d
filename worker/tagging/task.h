/* One record on its way from bytes to bytes. It belongs to one thread at a time. A client that needs more beside it
 * makes the task the first member of its own struct. */
#ifndef WORKER_TAGGING_TASK_H
#define WORKER_TAGGING_TASK_H

#include <sys/queue.h>

#include "worker/records/record_reader.h"
#include "worker/records/result_writer.h"

typedef enum {
    TASK_PENDING,
    TASK_TAGGED,
    TASK_TOMBSTONE,
    TASK_REJECTED, /* The record is at fault. */
    TASK_SKIPPED,
    TASK_WAITING, /* Its schema is being fetched. Submit it again once the registry has news. */
    TASK_FAILED,  /* The device or memory failed. The record is not at fault. */
} task_outcome;

typedef struct tagging_task tagging_task;

struct tagging_task {
    TAILQ_ENTRY(tagging_task) link;

    /* The client sets these. What they point to must last until the task comes back. */
    record_message message;      /* A value with NULL data is a tombstone. */
    const record_source *source; /* May be NULL. */
    uint64_t lane;               /* In the engine. */

    task_outcome outcome;
    record_passthrough *passthrough; /* NULL unless the record, or at least its id, could be read. */
    size_t text_bytes;               /* What the model was given. */
    uint64_t schema_generation;      /* The registry's, from before the record was read. */

    /* Of a task that is tagged: one or the other, as codec_options.keep_results says. */
    char *output;
    size_t output_length;
    ht_result *result;

    reject_code code;
    bool may_be_denied; /* As in the rejection. */
    char *reason;       /* Why it was rejected or has failed. Read it with task_reason. */
};

typedef TAILQ_HEAD(task_list, tagging_task) task_list;

/* Frees what the task holds, but not the task. */
void task_destroy(tagging_task *task);

void task_reject(tagging_task *task, const rejection *why);

/* A NULL reason means that memory ran out. */
void task_fail(tagging_task *task, const char *reason);

const char *task_reason(const tagging_task *task);

/* Takes out the first one, or returns NULL. */
tagging_task *task_list_pop(task_list *tasks);

/* Clients bound the text that waits for the model, but know only a message's size until it has been read. So they keep
 * a running mean of how much of a message is text. It starts at 1. */
size_t task_estimate_text(const tagging_task *task, double text_share);
void task_update_text_share(const tagging_task *task, double *text_share);

#endif
