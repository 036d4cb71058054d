#include "worker/cli/file_tagging.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "worker/base/output.h"
#include "worker/cli/file_input.h"
#include "worker/tagging/codec_pool.h"

enum {
    LANE = 0, /* One lane is first come, first served, which is the order in which the records are wanted. */
    MAX_RECORDS = 16384,
    MAX_MESSAGE_BYTES = 16 << 20,
    /* A piece is about four bytes of text, so this reads some eight batches ahead for each thread. */
    TEXT_BYTES_A_PIECE = 32,
    GPU_BATCHES = 2,
};

typedef struct queued_record {
    tagged_record record;
    STAILQ_ENTRY(queued_record) link;
    size_t text_estimate;
    bool done;
    char bytes[]; /* Its message. */
} queued_record;

typedef struct {
    const file_tagging_options *options;
    record_settings settings;
    codec_pool *pool;
    thread_waker on_done;

    STAILQ_HEAD(, queued_record) queue; /* In the order of the input. */
    size_t count, text_bytes, message_bytes;
    size_t max_count, max_text_bytes;
    double text_share;

    uint64_t read, skipped;
    read_outcome last_read;
    failure read_error;
} file_tagging;

rejection tagged_record_rejection(const tagged_record *record) {
    const tagging_task *task = &record->task;
    return file_input_locate(record->file, record->line, task->message.schema, task->code, task_reason(task));
}

static bool has_more_input(const file_tagging *self) {
    return self->last_read == READ_RECORD || self->last_read == READ_WAIT;
}

/* There is always room for a second record, so that the engine has work while a long one's last batch runs. */
static bool wants_input(const file_tagging *self) {
    if (!has_more_input(self) || self->count >= self->max_count) {
        return false;
    }
    return self->count < 2 || (self->text_bytes < self->max_text_bytes && self->message_bytes < MAX_MESSAGE_BYTES);
}

/* NULL: out of memory. */
static tagging_task *enqueue(file_tagging *self, const file_record *input) {
    record_message message = {0};
    rejection why;
    const bool whole = file_input_message(input, &self->settings, &message, &why);
    queued_record *queued = malloc(sizeof *queued + message.value.length);
    if (!queued) {
        return NULL;
    }
    *queued = (queued_record){.record = {.task = {.message = message, .lane = LANE},
                                         .index = self->read++,
                                         .file = input->file,
                                         .line = input->line}};
    tagging_task *task = &queued->record.task;
    if (whole) {
        task->message.value.data = memcpy(queued->bytes, message.value.data, message.value.length);
    } else {
        task_reject(task, &why);
    }
    queued->text_estimate = task_estimate_text(task, self->text_share);
    STAILQ_INSERT_TAIL(&self->queue, queued, link);
    self->count++;
    self->text_bytes += queued->text_estimate;
    self->message_bytes += message.value.length;
    return task;
}

static void dequeue(file_tagging *self) {
    queued_record *oldest = STAILQ_FIRST(&self->queue);
    STAILQ_REMOVE_HEAD(&self->queue, link);
    self->count--;
    self->text_bytes -= oldest->text_estimate;
    self->message_bytes -= oldest->record.task.message.value.length;
    task_destroy(&oldest->record.task);
    free(oldest);
}

static bool read_ahead(file_tagging *self, failure *error) {
    const file_tagging_options *options = self->options;
    task_list tasks = TAILQ_HEAD_INITIALIZER(tasks);
    while (wants_input(self)) {
        file_record input;
        self->last_read = options->reader ? file_reader_next(options->reader, false, &input, &self->read_error)
                                          : options->next(options->context, &input);
        if (self->last_read != READ_RECORD) {
            break;
        }
        tagging_task *task = enqueue(self, &input);
        if (!task) {
            return fail_memory(error);
        }
        TAILQ_INSERT_TAIL(&tasks, task, link);
    }
    codec_pool_submit(self->pool, &tasks);
    return true;
}

static bool deliver_in_order(file_tagging *self, failure *error) {
    task_list done = TAILQ_HEAD_INITIALIZER(done);
    codec_pool_poll(self->pool, &done);
    for (tagging_task *task; (task = task_list_pop(&done));) {
        ((queued_record *)task)->done = true;
        task_update_text_share(task, &self->text_share);
    }
    while (self->count && STAILQ_FIRST(&self->queue)->done) {
        const tagged_record *record = &STAILQ_FIRST(&self->queue)->record;
        if (record->task.outcome == TASK_FAILED) {
            return fail(error, "%s", task_reason(&record->task));
        }
        const bool unwanted_deletion = record->task.outcome == TASK_TOMBSTONE && !self->options->take_deletions;
        if (record->task.outcome == TASK_SKIPPED || unwanted_deletion) {
            self->skipped++;
        } else if (!self->options->take(self->options->context, record, error)) {
            return false;
        }
        dequeue(self);
    }
    return true;
}

/* Until a task comes back or, if there is room for it, more input. */
static bool wait_for_work(file_tagging *self, failure *error) {
    enum { OUTPUT, DONE, INPUT, WATCHED };
    const file_tagging_options *options = self->options;
    const bool reads = wants_input(self);
    if (reads ? self->last_read == READ_RECORD : self->count == 0) {
        return true;
    }
    if (options->before_wait && !options->before_wait(options->context, self->count == 0, error)) {
        return false;
    }
    struct pollfd watched[WATCHED] = {
        [OUTPUT] = {.fd = options->watch_output ? STDOUT_FILENO : -1},
        [DONE] = {.fd = self->on_done.descriptor, .events = POLLIN},
        [INPUT] = {.fd = reads ? file_reader_descriptor(options->reader) : -1, .events = POLLIN},
    };
    if (poll(watched, WATCHED, -1) < 0 && errno != EINTR) {
        return fail(error, "cannot wait for the input: %s", strerror(errno));
    }
    if (watched[OUTPUT].revents) {
        return output_closed(error);
    }
    waker_clear(&self->on_done);
    return true;
}

static bool tag_all(file_tagging *self, failure *error) {
    while (has_more_input(self) || self->count) {
        if (!read_ahead(self, error) || !deliver_in_order(self, error) || !wait_for_work(self, error)) {
            return false;
        }
    }
    if (self->last_read == READ_FAILED) {
        *error = self->read_error;
        return false;
    }
    return true;
}

bool file_tagging_run(const file_tagging_options *options, uint64_t *skipped, failure *error) {
    const ht_engine_info *engine = ht_engine_describe(options->codec.engine);
    file_tagging self = {
        .options = options,
        .settings = file_input_settings(options->codec.settings),
        .queue = STAILQ_HEAD_INITIALIZER(self.queue),
        .max_count = options->max_records ? options->max_records : MAX_RECORDS,
        .max_text_bytes =
            (size_t)TEXT_BYTES_A_PIECE * engine->batch_pieces * (engine->gpu ? GPU_BATCHES : engine->threads),
        .text_share = 1,
        .last_read = READ_RECORD,
    };
    if (!waker_open(&self.on_done, error)) {
        return false;
    }
    codec_options codec = options->codec;
    codec.settings = &self.settings;
    self.pool = codec_pool_new(&codec, &self.on_done, error);
    const bool ok = self.pool && tag_all(&self, error);

    task_list unfinished = TAILQ_HEAD_INITIALIZER(unfinished); /* They are in the queue too. */
    ht_engine_cancel(codec.engine, LANE);
    codec_pool_free(self.pool, &unfinished);
    while (self.count) {
        dequeue(&self);
    }
    waker_close(&self.on_done);
    if (skipped) {
        *skipped = self.skipped;
    }
    return ok;
}
