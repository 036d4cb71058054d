#include "worker/tagging/codec_pool.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "worker/base/clock.h"
#include "worker/kafka/producer/output_message.h"
#include "worker/tagging/markup_hint.h"

enum {
    MAX_HANDS = 8,
    /* A thread takes this much at a time, so that it leaves work for the others and soon looks for results again. */
    TURN_JOBS = 128,
    TURN_BYTES = 256 << 10,
};

typedef struct {
    crew *team;
    pthread_t thread;
    bool started;
    record_reader *decoder;
    result_writer *encoder;
} hand;

struct crew {
    crew_options options;
    hand hands[MAX_HANDS];
    _Atomic size_t submitted; /* Jobs that are in the engine. */

    pthread_mutex_t lock; /* Guards the rest. */
    job_list waiting, done;
    bool stopping;
    int descriptor; /* Readable while jobs are waiting, and once the crew is stopping. */
};

static void set_fault(job *record, const char *reason) {
    record->outcome = JOB_FAULT;
    record->reason = reason ? strdup(reason) : NULL;
}

static void set_rejected(job *record, const rejection *why) {
    record->code = why->code;
    record->reason = strdup(why->message);
    record->outcome = record->reason ? JOB_DEAD_LETTER : JOB_FAULT;
}

static void set_too_large(job *record) {
    rejection why;
    reject(&why, REJECT_RESULT_TOO_LARGE,
           "its result would pass the output topic's limit of %zu bytes (the topic's max.message.bytes)",
           record->result_limit);
    set_rejected(record, &why);
}

static void set_engine_error(job *record, const ht_error *error) {
    rejection why;
    if (error->status == HT_ERROR_TOO_LARGE) {
        set_too_large(record);
    } else if (reject_for_engine(&why, error)) {
        set_rejected(record, &why);
    } else {
        set_fault(record, error->message);
    }
}

/* The bytes that are left for the result's value. */
static size_t room_of(const crew *team, const job *record) {
    const size_t overhead = envelope_overhead(record, team->options.settings);
    return record->result_limit > overhead ? record->result_limit - overhead : 0;
}

/* False: the job has its outcome already. True: it is the engine's, and another thread may have it by now. */
static bool submit(hand *self, job *record, ht_record *input) {
    crew *team = self->team;
    input->context = record;
    input->entity_bytes = team->options.settings->output_format == OUTPUT_JSON ? JSON_ENTITY_BYTES : ENTITY_BYTES;
    const size_t room = room_of(team, record), merged = record->passthrough->members.length;
    input->max_result_bytes = room > merged ? room - merged : 0;
    if (!input->max_result_bytes) {
        set_too_large(record);
        return false;
    }
    for (size_t i = 0; i < input->part_count; i++) {
        record->text_bytes += input->parts[i].length + 1;
    }
    hint_at_markup(team->options.log, input);
    ht_error error;
    team->submitted++;
    if (ht_engine_submit(team->options.engine, record->mark.epoch, input, &error)) {
        return true;
    }
    team->submitted--;
    set_engine_error(record, &error);
    return false;
}

/* Returns what `submit` does. */
static bool start_job(hand *self, job *record) {
    input_record decoded;
    if (job_header(record, TRUNCATED_HEADER).data) {
        reject(&decoded.why, REJECT_CUT_SHORT, "it is a dead letter that had to be shortened: send the original again");
        set_rejected(record, &decoded.why);
        return false;
    }
    if (!record->value.data) {
        record->outcome = JOB_TOMBSTONE;
        if (!room_of(self->team, record)) {
            set_too_large(record);
        }
        return false;
    }
    schema_registry *registry = self->team->options.registry;
    record->schema_generation = registry ? registry_generation(registry) : 0;
    const record_message message = job_message(record);
    switch (record_read(self->decoder, &message, &decoded)) {
    case RECORD_READY:
        record->passthrough = decoded.passthrough;
        return submit(self, record, &decoded.record);
    case RECORD_SKIPPED:
        record->outcome = JOB_SKIPPED;
        break;
    case RECORD_REJECTED:
        set_rejected(record, &decoded.why);
        break;
    case RECORD_WAITING:
        record->outcome = JOB_PARKED;
        break;
    case RECORD_NO_MEMORY:
        set_fault(record, NULL);
    }
    return false;
}

static void finish_job(hand *self, job *record, const ht_result *result) {
    ht_string bytes;
    if (result->error.status != HT_OK) {
        set_engine_error(record, &result->error);
    } else if (!result_write(self->encoder, record->passthrough, result, &record->source, &bytes)) {
        set_fault(record, NULL);
    } else if (bytes.length > room_of(self->team, record)) {
        set_too_large(record);
    } else if ((record->result = malloc(bytes.length + 1))) {
        memcpy(record->result, bytes.data, bytes.length);
        record->result_length = bytes.length;
        record->outcome = JOB_RESULT;
        metrics_count_entities(self->team->options.metrics, result);
    } else {
        record->outcome = JOB_FAULT;
    }
}

static void hand_back(crew *team, job_list *jobs, metric stage, double started) {
    metrics_add(team->options.metrics, stage, (uint64_t)((clock_seconds() - started) * 1e9));
    if (!TAILQ_EMPTY(jobs)) {
        pthread_mutex_lock(&team->lock);
        TAILQ_CONCAT(&team->done, jobs, link);
        pthread_mutex_unlock(&team->lock);
        waker_ring(team->options.bell);
    }
}

/* False once the crew is stopping. */
static bool take_turn(crew *team, job_list *turn) {
    pthread_mutex_lock(&team->lock);
    job *record;
    for (size_t count = 0, bytes = 0; count < TURN_JOBS && bytes < TURN_BYTES && (record = jobs_pop(&team->waiting));
         count++) {
        bytes += record->value.length;
        TAILQ_INSERT_TAIL(turn, record, link);
    }
    const bool stopping = team->stopping;
    if (!stopping && !TAILQ_EMPTY(turn) && TAILQ_EMPTY(&team->waiting)) {
        eventfd_read(team->descriptor, &(eventfd_t){0});
    }
    pthread_mutex_unlock(&team->lock);
    return !stopping;
}

static bool decode_some(hand *self) {
    job_list turn = TAILQ_HEAD_INITIALIZER(turn), done = TAILQ_HEAD_INITIALIZER(done);
    const double started = clock_seconds();
    const bool running = take_turn(self->team, &turn);
    for (job *record; (record = jobs_pop(&turn));) {
        if (!start_job(self, record)) {
            TAILQ_INSERT_TAIL(&done, record, link);
        }
    }
    hand_back(self->team, &done, COUNT_DECODE_NANOSECONDS, started);
    return running;
}

static void encode_some(hand *self) {
    job_list done = TAILQ_HEAD_INITIALIZER(done);
    ht_result *results[TURN_JOBS];
    const double started = clock_seconds();
    const size_t count = ht_engine_poll(self->team->options.engine, results, TURN_JOBS);
    self->team->submitted -= count;
    for (size_t i = 0; i < count; i++) {
        job *record = results[i]->context;
        finish_job(self, record, results[i]);
        ht_result_free(results[i]);
        TAILQ_INSERT_TAIL(&done, record, link);
    }
    hand_back(self->team, &done, COUNT_ENCODE_NANOSECONDS, started);
}

static void *work(void *argument) {
    hand *self = argument;
    struct pollfd watched[] = {{.fd = ht_engine_descriptor(self->team->options.engine), .events = POLLIN},
                               {.fd = self->team->descriptor, .events = POLLIN}};
    pthread_setname_np(pthread_self(), "codec");
    for (bool running = true; running;) {
        if (poll(watched, 2, -1) > 0) {
            running = !watched[1].revents || decode_some(self);
            if (watched[0].revents) {
                encode_some(self);
            }
        }
    }
    return NULL;
}

/* Decoding and encoding take microseconds a sentence: one thread keeps up with many cores, but not with a GPU. */
static int hands_for(const ht_engine_info *engine) {
    const int wanted = 1 + engine->threads / (engine->gpu ? 2 : 8);
    return wanted < MAX_HANDS ? wanted : MAX_HANDS;
}

static bool start_hand(crew *team, hand *self, failure *error) {
    const crew_options *options = &team->options;
    self->team = team;
    self->decoder = record_reader_new(options->settings, registry_source(options->registry), error);
    self->encoder = self->decoder
                        ? result_writer_new(options->settings, options->settings->output_format,
                                            ht_engine_describe(options->engine)->model, options->schema_id, error)
                        : NULL;
    self->started =
        self->encoder && (!pthread_create(&self->thread, NULL, work, self) || fail(error, "cannot start a thread"));
    return self->started;
}

crew *crew_new(const crew_options *options, failure *error) {
    crew *team = calloc(1, sizeof *team);
    if (!team) {
        fail_memory(error);
        return NULL;
    }
    team->options = *options;
    TAILQ_INIT(&team->waiting);
    TAILQ_INIT(&team->done);
    pthread_mutex_init(&team->lock, NULL);
    team->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    bool ok = team->descriptor >= 0 || fail(error, "cannot open a descriptor");
    for (int i = 0; ok && i < hands_for(ht_engine_describe(options->engine)); i++) {
        ok = start_hand(team, &team->hands[i], error);
    }
    if (!ok) {
        crew_free(team);
        return NULL;
    }
    return team;
}

static void reclaim_from_engine(crew *team) {
    struct pollfd watched = {.fd = ht_engine_descriptor(team->options.engine), .events = POLLIN};
    while (team->submitted) {
        ht_result *result;
        if (ht_engine_poll(team->options.engine, &result, 1)) {
            job_free(result->context);
            ht_result_free(result);
            team->submitted--;
        } else {
            poll(&watched, 1, -1);
        }
    }
}

void crew_free(crew *team) {
    if (!team) {
        return;
    }
    pthread_mutex_lock(&team->lock);
    team->stopping = true;
    jobs_free(&team->waiting);
    eventfd_write(team->descriptor, 1);
    pthread_mutex_unlock(&team->lock);
    for (hand *self = team->hands; self < team->hands + MAX_HANDS; self++) {
        if (self->started) {
            pthread_join(self->thread, NULL);
        }
        record_reader_free(self->decoder);
        result_writer_free(self->encoder);
    }
    reclaim_from_engine(team);
    jobs_free(&team->done);
    if (team->descriptor >= 0) {
        close(team->descriptor);
    }
    pthread_mutex_destroy(&team->lock);
    free(team);
}

void crew_give(crew *team, job_list *jobs) {
    if (TAILQ_EMPTY(jobs)) {
        return;
    }
    pthread_mutex_lock(&team->lock);
    if (TAILQ_EMPTY(&team->waiting)) {
        eventfd_write(team->descriptor, 1);
    }
    TAILQ_CONCAT(&team->waiting, jobs, link);
    pthread_mutex_unlock(&team->lock);
}

void crew_take(crew *team, job_list *jobs) {
    pthread_mutex_lock(&team->lock);
    TAILQ_CONCAT(jobs, &team->done, link);
    pthread_mutex_unlock(&team->lock);
}
