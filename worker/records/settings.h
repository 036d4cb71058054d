/* The input.* and output.* keys that say how records are read and written. Topics are the stream's. */
#ifndef WORKER_RECORDS_SETTINGS_H
#define WORKER_RECORDS_SETTINGS_H

#include "worker/config/option.h"

typedef enum { INPUT_AUTO, INPUT_AVRO, INPUT_JSON, INPUT_TEXT } input_format;
typedef enum { OUTPUT_AVRO, OUTPUT_JSON } output_format;
typedef enum { OUTPUT_KEY_INPUT, OUTPUT_KEY_ID } output_key;
typedef enum { OUTPUT_TIMESTAMP_INPUT, OUTPUT_TIMESTAMP_NOW } output_timestamp;

/* By ht_offsets, and then NULL. */
extern const char *const offset_units[];

/* With output.merge, the member that holds all of the result but the entities. */
#define MERGE_DETAILS_FIELD "headtail"

typedef struct {
    input_format input_format;
    char *schema_file;
    char *id, *tokens; /* "": not read. */
    string_list text, where;
    ht_markup markup;
    ht_newlines newlines;
    size_t max_bytes;
    int max_depth;

    output_format output_format;
    ht_offsets offsets;
    bool sentences;
    string_list copy;
    bool merge;
    char *merge_field;

    /* These two are for ht_engine_options. */
    string_list types;
    double min_score;

    /* These two are for the producer. With OUTPUT_KEY_ID the key is the passthrough's id, where it has one. */
    output_key key;
    output_timestamp timestamp;
} record_settings;

extern const option_table record_options;

#endif
