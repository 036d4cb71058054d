#include "worker/records/settings.h"

#include "worker/records/selection.h"

#define FIELD(name) offsetof(record_settings, name)

const char *const offset_units[] = {"codepoints", "utf8", "utf16", NULL};

static const option options[] = {
    {"input.format", OPTION_CHOICE, FIELD(input_format), "auto",
     .choices = OPTION_CHOICES("auto", "avro", "json", "text"),
     .help = "How records are written. `auto` tells Avro from JSON for each record; plain text has to be named."},
    {"input.schema", OPTION_STRING, FIELD(schema_file),
     .help = "An `.avsc` file with the writer's schema, for Avro that no registry describes."},
    {"input.id", OPTION_STRING, FIELD(id), "id",
     .help = "The path of a record's id. Where it has none, its key serves."},
    {"input.tokens", OPTION_STRING, FIELD(tokens), "tokens",
     .help = "The path of one sentence's tokens. Setting `input.text` turns this default off."},
    {"input.text", OPTION_LIST, FIELD(text), "text",
     .help = "The paths of raw text, such as `title` and `passages[].text`."},
    {"input.where", OPTION_LIST, FIELD(where),
     .help = "Conditions such as `language=en` or `op!=d`. A record that fails one is skipped and counted."},
    {"input.markup", OPTION_CHOICE, FIELD(markup), "none", .choices = OPTION_CHOICES("none", "html"),
     .help = "`html` reads the text as HTML, JATS or other XML. Offsets still point into the field as it was sent."},
    {"input.newlines", OPTION_CHOICE, FIELD(newlines), "wrap", .choices = OPTION_CHOICES("wrap", "break"),
     .help = "With `break` every line ends a sentence. With `wrap` only a blank line does."},
    {"input.max_bytes", OPTION_BYTES, FIELD(max_bytes), "4MiB", .min = 1, .max = 1 << 30,
     .help = "The size of the largest record. A larger one is rejected."},
    {"input.max_depth", OPTION_INTEGER, FIELD(max_depth), "64", .min = 1, .max = 1000,
     .help = "How deep objects and arrays may nest in JSON and Avro. A deeper record is rejected."},

    {"output.format", OPTION_CHOICE, FIELD(output_format), "avro", .choices = OPTION_CHOICES("avro", "json"),
     .help = "How results are written to Kafka."},
    {"output.offsets", OPTION_CHOICE, FIELD(offsets), "codepoints", .choices = offset_units,
     .help = "What `start` and `end` count: `codepoints` for Python, `utf16` for Java and JavaScript, `utf8` for Go."},
    {"output.sentences", OPTION_BOOL, FIELD(sentences), "false", .help = "Lists every sentence in the result."},
    {"output.copy", OPTION_LIST, FIELD(copy),
     .help = "The paths of input fields to carry into the result's `copied`, a map of strings."},
    {"output.merge", OPTION_BOOL, FIELD(merge), "false",
     .help = "Writes the input record itself, with the entities added. Needs JSON output."},
    {"output.merge_field", OPTION_STRING, FIELD(merge_field), "entities", .min = 1,
     .help = "The field that `output.merge` adds. It replaces one of the same name."},
    {"output.types", OPTION_LIST, FIELD(types), .help = "Keeps only entities of these types. Empty keeps all."},
    {"output.min_score", OPTION_REAL, FIELD(min_score), "0", .min = 0, .max = 1,
     .help = "Drops entities with a lower score."},
    {"output.key", OPTION_CHOICE, FIELD(key), "input", .choices = OPTION_CHOICES("input", "id"),
     .help = "A result's key: that of its input, or its id."},
    {"output.timestamp", OPTION_CHOICE, FIELD(timestamp), "input", .choices = OPTION_CHOICES("input", "now"),
     .help = "A result's timestamp. Choose `now` for a backfill, or retention may delete the results at once."},
    {0},
};

static bool finish(void *fields, const configuration *config, failure *error) {
    record_settings *settings = fields;
    if (config_is_set(config, "input.text") && settings->text.count && !config_is_set(config, "input.tokens")) {
        settings->tokens[0] = '\0';
    }
    if (!strcmp(settings->merge_field, MERGE_DETAILS_FIELD)) {
        return fail_usage(error, "output.merge_field cannot be \"%s\", which holds the rest of the result",
                          MERGE_DETAILS_FIELD);
    }
    record_selection selection;
    const bool parsed = selection_parse(&selection, settings, error);
    selection_free(&selection);
    return parsed;
}

const option_table record_options = {options, sizeof(record_settings), finish};
