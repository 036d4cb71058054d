#include "worker/cli/file_tagging.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "worker/base/output.h"
#include "worker/tagging/markup_hint.h"

enum {
    LANE = 0, /* One lane is first come, first served: the order in which the answers are wanted. */
    MAX_RECORDS = 16384,
    MAX_PASSTHROUGH_BYTES = 32 << 20,
    /* A piece is about four bytes of text, so the window holds some eight batches for each thread. */
    WINDOW_BYTES_A_PIECE = 32,
    POLL_CAPACITY = 256,
};

typedef struct {
    uint64_t index, line;
    const char *file;
    size_t text_bytes;
    record_passthrough *passthrough;
    ht_result *result;
    rejection *why; /* Of a record that never reached the engine. */
} slot;

typedef struct {
    const pipeline_plan *plan;
    file_decoder decoder;
    slot *slots; /* A ring: record n of those admitted is in slot n % capacity. */
    size_t capacity;
    uint64_t read, admitted, answered, skipped;
    size_t running; /* In the engine. */
    size_t text_bytes, max_text_bytes, passthrough_bytes;
    read_outcome input; /* What the last read said. */
    failure read_error;
} pipeline;

bool file_decoder_start(file_decoder *out, const record_settings *settings, failure *error) {
    *out = (file_decoder){0};
    for (int json = 0; json < 2; json++) {
        record_settings *own = &out->settings[json];
        *own = *settings;
        own->input_format = json ? INPUT_JSON : INPUT_TEXT;
        own->schema_file = "";
        if (!(out->decoders[json] = record_reader_new(own, NULL, error))) {
            file_decoder_stop(out);
            return false;
        }
    }
    return true;
}

void file_decoder_stop(file_decoder *decoder) {
    record_reader_free(decoder->decoders[0]);
    record_reader_free(decoder->decoders[1]);
    *decoder = (file_decoder){0};
}

record_status file_decode(file_decoder *decoder, const file_record *record, input_record *out) {
    if (record->too_large) {
        *out = (input_record){0};
        reject(&out->why, REJECT_TOO_LARGE, "the record is over %zu bytes, the limit that input.max_bytes sets",
               decoder->settings[0].max_bytes);
        return RECORD_REJECTED;
    }
    const record_message message = {.value = {record->data, record->length}};
    return record_read(decoder->decoders[record->json], &message, out);
}

file_reader *pipeline_open_files(const invocation *call, failure *error) {
    const record_settings *settings = config_settings(call->config, &record_options);
    file_format format = file_format_named(invocation_flag(call, "from"));
    if (format == FILE_FORMAT_AUTO && settings->input_format != INPUT_AUTO) {
        format = settings->input_format == INPUT_TEXT ? FILE_FORMAT_TEXT : FILE_FORMAT_JSON;
    }
    return file_reader_new(call->operands, call->operand_count, format, settings->max_bytes, error);
}

bool pipeline_start_tagger(tagger *out, const invocation *call, float threshold, failure *error) {
    const record_settings *settings = config_settings(call->config, &record_options);
    const ht_engine_options filters = {.threshold = threshold,
                                       .min_score = (float)settings->min_score,
                                       .types = (const char *const *)settings->types.items,
                                       .type_count = settings->types.count};
    return tagger_start(out, call->config, &filters, true, call->log, error);
}

/* There is always room for a second record, so that the engine has work while a long one's last batch runs. */
static bool has_room(const pipeline *line) {
    const uint64_t held = line->admitted - line->answered;
    return held < line->capacity &&
           (held < 2 || (line->text_bytes < line->max_text_bytes && line->passthrough_bytes < MAX_PASSTHROUGH_BYTES));
}

static bool submit(pipeline *line, slot *place, ht_record *record, failure *error) {
    for (size_t i = 0; i < record->part_count; i++) {
        place->text_bytes += record->parts[i].length + 1;
    }
    line->text_bytes += place->text_bytes;
    hint_at_markup(line->plan->log, record);
    record->context = place;
    record->trace = line->plan->trace;
    ht_error cause;
    if (ht_engine_submit(line->plan->engine, LANE, record, &cause)) {
        line->running++;
        return true;
    }
    place->why = malloc(sizeof *place->why);
    return place->why ? reject_for_engine(place->why, &cause) || fail_engine(error, &cause) : fail_memory(error);
}

static bool admit(pipeline *line, const file_record *record, failure *error) {
    input_record decoded;
    const uint64_t index = line->read++;
    const record_status status = file_decode(&line->decoder, record, &decoded);
    if (status == RECORD_SKIPPED) {
        line->skipped++;
        return true;
    }
    if (status != RECORD_READY && status != RECORD_REJECTED) {
        return fail_memory(error);
    }
    slot *place = &line->slots[line->admitted++ % line->capacity];
    *place = (slot){.index = index, .file = record->file, .line = record->line};
    place->passthrough =
        status == RECORD_READY ? decoded.passthrough : passthrough_new(&(record_passthrough){.id = decoded.id});
    if (!place->passthrough) {
        return fail_memory(error);
    }
    line->passthrough_bytes += place->passthrough->size;
    if (status == RECORD_READY) {
        return submit(line, place, &decoded.record, error);
    }
    if (!(place->why = malloc(sizeof *place->why))) {
        return fail_memory(error);
    }
    *place->why = decoded.why;
    return true;
}

static bool input_goes_on(const pipeline *line) {
    return line->input == READ_RECORD || line->input == READ_WAIT;
}

static bool fill(pipeline *line, failure *error) {
    const pipeline_plan *plan = line->plan;
    /* Bounded, so that a long run of skipped records does not hold back the answers before it. */
    for (size_t count = 0; count < MAX_RECORDS && input_goes_on(line) && has_room(line); count++) {
        file_record record;
        line->input = plan->reader ? file_reader_next(plan->reader, false, &record, &line->read_error)
                                   : plan->next(plan->context, &record);
        if (line->input != READ_RECORD) {
            break;
        }
        if (!admit(line, &record, error)) {
            return false;
        }
    }
    return true;
}

static void collect(pipeline *line) {
    ht_result *results[POLL_CAPACITY];
    size_t count = POLL_CAPACITY;
    while (line->running && count == POLL_CAPACITY) {
        count = ht_engine_poll(line->plan->engine, results, POLL_CAPACITY);
        line->running -= count;
        for (size_t i = 0; i < count; i++) {
            ((slot *)results[i]->context)->result = results[i];
        }
    }
}

static void release_oldest(pipeline *line) {
    slot *place = &line->slots[line->answered++ % line->capacity];
    line->text_bytes -= place->text_bytes;
    line->passthrough_bytes -= place->passthrough ? place->passthrough->size : 0;
    passthrough_free(place->passthrough);
    ht_result_free(place->result);
    free(place->why);
}

static bool hand_over(const pipeline *line, const slot *place, failure *error) {
    answer next = {.index = place->index, .file = place->file, .line = place->line, .id = place->passthrough->id};
    rejection why;
    if (place->why) {
        next.why = place->why;
    } else if (place->result->error.status == HT_OK) {
        next.passthrough = place->passthrough;
        next.result = place->result;
    } else if (reject_for_engine(&why, &place->result->error)) {
        next.why = &why;
    } else {
        return fail_engine(error, &place->result->error);
    }
    return line->plan->take(line->plan->context, &next, error);
}

static bool deliver(pipeline *line, failure *error) {
    while (line->answered < line->admitted) {
        const slot *place = &line->slots[line->answered % line->capacity];
        if (!place->result && !place->why) {
            break;
        }
        if (!hand_over(line, place, error)) {
            return false;
        }
        release_oldest(line);
    }
    return true;
}

/* Until a result is ready or, if there is room for it, more input. */
static bool wait_for_work(const pipeline *line, failure *error) {
    const pipeline_plan *plan = line->plan;
    const bool hungry = input_goes_on(line) && has_room(line);
    if ((hungry && line->input == READ_RECORD) || (!hungry && !line->running)) {
        return true;
    }
    if (plan->rest && !plan->rest(plan->context, error)) {
        return false;
    }
    struct pollfd watches[] = {{.fd = plan->watch_output ? STDOUT_FILENO : -1},
                               {.fd = ht_engine_descriptor(plan->engine), .events = POLLIN},
                               {.fd = hungry ? file_reader_descriptor(plan->reader) : -1, .events = POLLIN}};
    if (poll(watches, sizeof watches / sizeof *watches, -1) < 0 && errno != EINTR) {
        return fail(error, "cannot wait for the input: %s", strerror(errno));
    }
    return !watches[0].revents || output_closed(error);
}

/* The engine's results point into the slots, so none may be left inside it. */
static void abandon(pipeline *line) {
    if (line->running) {
        ht_engine_cancel(line->plan->engine, LANE);
    }
    while (line->running) {
        poll(&(struct pollfd){.fd = ht_engine_descriptor(line->plan->engine), .events = POLLIN}, 1, -1);
        collect(line);
    }
    while (line->answered < line->admitted) {
        release_oldest(line);
    }
}

bool pipeline_run(const pipeline_plan *plan, uint64_t *skipped, failure *error) {
    const ht_engine_info *info = ht_engine_describe(plan->engine);
    pipeline line = {.plan = plan,
                     .capacity = plan->max_records ? plan->max_records : MAX_RECORDS,
                     .max_text_bytes =
                         (size_t)WINDOW_BYTES_A_PIECE * info->batch_pieces * (info->gpu ? 2 : info->threads),
                     .input = READ_RECORD};
    if (!(line.slots = calloc(line.capacity, sizeof *line.slots))) {
        return fail_memory(error);
    }
    bool ok = file_decoder_start(&line.decoder, plan->settings, error);
    while (ok && (input_goes_on(&line) || line.answered < line.admitted)) {
        ok = fill(&line, error);
        collect(&line);
        ok = ok && deliver(&line, error) && wait_for_work(&line, error);
    }
    abandon(&line);
    file_decoder_stop(&line.decoder);
    free(line.slots);
    if (skipped) {
        *skipped = line.skipped;
    }
    if (ok && line.input == READ_FAILED) {
        *error = line.read_error;
        return false;
    }
    return ok;
}
