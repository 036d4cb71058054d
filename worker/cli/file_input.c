#include "worker/cli/file_input.h"

#include <inttypes.h>
#include <stdlib.h>

#include "worker/files/detect.h"
#include "worker/records/selection.h"

file_reader *file_input_open(const invocation *call, failure *error) {
    const record_settings *settings = config_settings(call->config, &record_options);
    file_options options = {.format = format_named(invocation_flag(call, "from")),
                            .limits = record_settings_limits(settings),
                            .log = call->log};
    if (options.format == INPUT_AUTO) {
        options.format = settings->input_format;
        options.endings_win = settings->input_format != INPUT_TEXT;
    }
    file_reader *reader = NULL;
    record_selection selection;
    ht_string *names = NULL;
    if (!selection_parse(&selection, settings, error)) {
        goto done;
    }
    names = calloc(settings->record.count + selection.all.count, sizeof *names);
    if (!names) {
        fail_memory(error);
        goto done;
    }
    for (size_t i = 0; i < settings->record.count; i++) {
        names[i] = string_of(settings->record.items[i]);
    }
    options.elements = (name_list){names, settings->record.count};

    ht_string *fields = names + settings->record.count;
    for (size_t i = 0; i < selection.all.count; i++) {
        fields[i] = path_flat_name(selection.all.items[i].path);
    }
    const path_list texts = selection.text.count ? selection.text : selection.tokens;
    options.fields = (name_list){fields, selection.all.count};
    options.columns = (name_list){fields + (texts.items - selection.all.items), texts.count};
    reader = file_reader_new(call->operands, call->operand_count, &options, error);

done:
    free(names);
    selection_free(&selection);
    return reader;
}

record_settings file_input_settings(const record_settings *settings) {
    record_settings for_files = *settings;
    for_files.input_format = INPUT_AUTO;
    for_files.schema_file = "";
    return for_files;
}

bool file_input_message(const file_record *record, const record_settings *settings, record_message *out,
                        rejection *why) {
    if (record->fault) {
        *why = *record->fault;
        return false;
    }
    if (record->too_large) {
        const bool whole_file = record->format == INPUT_XML && !settings->record.count;
        return reject(why, REJECT_TOO_LARGE, "the record is over %zu bytes, the limit that input.max_bytes sets%s",
                      settings->max_bytes,
                      whole_file ? "; if the file holds many records, name their element in input.record" : "");
    }
    *out =
        (record_message){.value = {record->data, record->length}, .format = record->format, .schema = record->schema};
    if (record->format == INPUT_AUTO) {
        out->format = record->json ? INPUT_JSON : INPUT_TEXT;
    }
    if (record->format == INPUT_HTML) {
        out->key = string_of(record->file); /* A record without an id is known by its key. */
    }
    return true;
}

rejection file_input_locate(const char *file, uint64_t line, bool avro, reject_code code, const char *message) {
    rejection why;
    reject(&why, code, "%s, %s %" PRIu64 ": %s", file, avro ? "record" : "line", line, message);
    return why;
}
