#include "worker/tagging/codec.h"

#include <stdlib.h>

#include "worker/tagging/language_hint.h"
#include "worker/tagging/markup_hint.h"

struct record_codec {
    codec_options options;
    record_reader *reader;
    result_writer *writer; /* NULL if the results are kept. */
    bool english_only;
    language_hint language;
};

bool codec_check_settings(const record_settings *settings, schema_registry *registry, failure *error) {
    record_reader *reader = record_reader_new(settings, registry_source(registry), error);
    if (!reader) {
        return false;
    }
    record_reader_free(reader);
    result_writer *writer = result_writer_new(settings, settings->output_format, "", NO_SCHEMA_ID, error);
    if (!writer) {
        return false;
    }
    result_writer_free(writer);
    return true;
}

record_codec *codec_new(const codec_options *options, failure *error) {
    record_codec *codec = calloc(1, sizeof *codec);
    if (!codec) {
        fail_memory(error);
        return NULL;
    }
    codec->options = *options;
    codec->english_only = strcmp(ht_engine_language(options->engine), "en") == 0;
    codec->reader = record_reader_new(options->settings, registry_source(options->registry), error);
    if (!codec->reader) {
        goto failed;
    }
    record_reader_set_monitor(codec->reader, options->paths);
    if (!options->keep_results) {
        const char *model = ht_engine_describe(options->engine)->model;
        codec->writer = result_writer_new(options->settings, options->format, model, options->schema_id, error);
        if (!codec->writer) {
            goto failed;
        }
    }
    return codec;

failed:
    codec_free(codec);
    return NULL;
}

void codec_free(record_codec *codec) {
    if (codec) {
        record_reader_free(codec->reader);
        result_writer_free(codec->writer);
        free(codec);
    }
}

static void reject_as(tagging_task *task, reject_code code, const char *message) {
    rejection why;
    reject(&why, code, "%s", message);
    task_reject(task, &why);
}

static void reject_as_too_large(tagging_task *task) {
    reject_as(task, REJECT_RESULT_TOO_LARGE, "its result would pass the output's limit");
}

/* Decides whether the record is to blame. */
static void take_engine_error(tagging_task *task, const ht_error *error) {
    switch (error->status) {
    case HT_ERROR_ENCODING:
        reject_as(task, REJECT_INVALID_UTF8, error->message);
        break;
    case HT_ERROR_TOO_LARGE:
        reject_as(task, REJECT_RESULT_TOO_LARGE, error->message);
        break;
    case HT_ERROR_NUMERIC:
        reject_as(task, REJECT_MODEL_FAILED, error->message);
        break;
    default:
        task_fail(task, error->message);
    }
}

static size_t output_limit(const record_codec *codec, const tagging_task *task) {
    const codec_options *options = &codec->options;
    return options->output_limit ? options->output_limit(task, options->settings) : SIZE_MAX;
}

static bool submit(record_codec *codec, tagging_task *task, ht_record *record) {
    const codec_options *options = &codec->options;
    if (options->output_limit) {
        /* The engine gives up early on a record whose result cannot fit. */
        const size_t limit = output_limit(codec, task), merged = task->passthrough->members.length;
        if (limit <= merged) {
            reject_as_too_large(task);
            return false;
        }
        record->max_result_bytes = limit - merged;
        record->entity_bytes = options->format == OUTPUT_JSON ? JSON_ENTITY_BYTES : ENTITY_BYTES;
    }
    for (size_t i = 0; i < record->part_count; i++) {
        task->text_bytes += record->parts[i].length + 1;
    }
    record->context = task;
    record->trace = options->trace;
    hint_at_markup(options->log, record);
    const string_list *skip = &options->settings->skip;
    const ht_record_options more = {
        .size = sizeof more, .skip = (const char *const *)skip->items, .skip_count = skip->count};
    ht_error error;
    if (!ht_engine_submit_with(options->engine, task->lane, record, &more, &error)) {
        take_engine_error(task, &error);
        return false;
    }
    return true;
}

static void take_tombstone(const record_codec *codec, tagging_task *task) {
    task->outcome = TASK_TOMBSTONE;
    if (output_limit(codec, task) == 0) {
        reject_as_too_large(task);
    }
}

static void take_rejection(tagging_task *task, const input_record *input) {
    task_reject(task, &input->why);
    if (input->id.data) {
        task->passthrough = passthrough_new(&(record_passthrough){.id = input->id});
        if (!task->passthrough) {
            task_fail(task, NULL);
        }
    }
}

static void count_path_misses(metrics *all, const input_record *input) {
    for (size_t i = 0; i < input->miss_count; i++) {
        metrics_count_path_miss(all, input->misses[i].key, input->misses[i].path, input->misses[i].other_shape);
    }
}

static bool read_and_submit(record_codec *codec, tagging_task *task) {
    if (task->outcome != TASK_PENDING && task->outcome != TASK_WAITING) {
        return false; /* The client has judged it already. */
    }
    if (!task->message.value.data) {
        take_tombstone(codec, task);
        return false;
    }
    if (codec->options.registry) {
        task->schema_generation = registry_generation(codec->options.registry);
    }
    /* A task that waited may have been rejected before. */
    task->may_be_denied = false;
    passthrough_free(task->passthrough);
    task->passthrough = NULL;
    input_record input;
    const record_status status = record_read(codec->reader, &task->message, &input);
    if (codec->options.metrics && status != RECORD_WAITING) {
        count_path_misses(codec->options.metrics, &input);
    }
    switch (status) {
    case RECORD_READY:
        task->passthrough = input.passthrough;
        return submit(codec, task, &input.record);
    case RECORD_DELETED:
        task->passthrough = input.passthrough;
        take_tombstone(codec, task);
        break;
    case RECORD_SKIPPED:
        task->outcome = TASK_SKIPPED;
        break;
    case RECORD_REJECTED:
        take_rejection(task, &input);
        break;
    case RECORD_WAITING:
        task->outcome = TASK_WAITING;
        break;
    case RECORD_NO_MEMORY:
        task_fail(task, NULL);
    }
    return false;
}

bool codec_start(record_codec *codec, tagging_task *task) {
    const bool submitted = read_and_submit(codec, task);
    record_reader_clear(codec->reader); /* An idle thread would keep that memory, outside every budget. */
    return submitted;
}

static void write_result(record_codec *codec, tagging_task *task, const ht_result *result) {
    ht_string bytes;
    if (!result_write(codec->writer, task->passthrough, result, task->source, &bytes)) {
        task_fail(task, NULL);
        return;
    }
    if (bytes.length > output_limit(codec, task)) {
        reject_as_too_large(task);
        return;
    }
    task->output = malloc(bytes.length + 1);
    if (!task->output) {
        task_fail(task, NULL);
        return;
    }
    memcpy(task->output, bytes.data, bytes.length);
    task->output_length = bytes.length;
    task->outcome = TASK_TAGGED;
    if (codec->options.metrics) {
        metrics_count_entities(codec->options.metrics, result);
    }
}

tagging_task *codec_finish(record_codec *codec, ht_result *result) {
    tagging_task *task = result->context;
    if (result->error.status == HT_OK && codec->english_only) {
        hint_at_language(&codec->language, codec->options.log, result);
    }
    if (result->error.status == HT_OK && codec->options.linker) {
        /* A failure becomes the result's own error. */
        linker_link(codec->options.linker, result, NULL);
    }
    if (result->error.status != HT_OK) {
        take_engine_error(task, &result->error);
    } else if (codec->options.settings->only_watched && !linked_result_is_watched(result)) {
        task->outcome = TASK_SKIPPED;
    } else if (codec->writer) {
        write_result(codec, task, result);
    } else {
        task->result = result;
        task->outcome = TASK_TAGGED;
        return task;
    }
    ht_result_free(result);
    return task;
}
