#include "worker/cli/preview.h"

#include "worker/base/output.h"
#include "worker/formats/registry/blocking.h"
#include "worker/kafka/consumer/topic_reader.h"
#include "worker/tagging/codec_pool.h"

typedef struct {
    schema_registry *registry;
    codec_pool *pool;
    thread_waker on_done;
    result_writer *rejections;
    preview_counts *counts;
} preview;

static bool print_line(ht_string line, failure *error) {
    buffer out = {0};
    buffer_append(&out, line.data, line.length);
    buffer_put(&out, '\n');
    return output_finish(&out, error);
}

static bool print_rejection(const preview *self, const tagging_task *task, failure *error) {
    rejection why;
    ht_string line;
    reject(&why, task->code, "%s", task_reason(task));
    if (!rejection_write(self->rejections, task->passthrough ? task->passthrough->id : (ht_string){0}, &why, &line)) {
        return fail_memory(error);
    }
    return print_line(line, error);
}

/* A tombstone of the input has no id to show. */
static bool print_deletion(const preview *self, const tagging_task *task, failure *error) {
    if (!task->passthrough) {
        return true;
    }
    ht_string line;
    if (!deletion_write(self->rejections, task->passthrough->id, &line)) {
        return fail_memory(error);
    }
    return print_line(line, error);
}

static void run_task(preview *self, tagging_task *task) {
    task_list tasks = TAILQ_HEAD_INITIALIZER(tasks);
    TAILQ_INSERT_TAIL(&tasks, task, link);
    codec_pool_submit(self->pool, &tasks);
    while (TAILQ_EMPTY(&tasks)) {
        waker_wait(&self->on_done, -1, -1);
        codec_pool_poll(self->pool, &tasks);
    }
}

static bool show_record(void *context, input_message *record, failure *error) {
    preview *self = context;
    tagging_task *task = &record->task;
    self->counts->read++;
    run_task(self, task);
    while (task->outcome == TASK_WAITING) {
        if (!schemas_await(self->registry, error)) {
            return false;
        }
        run_task(self, task);
    }
    switch (task->outcome) {
    case TASK_TAGGED:
        self->counts->tagged++;
        return print_line((ht_string){task->output, task->output_length}, error);
    case TASK_REJECTED:
        self->counts->rejected++;
        return print_rejection(self, task, error);
    case TASK_TOMBSTONE:
        return print_deletion(self, task, error);
    case TASK_FAILED:
        return fail(error, "%s", task_reason(task));
    default:
        return true;
    }
}

bool preview_input(const cluster *target, const record_settings *records, schema_registry *registry,
                   const tagger *running, uint64_t wanted, preview_counts *counts, failure *error) {
    const codec_options options = {.settings = records,
                                   .engine = running->engine,
                                   .linker = running->linker,
                                   .log = target->log,
                                   .registry = registry,
                                   .format = OUTPUT_JSON,
                                   .schema_id = NO_SCHEMA_ID};
    preview self = {.registry = registry, .counts = counts};
    task_list none = TAILQ_HEAD_INITIALIZER(none);
    bool ok = false;
    if (!waker_open(&self.on_done, error)) {
        return false;
    }
    self.rejections = result_writer_new(records, OUTPUT_JSON, "", NO_SCHEMA_ID, error);
    if (!self.rejections) {
        goto done;
    }
    self.pool = codec_pool_new(&options, &self.on_done, error);
    if (!self.pool) {
        goto done;
    }
    ok = topic_read(target, &(topic_read_options){.limit = wanted, .visit = show_record, .context = &self}, error);

done:
    codec_pool_free(self.pool, &none);
    result_writer_free(self.rejections);
    waker_close(&self.on_done);
    return ok;
}
