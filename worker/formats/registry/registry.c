#include "worker/formats/registry/registry.h"

#include <curl/curl.h>
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "worker/base/clock.h"
#include "worker/formats/registry/apicurio.h"
#include "worker/formats/registry/cache.h"
#include "worker/formats/registry/confluent.h"
#include "worker/formats/registry/subject.h"

enum { CALL_SECONDS = 10, FIRST_PAUSE_MS = 100, LONGEST_PAUSE_MS = 2000 };

struct schema_registry {
    const registry_settings *settings;
    logger *log;
    schema_source source;
    int news, stop; /* Event descriptors. */
    _Atomic uint64_t generation;
    pthread_t fetcher;
    bool started;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t wake;
    schema_cache *cache;
    bool stopping;
    registry_status health;
    failure last_error;
};

static registry_call begin_call(const schema_registry *registry) {
    return (registry_call){registry->settings, registry->settings->url, registry->stop, clock_seconds() + CALL_SECONDS};
}

static schema_lookup find_schema(void *context, const schema_key *id, const avro_tree **schema, rejection *why) {
    schema_registry *registry = context;
    const double now = clock_seconds();
    pthread_mutex_lock(&registry->lock);
    const fetched_schema *known = schema_cache_find(registry->cache, id, now);
    const schema_lookup outcome = known ? known->outcome : LOOKUP_WAITING;
    if (!known) {
        pthread_cond_signal(&registry->wake);
    } else if (outcome == LOOKUP_REJECTED) {
        *why = known->why;
    } else {
        *schema = known->tree;
    }
    pthread_mutex_unlock(&registry->lock);
    return outcome;
}

static bool await_wanted(schema_registry *registry, schema_key *id) {
    pthread_mutex_lock(&registry->lock);
    while (!registry->stopping && !schema_cache_next(registry->cache, id)) {
        pthread_cond_wait(&registry->wake, &registry->lock);
    }
    const bool wanted = !registry->stopping;
    pthread_mutex_unlock(&registry->lock);
    return wanted;
}

/* A message ends with what to do, after its last colon. The rest may name the schema, and so differ for each. */
static const char *remedy_of(const failure *error) {
    const char *colon = strrchr(error->message, ':');
    return colon ? colon : error->message;
}

static void note_health(schema_registry *registry, registry_status status, const failure *error) {
    pthread_mutex_lock(&registry->lock);
    /* An outage shows itself in many ways, but each refusal has its own remedy. */
    const bool changed =
        !registry->stopping &&
        (status != registry->health ||
         (status == REGISTRY_REFUSED && strcmp(remedy_of(error), remedy_of(&registry->last_error)) != 0));
    registry->health = status;
    registry->last_error = *error;
    pthread_mutex_unlock(&registry->lock);
    if (changed && status == REGISTRY_OK) {
        log_info(registry->log, "the registry answers again");
    } else if (changed) {
        log_at(registry->log, status == REGISTRY_REFUSED ? LOG_LEVEL_ERROR : LOG_LEVEL_WARNING,
               "%s. Records that need a schema wait for it", error->message);
    }
}

static registry_status fetch_schema(const registry_call *call, const schema_key *id, fetched_schema *schema,
                                    failure *error) {
    schema_fetch fetch;
    registry_status status;
    if (!schema_fetch_start(&fetch, call, id, error)) {
        status = registry_no_memory(error);
    } else if (id->kind == SCHEMA_KEY_ID || id->kind == SCHEMA_KEY_GUID) {
        status = confluent_fetch(&fetch, id);
    } else {
        status = apicurio_fetch(&fetch, id);
    }
    *schema = schema_fetch_finish(&fetch, status);
    return status;
}

/* A fetch that fails is forgotten after a pause. The records that still wait then ask again, so nothing is retried for
 * a partition that has gone. */
static void *fetch_wanted(void *context) {
    schema_registry *registry = context;
    int pause = FIRST_PAUSE_MS;
    for (schema_key id; await_wanted(registry, &id);) {
        const registry_call call = begin_call(registry);
        fetched_schema schema;
        failure error = {0};
        const registry_status status = fetch_schema(&call, &id, &schema, &error);
        note_health(registry, status, &error);
        if (status != REGISTRY_OK) {
            poll(&(struct pollfd){.fd = registry->stop, .events = POLLIN}, 1, pause);
        }
        pause = status == REGISTRY_OK ? FIRST_PAUSE_MS : (int)fmin(2 * pause, LONGEST_PAUSE_MS);
        pthread_mutex_lock(&registry->lock);
        schema_cache_settle(registry->cache, status == REGISTRY_OK ? &schema : NULL, clock_seconds());
        pthread_mutex_unlock(&registry->lock);
        registry->generation++;
        eventfd_write(registry->news, 1);
    }
    return NULL;
}

static bool start(schema_registry *registry, failure *error) {
    if (!registry->cache) {
        return fail_memory(error);
    }
    if (registry->news < 0 || registry->stop < 0) {
        return fail(error, "cannot make a descriptor for the registry: %s", strerror(errno));
    }
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int code = pthread_create(&registry->fetcher, NULL, fetch_wanted, registry);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (code != 0) {
        return fail(error, "cannot start the registry's thread: %s", strerror(code));
    }
    registry->started = true;
    return true;
}

schema_registry *registry_new(const registry_settings *settings, logger *log, failure *error) {
    if (!request_check_files(settings, error)) {
        return NULL;
    }
    schema_registry *registry = malloc(sizeof *registry);
    if (!registry || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        free(registry);
        fail_memory(error);
        return NULL;
    }
    *registry = (schema_registry){.settings = settings,
                                  .log = log,
                                  .source = {find_schema, registry},
                                  .news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                                  .stop = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .wake = PTHREAD_COND_INITIALIZER,
                                  .cache = schema_cache_new()};
    if (!start(registry, error)) {
        registry_free(registry);
        return NULL;
    }
    return registry;
}

void registry_free(schema_registry *registry) {
    if (!registry) {
        return;
    }
    if (registry->started) {
        pthread_mutex_lock(&registry->lock);
        registry->stopping = true;
        pthread_cond_signal(&registry->wake);
        pthread_mutex_unlock(&registry->lock);
        eventfd_write(registry->stop, 1);
        pthread_join(registry->fetcher, NULL);
    }
    close(registry->news);
    close(registry->stop);
    schema_cache_free(registry->cache);
    pthread_cond_destroy(&registry->wake);
    pthread_mutex_destroy(&registry->lock);
    free(registry);
    curl_global_cleanup();
}

const schema_source *registry_source(schema_registry *registry) {
    return registry ? &registry->source : NULL;
}

int registry_descriptor(const schema_registry *registry) {
    return registry->news;
}

uint64_t registry_take_news(schema_registry *registry) {
    eventfd_t ignored;
    eventfd_read(registry->news, &ignored);
    return registry->generation;
}

uint64_t registry_generation(schema_registry *registry) {
    return registry->generation;
}

uint64_t registry_max_unknown(const schema_registry *registry) {
    return (uint64_t)registry->settings->max_unknown;
}

registry_status registry_health(schema_registry *registry, failure *error) {
    pthread_mutex_lock(&registry->lock);
    const registry_status health = registry->health;
    if (health != REGISTRY_OK) {
        *error = registry->last_error;
    }
    pthread_mutex_unlock(&registry->lock);
    return health;
}

registry_status registry_schema_id(schema_registry *registry, const char *topic, const char *schema, bool read_only,
                                   int64_t *id, failure *error) {
    const registry_call call = begin_call(registry);
    return subject_schema_id(&call, topic, schema, read_only, id, error);
}

registry_status registry_check(schema_registry *registry, failure *error) {
    const registry_call call = begin_call(registry);
    return confluent_check(&call, error);
}
