/* The rows of record_options, which settings.h declares. */
#include "worker/records/selection.h"
#include "worker/records/settings.h"

#define FIELD(name) offsetof(record_settings, name)

const char *const offset_units[] = {"codepoints", "utf8", "utf16", NULL};

static const option options[] = {
    {"input.format", OPTION_CHOICE, FIELD(input_format), "auto",
     .choices = OPTION_CHOICES("auto", "avro", "json", "text", "xml", "csv", "tsv", "html"),
     .help = "How records are written. `auto` tells Avro, JSON and XML apart for each record; plain text has to be "
             "named. `csv`, `tsv` and `html` are formats of files, which their endings also pick."},
    {"input.record", OPTION_LIST, FIELD(record),
     .help = "In an XML file, the elements that are each one record, such as `item`. By default the root. "
             "`DeleteCitation.PMID` makes a record of `DeleteCitation` for each `PMID` in it."},
    {"input.schema", OPTION_STRING, FIELD(schema_file),
     .help = "An `.avsc` file with the writer's schema, for Avro that no registry describes."},
    {"input.id", OPTION_LIST, FIELD(id), "id",
     .help = "The path of a record's id, or several to try in turn. Where it has none, its key serves."},
    {"input.tokens", OPTION_STRING, FIELD(tokens), "tokens",
     .help = "The path of one sentence's tokens. Setting `input.text` turns this default off."},
    {"input.text", OPTION_LIST, FIELD(text), "text",
     .help = "The paths of raw text, such as `title` and `passages[].text`."},
    {"input.where", OPTION_LIST, FIELD(where),
     .help = "Conditions such as `language=en` or `op!=d`. A record that fails one is skipped and counted."},
    {"input.delete_where", OPTION_LIST, FIELD(delete_where),
     .help = "Conditions as in `input.where`. A record that meets all of them needs no text, and becomes a tombstone "
             "under its result's key."},
    {"input.timestamp", OPTION_LIST, FIELD(date),
     .help = "The path of a date that becomes the result's timestamp, or several to try in turn: ISO 8601, RFC 822, or "
             "seconds or milliseconds since 1970."},
    {"input.optional", OPTION_LIST, FIELD(optional),
     .help =
         "Paths that a feed may lack altogether. There is no warning if they, or those below them, match no record."},
    {"input.markup", OPTION_CHOICE, FIELD(markup), "none", .choices = OPTION_CHOICES("none", "html", "escaped-html"),
     .help =
         "`html` reads the text as HTML, JATS or other XML, and `escaped-html` as HTML whose tags were escaped once more, as in RSS. Offsets still point into the field as it was sent."},
    {"input.skip", OPTION_LIST, FIELD(skip),
     .help =
         "Elements of marked-up text to leave out with their content, such as `ref-list`, `aff`, `nav`. Names match in any case, with or without a namespace."},
    {"input.newlines", OPTION_CHOICE, FIELD(newlines), "wrap", .choices = OPTION_CHOICES("wrap", "break"),
     .help = "With `break` every line ends a sentence. With `wrap` only a blank line does."},
    {"input.max_bytes", OPTION_BYTES, FIELD(max_bytes), "4MiB", .min = 1, .max = 1 << 30,
     .help = "The size of the largest record. A larger one is rejected."},
    {"input.max_depth", OPTION_INTEGER, FIELD(max_depth), "64", .min = 1, .max = 1000,
     .help =
         "How deep objects and arrays may nest in JSON and Avro, and elements in XML. A deeper record is rejected."},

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
    {"output.outermost", OPTION_BOOL, FIELD(outermost), "false",
     .help = "Keeps only the entities that lie in no other, for counting names. Two types on the same span both stay."},
    {"output.key", OPTION_CHOICE, FIELD(key), "input", .choices = OPTION_CHOICES("input", "id"),
     .help = "A result's key: that of its input, or its id."},
    {"output.timestamp", OPTION_CHOICE, FIELD(timestamp), "input", .choices = OPTION_CHOICES("input", "now"),
     .help = "A result's timestamp. Choose `now` for a backfill, or retention may delete the results at once."},
    {"output.concepts", OPTION_BOOL, FIELD(concepts), "false",
     .help =
         "Adds `concepts` and `abbreviations` to results, and `ids` and `concept` to entities, in the longer schema "
         "`linked-entities.avsc`. `link.dictionaries` and `link.watch` turn it on."},

    {"link.dictionaries", OPTION_LIST, FIELD(dictionaries),
     .help = "Files that give identifiers to the entities that the model finds: an index from `headtail dictionary "
             "build`, a publisher's own file, CSV or JSON lines."},
    {"link.watch", OPTION_LIST, FIELD(watch),
     .help = "The same, and their names are also marked where the model missed them. They are read again when they "
             "change, and on SIGHUP."},
    {"link.only_watched", OPTION_BOOL, FIELD(only_watched), "false",
     .help = "Keeps only the records that mention something on `link.watch`. The others are skipped and counted."},
    {0},
};

static bool finish(void *fields, const configuration *config, failure *error) {
    record_settings *settings = fields;
    settings->default_id = !config_is_set(config, "input.id");
    settings->default_tokens = !config_is_set(config, "input.tokens");
    settings->default_text = !config_is_set(config, "input.text");
    if (!settings->default_text && settings->text.count && settings->default_tokens) {
        settings->tokens[0] = '\0';
    }
    if (settings->dictionaries.count || settings->watch.count) {
        settings->concepts = true;
    }
    if (settings->only_watched && !settings->watch.count) {
        return fail_usage(error, "link.only_watched needs a list in link.watch");
    }
    if (settings->date.count && settings->timestamp == OUTPUT_TIMESTAMP_NOW) {
        return fail_usage(error,
                          "input.timestamp and output.timestamp = \"now\" both give a result's timestamp: set one");
    }
    if (!strcmp(settings->merge_field, MERGE_DETAILS_FIELD)) {
        return fail_usage(error, "output.merge_field cannot be \"%s\", which holds the rest of the result",
                          MERGE_DETAILS_FIELD);
    }
    return selection_check(settings, error);
}

const option_table record_options = {options, sizeof(record_settings), finish};
