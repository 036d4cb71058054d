#include "worker/kafka/session/schema_denial.h"

#include <inttypes.h>

/* No registry reaches it, so the record counts as not yet read with the newest schemas. */
static const uint64_t STALE_GENERATION = UINT64_MAX;

static bool is_in_long_run(const kafka_session *session, const partition *source, const input_message *record) {
    return unknown_schemas_must_wait(&source->unknown_schemas, record->value_number,
                                     registry_max_unknown(session->worker->options.registry));
}

void schema_denial_note(kafka_session *session, partition *source, input_message *record) {
    tagging_task *task = &record->task;
    if (!task->message.value.data || task->outcome == TASK_WAITING) {
        return;
    }
    if (!task->may_be_denied) {
        unknown_schemas_note_readable(&source->unknown_schemas, record->value_number);
        source->schema_denied = false;
    } else if (is_in_long_run(session, source, record)) {
        task->outcome = TASK_WAITING;
    }
}

bool schema_denial_is_ruled_out(const kafka_session *session, const partition *source, const input_message *record) {
    return record->task.may_be_denied && !is_in_long_run(session, source, record);
}

/* Retries change the order of the list. */
static const input_message *oldest_parked(const partition *source) {
    const tagging_task *oldest = TAILQ_FIRST(&source->parked), *task;
    TAILQ_FOREACH (task, &source->parked, link) {
        if (task->source->offset < oldest->source->offset) {
            oldest = task;
        }
    }
    return (const input_message *)oldest;
}

static void report(kafka_session *session, const partition *source, const input_message *first) {
    failure why;
    fail(&why,
         "from offset %" PRId64 ", the records of %s, partition %" PRId32
         " all fail alike: %s. Check this user's rights "
         "and registry.url. If the records are at fault, registry.max_unknown = 0 makes them dead letters",
         first->source.offset, source->topic, source->number, task_reason(&first->task));
    if (session->worker->options.drain) {
        session_end(session, ENDS_IN_FAILURE, PHASE_FINISHING, &why);
    } else {
        log_error(session->worker->log, "%s. The partition waits", why.message);
    }
}

bool schema_denial_tick(kafka_session *session) {
    bool any = false;
    partition *each;
    session->schema_denied = false;
    for (size_t i = 0; (each = session_partition(session, i)); i++) {
        const input_message *first = oldest_parked(each);
        /* Until every record has its answer, one of them may still turn out to be readable. */
        bool denied = first && !each->work && is_in_long_run(session, each, first);
        tagging_task *task;
        TAILQ_FOREACH (task, &each->parked, link) {
            if (task->may_be_denied) {
                task->schema_generation = STALE_GENERATION;
                any = true;
            } else {
                denied = false;
            }
        }
        if (denied && !each->schema_denied) {
            report(session, each, first);
        }
        each->schema_denied |= denied;
        session->schema_denied |= each->schema_denied;
    }
    return any;
}
