/* The files that a command is given, and their records as the record reader takes them. */
#ifndef WORKER_CLI_FILE_INPUT_H
#define WORKER_CLI_FILE_INPUT_H

#include "worker/cli/command.h"
#include "worker/files/reader.h"
#include "worker/records/record_reader.h"

/* The command's operands, in the form that its --from or else input.format names. */
file_reader *file_input_open(const invocation *call, failure *error);

/* The settings without those that only concern topics. */
record_settings file_input_settings(const record_settings *settings);

/* The message points into the record. False, with `why` filled, if the record is too large to have been read whole. */
bool file_input_message(const file_record *record, const record_settings *settings, record_message *out,
                        rejection *why);

#endif
