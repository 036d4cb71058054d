#include "worker/linking/linking.h"

#include <pthread.h>
#include <stdlib.h>

#include "worker/display/prose.h"
#include "worker/linking/file_monitor.h"
#include "worker/linking/type_check.h"

/* What a reload replaces. */
typedef struct {
    ht_dictionary *watch_list;
    ht_linker *linker;
} version;

struct record_linker {
    const record_settings *settings;
    const ht_model *model;
    logger *log;
    ht_dictionary *dictionary;
    file_monitor *monitor;

    pthread_mutex_t reload_lock; /* Held through a reload, and for the fields of this group. */
    metrics *metrics;            /* May be NULL. */
    uint64_t reloads, failed_reloads;
    bool stale, checks_types;

    pthread_rwlock_t lock; /* For `current`. A writer goes first, or busy readers would keep it out. */
    version current;
};

static bool open_files(const char *key, const string_list *files, uint64_t flags, ht_dictionary **out, failure *error) {
    if (files->count == 0) {
        return true;
    }
    const ht_dictionary_options options = {.size = sizeof options, .flags = flags};
    ht_error cause;
    *out = ht_dictionary_open((const char *const *)files->items, files->count, &options, &cause);
    if (!*out) {
        fail_engine(error, &cause);
        return fail_within(error, "%s", key);
    }
    return true;
}

static void version_free(version *old) {
    ht_linker_free(old->linker);
    ht_dictionary_free(old->watch_list);
}

static bool version_read(const record_linker *self, version *out, failure *error) {
    *out = (version){0};
    const uint64_t flags = HT_DICTIONARY_COPY | HT_DICTIONARY_EXACT;
    if (!open_files("link.watch", &self->settings->watch, flags, &out->watch_list, error)) {
        return false;
    }
    const ht_linker_options options = {
        .size = sizeof options, .dictionary = self->dictionary, .watch = out->watch_list, .model = self->model};
    ht_error cause;
    out->linker = ht_linker_new(&options, &cause);
    if (!out->linker) {
        ht_dictionary_free(out->watch_list);
        out->watch_list = NULL;
        return fail_engine(error, &cause);
    }
    return true;
}

static void update_metrics(const record_linker *self) {
    if (!self->metrics || !self->current.watch_list) {
        return;
    }
    metrics_set(self->metrics, GAUGE_WATCHED_NAMES, ht_dictionary_describe(self->current.watch_list)->names);
    metrics_set(self->metrics, GAUGE_WATCH_LIST_STALE, self->stale);
    metrics_set(self->metrics, COUNT_WATCH_RELOADS, self->reloads);
    metrics_set(self->metrics, COUNT_FAILED_WATCH_RELOADS, self->failed_reloads);
    metrics_set(self->metrics, GAUGE_WATCH_FILES, self->settings->watch.count);
}

static void take_version(record_linker *self, version next) {
    pthread_rwlock_wrlock(&self->lock);
    version old = self->current;
    self->current = next;
    pthread_rwlock_unlock(&self->lock);
    version_free(&old);
    if (self->checks_types) {
        check_watch_list_types(next.watch_list, self->model, self->log);
    }
    const size_t entries = ht_dictionary_describe(next.watch_list)->entries;
    log_info(self->log, "read the watch list again: %s entr%s", prose_number((double)entries).text,
             entries == 1 ? "y" : "ies");
}

void linker_reload(void *context) {
    record_linker *self = context;
    if (!self || self->settings->watch.count == 0) {
        return;
    }
    pthread_mutex_lock(&self->reload_lock);
    version next;
    failure error;
    self->stale = !version_read(self, &next, &error);
    if (self->stale) {
        self->failed_reloads++;
        log_error(self->log, "%s. The watch list stays as it was", error.message);
    } else {
        self->reloads++;
        take_version(self, next);
    }
    update_metrics(self);
    pthread_mutex_unlock(&self->reload_lock);
}

void linker_check_types(record_linker *linker) {
    pthread_mutex_lock(&linker->reload_lock);
    linker->checks_types = true;
    if (linker->dictionary) {
        check_dictionary_types(linker->dictionary, linker->model, linker->log);
    }
    if (linker->current.watch_list) {
        check_watch_list_types(linker->current.watch_list, linker->model, linker->log);
    }
    pthread_mutex_unlock(&linker->reload_lock);
}

void linker_report_to(record_linker *linker, metrics *all) {
    pthread_mutex_lock(&linker->reload_lock);
    linker->metrics = all;
    update_metrics(linker);
    pthread_mutex_unlock(&linker->reload_lock);
}

static bool load(record_linker *self, failure *error) {
    if (!open_files("link.dictionaries", &self->settings->dictionaries, 0, &self->dictionary, error)) {
        return false;
    }
    if (self->settings->watch.count == 0) {
        return version_read(self, &self->current, error);
    }
    /* The files are looked at before they are read, so that no change is missed. */
    self->monitor = file_monitor_new(&self->settings->watch, linker_reload, self);
    if (!self->monitor) {
        return fail_memory(error);
    }
    if (!version_read(self, &self->current, error)) {
        return false;
    }
    return file_monitor_start(self->monitor, error);
}

bool linker_start(record_linker **out, const record_settings *settings, const ht_model *model, logger *log,
                  failure *error) {
    *out = NULL;
    if (!settings->concepts) {
        return true;
    }
    record_linker *self = malloc(sizeof *self);
    if (!self) {
        return fail_memory(error);
    }
    *self = (record_linker){.settings = settings,
                            .model = model,
                            .log = log,
                            .reload_lock = PTHREAD_MUTEX_INITIALIZER,
                            .lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP};
    if (!load(self, error)) {
        linker_stop(self);
        return false;
    }
    *out = self;
    return true;
}

void linker_stop(record_linker *linker) {
    if (linker) {
        file_monitor_free(linker->monitor);
        version_free(&linker->current);
        ht_dictionary_free(linker->dictionary);
        free(linker);
    }
}

const ht_linker *linker_acquire(record_linker *linker) {
    pthread_rwlock_rdlock(&linker->lock);
    return linker->current.linker;
}

void linker_release(record_linker *linker) {
    pthread_rwlock_unlock(&linker->lock);
}

bool linker_link(record_linker *linker, ht_result *result, ht_error *error) {
    const bool linked = ht_link(linker_acquire(linker), result, error);
    linker_release(linker);
    return linked;
}

bool linker_has_id(record_linker *linker, const char *id) {
    if (linker->dictionary && ht_dictionary_has_id(linker->dictionary, id)) {
        return true;
    }
    linker_acquire(linker);
    const bool watched = linker->current.watch_list && ht_dictionary_has_id(linker->current.watch_list, id);
    linker_release(linker);
    return watched;
}

const ht_concept *linked_concept_of(const ht_result *result, size_t entity) {
    return ht_result_concept(result, ht_result_entity_concept(result, entity));
}

bool linked_result_is_watched(const ht_result *result) {
    for (size_t i = 0; ht_result_concept(result, i); i++) {
        if (ht_result_concept(result, i)->watched) {
            return true;
        }
    }
    return false;
}
