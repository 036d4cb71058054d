/* The metrics in Prometheus' text format. Dashboards depend on the names, so they never change. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "worker/base/engine_names.h"
#include "worker/metrics/metrics.h"
#include "worker/metrics/state.h"

typedef struct {
    buffer *out;
    const char *name; /* Of the family that is being written. */
} page;

static void family(page *to, const char *name, const char *type, const char *help) {
    to->name = name;
    buffer_printf(to->out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void label(buffer *out, char separator, const char *name, const char *value) {
    buffer_printf(out, "%c%s=\"", separator, name);
    for (; *value; value++) {
        if (strchr("\\\"\n", *value)) {
            buffer_put(out, '\\');
        }
        buffer_put(out, *value == '\n' ? 'n' : *value);
    }
    buffer_put(out, '"');
}

static void sample(const page *to, const char *label_name, const char *label_value, double value) {
    buffer_print(to->out, to->name);
    label(to->out, '{', label_name, label_value);
    buffer_printf(to->out, "} %.15g\n", value);
}

static void single(page *to, const char *name, const char *type, const char *help, double value) {
    family(to, name, type, help);
    buffer_printf(to->out, "%s %.15g\n", name, value);
}

static void write_histogram(page *to, const char *name, const char *help, histogram *latencies) {
    family(to, name, "histogram", help);
    uint64_t total = 0;
    for (int i = 0; i < LATENCY_BOUNDS; i++) {
        total += latencies->counts[i];
        buffer_printf(to->out, "%s_bucket{le=\"%g\"} %" PRIu64 "\n", name, latency_bounds[i], total);
    }
    total += latencies->counts[LATENCY_BOUNDS];
    buffer_printf(to->out, "%s_bucket{le=\"+Inf\"} %" PRIu64 "\n", name, total);
    buffer_printf(to->out, "%s_sum %.15g\n%s_count %" PRIu64 "\n", name, latencies->sum, name, total);
}

static void write_records(page *to, metrics *self) {
    single(to, "headtail_records_read_total", "counter", "Records read.", self->values[COUNT_READ]);
    family(to, "headtail_records_total", "counter", "Records whose outcome has been delivered.");
    sample(to, "outcome", "result", self->values[COUNT_RESULTS]);
    sample(to, "outcome", "dead_letter", self->values[COUNT_DEAD_LETTERS]);
    sample(to, "outcome", "skipped", self->values[COUNT_SKIPPED]);
    sample(to, "outcome", "tombstone", self->values[COUNT_TOMBSTONES]);
    family(to, "headtail_dead_letters_total", "counter", "Dead letters delivered.");
    for (int code = 0; code < REJECT_COUNT; code++) {
        sample(to, "code", reject_name(code), self->dead_letters[code]);
    }
    single(to, "headtail_records_expired_total", "counter",
           "Records that were deleted from the input before they were read.", self->values[COUNT_EXPIRED]);
    single(to, "headtail_unmatched_tombstones_total", "counter",
           "Tombstones whose key may not be that of their result.", self->values[COUNT_UNMATCHED_TOMBSTONES]);
    single(to, "headtail_memory_budget_bytes", "gauge", "The memory for records in flight and fetched ahead.",
           self->values[GAUGE_MEMORY_BUDGET]);
    single(to, "headtail_records_in_flight", "gauge", "Records read and not yet delivered.",
           self->values[GAUGE_IN_FLIGHT]);
    write_histogram(to, "headtail_processing_latency_seconds", "From reading a record to delivering its outcome.",
                    &self->processing);
    write_histogram(to, "headtail_end_to_end_latency_seconds", "From a record's timestamp to delivering its outcome.",
                    &self->end_to_end);
}

static void path_sample(const page *to, const path_misses *misses, const char *reason, uint64_t count) {
    buffer_print(to->out, to->name);
    label(to->out, '{', "key", misses->key);
    label(to->out, ',', "path", misses->path);
    label(to->out, ',', "reason", reason);
    buffer_printf(to->out, "} %" PRIu64 "\n", count);
}

static void write_paths(page *to, metrics *self) {
    family(to, "headtail_path_misses_total", "counter", "Records that lack a configured path, or have another shape.");
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < self->paths.count; i++) {
        const path_misses *misses = &self->paths.items[i];
        path_sample(to, misses, "absent", misses->absent);
        path_sample(to, misses, "other_shape", misses->other_shape);
    }
    pthread_mutex_unlock(&self->lock);
}

static void write_group(page *to, metrics *self) {
    single(to, "headtail_assigned_partitions", "gauge", "Partitions that this worker owns.",
           self->values[GAUGE_PARTITIONS]);
    single(to, "headtail_paused_partitions", "gauge", "Partitions that wait for their turn to be fetched.",
           self->values[GAUGE_PAUSED_PARTITIONS]);
    single(to, "headtail_blocked_partitions", "gauge", "Partitions that stop at a batch that cannot be read.",
           self->values[GAUGE_BLOCKED_PARTITIONS]);
    single(to, "headtail_partition_rewinds_total", "counter",
           "Partitions that went back because their log was replaced or truncated.", self->values[COUNT_REWINDS]);
    family(to, "headtail_partition_lag", "gauge", "Records of the partition that are not yet delivered.");
    pthread_mutex_lock(&self->lock);
    for (const partition_lag *lag = self->lags; lag != self->lags + self->lag_count; lag++) {
        buffer_print(to->out, to->name);
        label(to->out, '{', "topic", lag->topic);
        buffer_printf(to->out, ",partition=\"%" PRId32 "\"} %" PRId64 "\n", lag->partition, lag->records);
    }
    pthread_mutex_unlock(&self->lock);
    family(to, "headtail_commits_total", "counter", "Commits of offsets, or of transactions.");
    sample(to, "outcome", "ok", self->values[COUNT_COMMITS]);
    sample(to, "outcome", "failed", self->values[COUNT_FAILED_COMMITS]);
    family(to, "headtail_rebalances_total", "counter", "Changes to this worker's partitions.");
    sample(to, "kind", "assigned", self->values[COUNT_ASSIGNED]);
    sample(to, "kind", "revoked", self->values[COUNT_REVOKED]);
    sample(to, "kind", "lost", self->values[COUNT_LOST]);
    single(to, "headtail_restarts_total", "counter", "Times that the worker went back to the committed offsets.",
           self->values[COUNT_RESTARTS]);
}

static void write_engine(page *to, metrics *self, ht_engine *engine) {
    const ht_engine_info *info = ht_engine_describe(engine);
    ht_engine_metrics stats = {.size = sizeof stats};
    ht_engine_read_metrics(engine, &stats);
    family(to, "headtail_build_info", "gauge", "What is running.");
    buffer_print(to->out, to->name);
    label(to->out, '{', "version", ht_version());
    label(to->out, ',', "model", info->model);
    label(to->out, ',', "device", info->device);
    label(to->out, ',', "precision", precision_name(info->precision));
    label(to->out, ',', "delivery", self->delivery);
    buffer_print(to->out, "} 1\n");

    family(to, "headtail_entities_total", "counter", "Entities found.");
    for (size_t i = 0; i < self->model->type_count; i++) {
        sample(to, "type", self->model->types[i], self->entities[i]);
    }
    family(to, "headtail_linked_entities_total", "counter", "Entities that were given an id.");
    for (size_t i = 0; i < self->model->type_count; i++) {
        sample(to, "type", self->model->types[i], self->linked_entities[i]);
    }
    single(to, "headtail_sentences_total", "counter", "Sentences tagged.", stats.sentences);
    single(to, "headtail_pieces_total", "counter", "Word pieces that the model has run.", stats.pieces);
    single(to, "headtail_batches_total", "counter", "Batches run.", stats.batches);
    single(to, "headtail_nan_batches_total", "counter", "Batches that gave a NaN or an infinity, and were run again.",
           stats.nan_batches);
    family(to, "headtail_cache_lookups_total", "counter", "Sentences looked up in the cache.");
    sample(to, "outcome", "hit", stats.cache_hits);
    sample(to, "outcome", "miss", stats.cache_misses);
    single(to, "headtail_cache_bytes", "gauge", "The memory that the cache of sentences holds.", stats.cache_bytes);
    single(to, "headtail_batch_capacity_pieces", "gauge", "The pieces in a full batch.", info->batch_pieces);
    pthread_mutex_lock(&self->lock);
    single(to, "headtail_batch_fill_ratio", "gauge", "How full the latest batches were.", self->batch_fill);
    pthread_mutex_unlock(&self->lock);

    family(to, "headtail_stage_seconds_total", "counter", "Time in each stage, summed over threads.");
    sample(to, "stage", "decode", (double)self->values[COUNT_DECODE_NANOSECONDS] * 1e-9);
    sample(to, "stage", "prepare", stats.prepare_seconds);
    sample(to, "stage", "model", stats.model_seconds);
    sample(to, "stage", "nest", stats.nest_seconds);
    sample(to, "stage", "encode", (double)self->values[COUNT_ENCODE_NANOSECONDS] * 1e-9);
}

static void write_watch_list(page *to, metrics *self) {
    single(to, "headtail_watch_list_names", "gauge", "Names on the watch list in use.",
           self->values[GAUGE_WATCHED_NAMES]);
    single(to, "headtail_watch_list_stale", "gauge", "Whether the last reload failed, so that an older list is in use.",
           self->values[GAUGE_WATCH_LIST_STALE]);
    family(to, "headtail_watch_list_reloads_total", "counter", "Times that the watch list was read again.");
    sample(to, "outcome", "ok", self->values[COUNT_WATCH_RELOADS]);
    sample(to, "outcome", "failed", self->values[COUNT_FAILED_WATCH_RELOADS]);
}

static void write_health(page *to, metrics *self) {
    single(to, "headtail_ready", "gauge", "Whether /readyz passes.", self->values[GAUGE_READY]);
    single(to, "headtail_healthy", "gauge", "Whether /healthz passes.", !metrics_health_problem(self));
    family(to, "headtail_dependency_up", "gauge", "Whether it answered when it was last needed.");
    sample(to, "dependency", "brokers", self->values[GAUGE_BROKERS_UP]);
    if (self->has_registry) {
        sample(to, "dependency", "registry", self->values[GAUGE_REGISTRY_UP]);
    }
}

static double resident_bytes(void) {
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    const char *second = file && fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    if (file) {
        fclose(file);
    }
    return second ? strtod(second, NULL) * (double)sysconf(_SC_PAGESIZE) : 0;
}

static void write_process(page *to, const metrics *self) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    single(to, "process_cpu_seconds_total", "counter", "User and system CPU time.",
           (double)used.tv_sec + (double)used.tv_nsec * 1e-9);
    single(to, "process_resident_memory_bytes", "gauge", "Resident memory.", resident_bytes());
    single(to, "process_start_time_seconds", "gauge", "When the process started, since 1970.", self->start_time);
}

void metrics_render(metrics *self, buffer *out) {
    page to = {.out = out};
    ht_engine *engine = self->engine;
    write_records(&to, self);
    write_paths(&to, self);
    write_group(&to, self);
    if (engine) {
        write_engine(&to, self, engine);
    }
    if (self->values[GAUGE_WATCH_FILES] > 0) {
        write_watch_list(&to, self);
    }
    write_health(&to, self);
    write_process(&to, self);
}
