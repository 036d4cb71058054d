#include "worker/files/reader.h"

#include <stdlib.h>

#include "worker/base/source.h"
#include "worker/files/detect.h"
#include "worker/files/listing.h"
#include "worker/files/parser.h"
#include "worker/formats/avro/schema.h"

struct file_reader {
    file_options options;
    buffer elements, columns, fields, name_bytes; /* What the options' lists point to. */
    file_listing listing;
    size_t next_path;
    uint64_t finished_bytes;
    schema_list schemas;
    buffer last_schema;
    size_t failed_files;
    failure last_failure;

    /* Of the file that is being read. */
    source *in;
    file_content content;
    const file_parser *parser; /* NULL until its format is known. */
    void *parser_state;
    bool needs_text;
};

/* Points `names` at a copy in `list`, whose bytes are in `bytes`, each with a NUL after it. */
static void copy_names(name_list *names, buffer *list, buffer *bytes) {
    for (size_t i = 0; i < names->count; i++) {
        const ht_string copy = {bytes->data + bytes->length, names->items[i].length};
        buffer_append(bytes, names->items[i].data, copy.length);
        buffer_put(bytes, '\0');
        buffer_append(list, &copy, sizeof copy);
    }
    names->items = (const ht_string *)list->data;
}

static size_t measure_names(name_list names) {
    size_t bytes = 0;
    for (size_t i = 0; i < names.count; i++) {
        bytes += names.items[i].length + 1;
    }
    return bytes;
}

static bool copy_options(file_reader *reader, const file_options *options) {
    reader->options = *options;
    buffer *bytes = &reader->name_bytes;
    /* With all the room reserved first, the copies do not move. */
    if (!buffer_reserve(bytes, measure_names(options->elements) + measure_names(options->columns) +
                                   measure_names(options->fields))) {
        return false;
    }
    copy_names(&reader->options.elements, &reader->elements, bytes);
    copy_names(&reader->options.columns, &reader->columns, bytes);
    copy_names(&reader->options.fields, &reader->fields, bytes);
    return !reader->elements.failed && !reader->columns.failed && !reader->fields.failed;
}

file_reader *file_reader_new(char *const *paths, int path_count, const file_options *options, failure *error) {
    file_reader *reader = calloc(1, sizeof *reader);
    if (!reader || !copy_options(reader, options)) {
        file_reader_free(reader);
        fail_memory(error);
        return NULL;
    }
    for (int i = 0; i < (path_count ? path_count : 1); i++) {
        if (!file_listing_add(&reader->listing, path_count ? paths[i] : "-", options, error)) {
            file_reader_free(reader);
            return NULL;
        }
    }
    return reader;
}

static void close_file(file_reader *reader) {
    if (reader->in) {
        reader->finished_bytes += source_bytes_read(reader->in);
    }
    if (reader->parser_state && reader->parser->destroy) {
        reader->parser->destroy(reader->parser_state);
    }
    free(reader->parser_state);
    source_close(reader->in);
    buffer_free(&reader->content.text);
    reader->in = NULL;
    reader->parser = NULL;
    reader->parser_state = NULL;
}

void file_reader_free(file_reader *reader) {
    if (!reader) {
        return;
    }
    close_file(reader);
    for (size_t i = 0; i < reader->schemas.count; i++) {
        avro_tree_free(reader->schemas.items[i]);
    }
    free(reader->schemas.items);
    buffer_free(&reader->last_schema);
    buffer_free(&reader->columns);
    buffer_free(&reader->fields);
    buffer_free(&reader->elements);
    buffer_free(&reader->name_bytes);
    file_listing_free(&reader->listing);
    free(reader);
}

int file_reader_descriptor(const file_reader *reader) {
    return reader->in ? source_descriptor(reader->in) : -1;
}

double file_reader_progress(const file_reader *reader) {
    if (reader->listing.has_stream || !reader->listing.total_bytes) {
        return -1;
    }
    const uint64_t read = reader->finished_bytes + (reader->in ? source_bytes_read(reader->in) : 0);
    return (double)read / (double)reader->listing.total_bytes;
}

static input_format format_before_reading(const file_options *options, const char *path) {
    const input_format ending = format_of_path(path);
    if (ending != INPUT_AUTO && (options->format == INPUT_AUTO || options->endings_win)) {
        return ending;
    }
    /* input.format = "avro" is about topics, which `produce` fills from JSON lines. */
    return options->format == INPUT_AVRO && options->endings_win ? INPUT_JSON : options->format;
}

static bool open_file(file_reader *reader, const char *path, failure *error) {
    reader->content = (file_content){.options = &reader->options,
                                     .name = file_name_of(path),
                                     .format = format_before_reading(&reader->options, path),
                                     .schemas = &reader->schemas,
                                     .last_schema = &reader->last_schema};
    reader->needs_text = true;
    reader->in = source_open(path, error);
    if (!reader->in) {
        return false;
    }
    source_accept_avro(reader->in);
    return true;
}

static const file_parser *parser_of(input_format format) {
    switch (format) {
    case INPUT_AVRO:
        return &avro_parser;
    case INPUT_XML:
        return &xml_parser;
    case INPUT_CSV:
    case INPUT_TSV:
        return &csv_parser;
    case INPUT_HTML:
        return &html_parser;
    default:
        return &line_parser;
    }
}

/* To read it as CSV on such a guess would drop the lines above the header. */
static void warn_of_csv_read_as_text(const file_content *content) {
    if (content->format != INPUT_TEXT) {
        return;
    }
    const int line = line_like_csv_header(string_in(&content->text), content->options->columns);
    if (line) {
        log_warning(content->options->log,
                    "%s is read as lines of text, but line %d looks like a CSV header; say which it is with --from csv "
                    "or --from text",
                    content->name, line);
    }
}

/* Leaves the parser NULL if it takes more text to tell. */
static bool choose_parser(file_reader *reader, failure *error) {
    file_content *content = &reader->content;
    if (!content->text.length && !content->ended) {
        return true;
    }
    if (source_is_avro(reader->in)) {
        content->format = INPUT_AVRO;
    } else if (content->format == INPUT_AVRO) {
        return fail(error, "it does not start as an Avro container file does");
    } else if (content->format == INPUT_AUTO) {
        const ht_string text = {buffer_text(&content->text), content->text.length};
        if (content->text.failed) {
            return fail_memory(error);
        }
        content->format = format_of_text(text, content->ended, &reader->options);
        warn_of_csv_read_as_text(content);
    }
    if (content->format == INPUT_AUTO) {
        return true;
    }
    reader->parser = parser_of(content->format);
    reader->parser_state = calloc(1, reader->parser->state_size);
    if (!reader->parser_state) {
        return fail_memory(error);
    }
    return true;
}

static read_outcome next_in_file(file_reader *reader, bool wait, file_record *record, failure *error) {
    file_content *content = &reader->content;
    for (;;) {
        if (reader->needs_text) {
            if (!wait && !source_is_ready(reader->in)) {
                return READ_WAIT;
            }
            if (!source_read(reader->in, &content->text, error)) {
                return READ_FAILED;
            }
            content->ended = source_has_ended(reader->in);
            content->had_bom = source_has_bom(reader->in);
        }
        if (!reader->parser && !choose_parser(reader, error)) {
            return READ_FAILED;
        }
        if (!reader->parser) {
            continue;
        }
        const read_outcome outcome = reader->parser->next(reader->parser_state, content, record, error);
        reader->needs_text = outcome == READ_WAIT;
        if (outcome != READ_WAIT) {
            return outcome;
        }
    }
}

/* The last failure is the caller's to report. Those before it are logged. */
static void note_failure(file_reader *reader, failure *error) {
    if (reader->failed_files++) {
        log_error(reader->options.log, "%s", reader->last_failure.message);
    }
    fail_within(error, "cannot read %s", reader->content.name);
    reader->last_failure = *error;
}

read_outcome file_reader_next(file_reader *reader, bool wait, file_record *record, failure *error) {
    while (reader->in || reader->next_path < reader->listing.paths.count) {
        if (!reader->in && !open_file(reader, reader->listing.paths.items[reader->next_path++], error)) {
            note_failure(reader, error);
            continue;
        }
        const read_outcome outcome = next_in_file(reader, wait, record, error);
        if (outcome == READ_RECORD || outcome == READ_WAIT) {
            record->file = reader->content.name;
            return outcome;
        }
        if (outcome == READ_FAILED) {
            note_failure(reader, error);
        }
        close_file(reader);
    }
    if (reader->failed_files) {
        *error = reader->last_failure;
        return READ_FAILED;
    }
    return READ_END;
}
