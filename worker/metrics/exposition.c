/* The metrics in Prometheus' text format. Dashboards depend on the names, so they never change. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "worker/base/engine_names.h"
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

static void write_histogram(page *to, const char *name, const char *help, histogram *spread) {
    family(to, name, "histogram", help);
    uint64_t total = 0;
    for (int i = 0; i < LATENCY_BOUNDS; i++) {
        total += spread->counts[i];
        buffer_printf(to->out, "%s_bucket{le=\"%g\"} %" PRIu64 "\n", name, latency_bounds[i], total);
    }
    total += spread->counts[LATENCY_BOUNDS];
    buffer_printf(to->out, "%s_bucket{le=\"+Inf\"} %" PRIu64 "\n", name, total);
    buffer_printf(to->out, "%s_sum %.15g\n%s_count %" PRIu64 "\n", name, spread->sum, name, total);
}

static void write_records(page *to, metrics *all) {
    single(to, "headtail_records_read_total", "counter", "Records read.", all->values[COUNT_READ]);
    family(to, "headtail_records_total", "counter", "Records whose outcome has been delivered.");
    sample(to, "outcome", "result", all->values[COUNT_RESULTS]);
    sample(to, "outcome", "dead_letter", all->values[COUNT_DEAD_LETTERS]);
    sample(to, "outcome", "skipped", all->values[COUNT_SKIPPED]);
    sample(to, "outcome", "tombstone", all->values[COUNT_TOMBSTONES]);
    family(to, "headtail_dead_letters_total", "counter", "Dead letters delivered.");
    for (int code = 0; code < REJECT_COUNT; code++) {
        sample(to, "code", reject_name(code), all->dead_letters[code]);
    }
    single(to, "headtail_records_in_flight", "gauge", "Records read and not yet delivered.",
           all->values[GAUGE_IN_FLIGHT]);
    write_histogram(to, "headtail_processing_latency_seconds", "From reading a record to delivering its outcome.",
                    &all->processing);
    write_histogram(to, "headtail_end_to_end_latency_seconds", "From a record's timestamp to delivering its outcome.",
                    &all->end_to_end);
}

static void write_group(page *to, metrics *all) {
    single(to, "headtail_assigned_partitions", "gauge", "Partitions that this worker owns.",
           all->values[GAUGE_PARTITIONS]);
    family(to, "headtail_partition_lag", "gauge", "Records of the partition that are not yet delivered.");
    pthread_mutex_lock(&all->lock);
    for (const partition_lag *lag = all->lags; lag != all->lags + all->lag_count; lag++) {
        buffer_print(to->out, to->name);
        label(to->out, '{', "topic", lag->topic);
        buffer_printf(to->out, ",partition=\"%" PRId32 "\"} %" PRId64 "\n", lag->partition, lag->records);
    }
    pthread_mutex_unlock(&all->lock);
    family(to, "headtail_commits_total", "counter", "Commits of offsets, or of transactions.");
    sample(to, "outcome", "ok", all->values[COUNT_COMMITS]);
    sample(to, "outcome", "failed", all->values[COUNT_FAILED_COMMITS]);
    family(to, "headtail_rebalances_total", "counter", "Changes to this worker's partitions.");
    sample(to, "kind", "assigned", all->values[COUNT_ASSIGNED]);
    sample(to, "kind", "revoked", all->values[COUNT_REVOKED]);
    sample(to, "kind", "lost", all->values[COUNT_LOST]);
    single(to, "headtail_restarts_total", "counter", "Times that the worker went back to the committed offsets.",
           all->values[COUNT_RESTARTS]);
}

static void write_engine(page *to, metrics *all, ht_engine *engine) {
    const ht_engine_info *info = ht_engine_describe(engine);
    const ht_engine_stats stats = ht_engine_measure(engine);
    family(to, "headtail_build_info", "gauge", "What is running.");
    buffer_print(to->out, to->name);
    label(to->out, '{', "version", ht_version());
    label(to->out, ',', "model", info->model);
    label(to->out, ',', "device", info->device);
    label(to->out, ',', "precision", precision_name(info->precision));
    label(to->out, ',', "delivery", all->delivery);
    buffer_print(to->out, "} 1\n");

    family(to, "headtail_entities_total", "counter", "Entities found.");
    for (size_t i = 0; i < all->model->type_count; i++) {
        sample(to, "type", all->model->types[i], all->entities[i]);
    }
    single(to, "headtail_sentences_total", "counter", "Sentences tagged.", stats.sentences);
    single(to, "headtail_pieces_total", "counter", "Word pieces tagged.", stats.pieces);
    single(to, "headtail_batches_total", "counter", "Batches run.", stats.batches);
    single(to, "headtail_batch_capacity_pieces", "gauge", "The pieces in a full batch.", info->batch_pieces);
    pthread_mutex_lock(&all->lock);
    single(to, "headtail_batch_fill_ratio", "gauge", "How full the latest batches were.", all->batch_fill);
    pthread_mutex_unlock(&all->lock);

    family(to, "headtail_stage_seconds_total", "counter", "Time in each stage, summed over threads.");
    sample(to, "stage", "decode", (double)all->values[COUNT_DECODE_NANOSECONDS] * 1e-9);
    sample(to, "stage", "prepare", stats.prepare_seconds);
    sample(to, "stage", "model", stats.model_seconds);
    sample(to, "stage", "nest", stats.nest_seconds);
    sample(to, "stage", "encode", (double)all->values[COUNT_ENCODE_NANOSECONDS] * 1e-9);
}

static void write_health(page *to, metrics *all) {
    single(to, "headtail_ready", "gauge", "Whether /readyz passes.", all->values[GAUGE_READY]);
    single(to, "headtail_healthy", "gauge", "Whether /healthz passes.", !metrics_health_problem(all));
    family(to, "headtail_dependency_up", "gauge", "Whether it answered when it was last needed.");
    sample(to, "dependency", "brokers", all->values[GAUGE_BROKERS_UP]);
    if (all->has_registry) {
        sample(to, "dependency", "registry", all->values[GAUGE_REGISTRY_UP]);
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

static void write_process(page *to, const metrics *all) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    single(to, "process_cpu_seconds_total", "counter", "User and system CPU time.",
           (double)used.tv_sec + (double)used.tv_nsec * 1e-9);
    single(to, "process_resident_memory_bytes", "gauge", "Resident memory.", resident_bytes());
    single(to, "process_start_time_seconds", "gauge", "When the process started, since 1970.", all->start_time);
}

void metrics_render(metrics *all, buffer *out) {
    page to = {.out = out};
    ht_engine *engine = all->engine;
    write_records(&to, all);
    write_group(&to, all);
    if (engine) {
        write_engine(&to, all, engine);
    }
    write_health(&to, all);
    write_process(&to, all);
}
