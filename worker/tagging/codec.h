/* The two halves of a task's way: from its bytes into the engine, and from the engine's result to bytes again. Every
 * record takes this way, whether it came from Kafka, a file or `check`. Each thread makes its own codec. */
#ifndef WORKER_TAGGING_CODEC_H
#define WORKER_TAGGING_CODEC_H

#include "worker/formats/registry/registry.h"
#include "worker/linking/linking.h"
#include "worker/metrics/metrics.h"
#include "worker/tagging/task.h"

typedef struct record_codec record_codec;

/* What it points to must outlive the codec. */
typedef struct {
    const record_settings *settings;
    ht_engine *engine;
    record_linker *linker; /* NULL unless the settings ask for concepts. */
    logger *log;
    schema_registry *registry; /* May be NULL. */
    metrics *metrics;          /* May be NULL. */
    path_monitor *paths;       /* May be NULL. A pool makes its own. */

    output_format format;
    int64_t schema_id; /* Of Avro results, or NO_SCHEMA_ID. */
    bool keep_results; /* Tasks come back with the engine's result, which is not written. */
    bool trace;        /* As in ht_record. */

    /* The most bytes that a task's output may take. It is asked once the record is read. NULL: no limit. */
    size_t (*output_limit)(const tagging_task *task, const record_settings *settings);
} codec_options;

/* Refuses the settings that codec_new would, and needs no model. `registry` may be NULL. */
bool codec_check_settings(const record_settings *settings, schema_registry *registry, failure *error);

record_codec *codec_new(const codec_options *options, failure *error);
void codec_free(record_codec *codec);

/* Reads the record and submits it. If that returns true, the task is the context of a result that the engine will give,
 * and another thread may have it already. Otherwise it has its outcome. */
bool codec_start(record_codec *codec, tagging_task *task);

/* Takes the result over, and returns its task with the outcome. */
tagging_task *codec_finish(record_codec *codec, ht_result *result);

#endif
