/* The input.* and output.* keys that say how records are read and written. Topics are in kafka/client/settings.h. */
#ifndef WORKER_RECORDS_SETTINGS_H
#define WORKER_RECORDS_SETTINGS_H

#include "worker/config/option.h"
#include "worker/formats/message.h"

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
    string_list record;
    char *tokens; /* "": not read. */
    string_list id, text, where, delete_where, optional;
    string_list date;                              /* input.timestamp */
    bool default_id, default_tokens, default_text; /* The user did not set the key. */
    ht_markup markup;
    string_list skip;
    ht_newlines newlines;
    size_t max_bytes;
    int max_depth;

    output_format output_format;
    ht_offsets offsets;
    bool sentences;
    string_list copy;
    bool merge;
    char *merge_field;

    /* These are for the linker. `concepts` is also set if either list has a file. */
    bool concepts, only_watched;
    string_list dictionaries, watch;

    /* These three are for the engine. */
    bool outermost;
    string_list types;
    double min_score;

    /* These two are for the producer. With OUTPUT_KEY_ID the key is the passthrough's id, where it has one. */
    output_key key;
    output_timestamp timestamp;
} record_settings;

extern const option_table record_options;

static inline record_limits record_settings_limits(const record_settings *settings) {
    return (record_limits){settings->max_bytes, settings->max_depth};
}

/* The format of messages. `produce` sends what it reads from CSV, TSV and HTML files as Avro or JSON. */
static inline input_format record_settings_topic_format(const record_settings *settings) {
    const input_format format = settings->input_format;
    return format == INPUT_CSV || format == INPUT_TSV || format == INPUT_HTML ? INPUT_AUTO : format;
}

#endif
