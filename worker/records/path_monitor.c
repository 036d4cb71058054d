#include "worker/records/path_monitor.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "worker/base/clock.h"
#include "worker/records/fields.h"

/* A path is reported after this many records without it, or after a few that took this long to come. */
enum { MANY_RECORDS = 1000, FEW_RECORDS = 10, SLOW_SECONDS = 60 };
enum { FIELD_LIST_BYTES = 260 };

typedef struct {
    atomic_bool settled; /* A record has had it, or it has been reported as absent. */
    atomic_bool shape_reported;
    uint64_t misses;
    double first_miss_at;
    nearest_field nearest;
    buffer fields; /* Of the first record that lacked it. */
} path_history;

struct path_monitor {
    logger *log;
    record_selection selection;
    pthread_mutex_t lock; /* For all of a history but its flags. */
    path_history *histories;
};

static void monitor_free(path_monitor *monitor) {
    for (size_t i = 0; monitor->histories && i < monitor->selection.all.count; i++) {
        buffer_free(&monitor->histories[i].fields);
    }
    selection_free(&monitor->selection);
    pthread_mutex_destroy(&monitor->lock);
    free(monitor->histories);
    free(monitor);
}

path_monitor *path_monitor_new(const record_settings *settings, logger *log, failure *error) {
    path_monitor *monitor = malloc(sizeof *monitor);
    if (!monitor) {
        fail_memory(error);
        return NULL;
    }
    *monitor = (path_monitor){.log = log, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!selection_parse(&monitor->selection, settings, error)) {
        monitor_free(monitor);
        return NULL;
    }
    monitor->histories = calloc(monitor->selection.all.count, sizeof *monitor->histories);
    if (!monitor->histories) {
        fail_memory(error);
        monitor_free(monitor);
        return NULL;
    }
    return monitor;
}

static void report_absent(path_monitor *monitor, size_t index) {
    const selected_path *entry = &monitor->selection.all.items[index];
    path_history *history = &monitor->histories[index];
    if (!history->misses || atomic_exchange(&history->settled, true)) {
        return;
    }
    buffer hint = {0};
    if (history->nearest.is_similar) {
        buffer_printf(&hint, "; the nearest that exists is \"%s\"", history->nearest.path);
    } else if (*history->nearest.path) {
        buffer_printf(&hint, "; the first has the fields %s", buffer_text(&history->fields));
    }
    log_warning(monitor->log,
                "%s: the path \"%s\" has matched no record, of %" PRIu64 " so far%s. If it is only rare, list it in "
                "input.optional",
                entry->key, entry->path->text.data, history->misses, buffer_text(&hint));
    buffer_free(&hint);
}

/* Where the walk was when it came to `step`. */
static void describe_place(buffer *out, const record_path *path, const path_step *step) {
    if (step == path->steps) {
        buffer_print(out, "the top of the record");
        return;
    }
    const path_step *last = step - 1;
    while (last->kind == STEP_EACH) {
        last--;
    }
    const int length = (int)(last->spelling.data + last->spelling.length - path->text.data);
    buffer_printf(out, "\"%.*s\"", length, path->text.data);
}

static void report_shape(path_monitor *monitor, size_t index, const walk_findings *found) {
    const selected_path *entry = &monitor->selection.all.items[index];
    const char *path = found->misfit_path->text.data;
    if (atomic_exchange(&monitor->histories[index].shape_reported, true)) {
        return;
    }
    buffer place = {0};
    describe_place(&place, found->misfit_path, found->misfit_step);
    log_warning(monitor->log,
                "%s: the path \"%s\" met %s at %s, where it needs a value with the field \"%.*s\", and left it "
                "out%s",
                entry->key, path, found->misfit->kind == VALUE_ELEMENT ? "text" : value_kind_name(found->misfit),
                buffer_text(&place), (int)found->misfit_step->name.length, found->misfit_step->name.data,
                strcmp(entry->key, "input.text") == 0 ? ". To read both shapes, list both paths" : "");
    buffer_free(&place);
}

void path_monitor_note(path_monitor *monitor, size_t index, const walk_findings *found, const value_node *root) {
    const selected_path *entry = &monitor->selection.all.items[index];
    path_history *history = &monitor->histories[index];
    if (found->misfit) {
        report_shape(monitor, index, found);
    }
    if (entry->is_optional || atomic_load(&history->settled)) {
        return;
    }
    if (found->reached || found->misfit) {
        atomic_store(&history->settled, true);
        return;
    }
    pthread_mutex_lock(&monitor->lock);
    if (!history->misses++) {
        history->first_miss_at = clock_seconds();
        list_fields(&history->fields, root, FIELD_LIST_BYTES);
    }
    if (history->misses <= FEW_RECORDS) {
        find_nearest_field(&history->nearest, entry, monitor->selection.all, root);
    }
    const bool slow = history->misses >= FEW_RECORDS && clock_seconds() - history->first_miss_at >= SLOW_SECONDS;
    if (history->nearest.is_misspelling || history->misses >= MANY_RECORDS || slow) {
        report_absent(monitor, index);
    }
    pthread_mutex_unlock(&monitor->lock);
}

void path_monitor_finish(path_monitor *monitor) {
    if (!monitor) {
        return;
    }
    for (size_t i = 0; i < monitor->selection.all.count; i++) {
        report_absent(monitor, i);
    }
    monitor_free(monitor);
}
