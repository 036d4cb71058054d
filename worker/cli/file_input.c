#include "worker/cli/file_input.h"

file_reader *file_input_open(const invocation *call, failure *error) {
    const record_settings *settings = config_settings(call->config, &record_options);
    file_format format = file_format_named(invocation_flag(call, "from"));
    if (format == FILE_FORMAT_AUTO && settings->input_format != INPUT_AUTO) {
        format = settings->input_format == INPUT_TEXT ? FILE_FORMAT_TEXT : FILE_FORMAT_JSON;
    }
    return file_reader_new(call->operands, call->operand_count, format, settings->max_bytes, error);
}

record_settings file_input_settings(const record_settings *settings) {
    record_settings for_files = *settings;
    for_files.input_format = INPUT_AUTO;
    for_files.schema_file = "";
    return for_files;
}

bool file_input_message(const file_record *record, const record_settings *settings, record_message *out,
                        rejection *why) {
    if (record->too_large) {
        return reject(why, REJECT_TOO_LARGE, "the record is over %zu bytes, the limit that input.max_bytes sets",
                      settings->max_bytes);
    }
    *out = (record_message){.value = {record->data, record->length}, .format = record->json ? INPUT_JSON : INPUT_TEXT};
    return true;
}
