/* The files that a command is given, and their records as the record reader takes them. */
#ifndef WORKER_CLI_FILE_INPUT_H
#define WORKER_CLI_FILE_INPUT_H

#include "worker/cli/command.h"
#include "worker/files/reader.h"
#include "worker/records/record_reader.h"

/* The command's operands, in the form that its --from names, or else each file's ending, or else input.format. */
file_reader *file_input_open(const invocation *call, failure *error);

/* The settings without those that only concern topics. */
record_settings file_input_settings(const record_settings *settings);

/* The message points into the record. False, with `why` filled, if the record is too large or known to be broken. */
bool file_input_message(const file_record *record, const record_settings *settings, record_message *out,
                        rejection *why);

/* A rejection with its place in front. An Avro file has no lines, so its records are counted. */
rejection file_input_locate(const char *file, uint64_t line, bool avro, reject_code code, const char *message);

/* The --from flag of the commands that read files. */
#define FILE_INPUT_FLAG                                                   \
    {                                                                     \
        "from", 0, "jsonl|text|xml|csv|tsv|html|avro", NULL,              \
            "The input's form, if not told from a file's ending or start" \
    }

#endif
