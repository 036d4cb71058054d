#include "worker/tagging/task.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What a record costs the model even if it has almost no text. */
enum { LEAST_TEXT_BYTES = 32 };

static const double NEWEST_SHARE_WEIGHT = 0.125;

void task_destroy(tagging_task *task) {
    passthrough_free(task->passthrough);
    ht_result_free(task->result);
    free(task->output);
    free(task->reason);
}

void task_reject(tagging_task *task, const rejection *why) {
    free(task->reason);
    task->code = why->code;
    task->may_be_denied = why->may_be_denied;
    task->reason = strdup(why->message);
    task->outcome = task->reason ? TASK_REJECTED : TASK_FAILED;
}

void task_fail(tagging_task *task, const char *reason) {
    free(task->reason);
    task->reason = reason ? strdup(reason) : NULL;
    task->outcome = TASK_FAILED;
}

const char *task_reason(const tagging_task *task) {
    return task->reason ? task->reason : "out of memory";
}

tagging_task *task_list_pop(task_list *tasks) {
    tagging_task *first = TAILQ_FIRST(tasks);
    if (first) {
        TAILQ_REMOVE(tasks, first, link);
    }
    return first;
}

size_t task_estimate_text(const tagging_task *task, double text_share) {
    return LEAST_TEXT_BYTES + (size_t)((double)task->message.value.length * text_share);
}

void task_update_text_share(const tagging_task *task, double *text_share) {
    if (task->outcome == TASK_TAGGED && task->message.value.length) {
        const double share = fmin(1, (double)task->text_bytes / (double)task->message.value.length);
        *text_share += (share - *text_share) * NEWEST_SHARE_WEIGHT;
    }
}
