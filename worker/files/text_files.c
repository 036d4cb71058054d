/* The parsers of JSON and text, whose work the splitter does, and of HTML, where a file is one record. */
#include <inttypes.h>

#include "worker/files/parser.h"
#include "worker/files/splitter.h"

typedef struct {
    splitter split;
    size_t taken; /* Of the file's text. */
} line_file;

static read_outcome next_line(void *state, file_content *file, file_record *record, failure *error) {
    line_file *self = state;
    splitter *split = &self->split;
    split->json = file->format == INPUT_JSON;
    split->limit = file->options->limits.max_bytes;
    self->taken += splitter_feed(split, buffer_text(&file->text) + self->taken, file->text.length - self->taken);
    if (!split->ready && file->ended) {
        splitter_finish(split);
    }
    if (split->record.failed) {
        return read_out_of_memory(error);
    }
    if (split->ready) {
        *record = (file_record){.data = split->record.data,
                                .length = split->record.length,
                                .json = split->json,
                                .too_large = split->record.length > split->limit,
                                .line = split->record_line};
        return READ_RECORD;
    }
    file->text.length = self->taken = 0;
    if (!file->ended) {
        return READ_WAIT;
    }
    if (split->array_line) {
        fail(error, "it ends inside the array that starts on line %" PRIu64, split->array_line);
        return READ_FAILED;
    }
    return READ_END;
}

static void destroy_lines(void *state) {
    line_file *self = state;
    buffer_free(&self->split.record);
}

const file_parser line_parser = {sizeof(line_file), next_line, destroy_lines};

static read_outcome next_page(void *state, file_content *file, file_record *record, failure *error) {
    (void)error;
    bool *done = state;
    if (*done) {
        return READ_END;
    }
    const bool too_large = file->text.length > file->options->limits.max_bytes;
    if (!file->ended && !too_large) {
        return READ_WAIT;
    }
    *record = (file_record){.data = buffer_text(&file->text),
                            .length = file->text.length,
                            .format = INPUT_HTML,
                            .too_large = too_large,
                            .line = 1};
    *done = true;
    return READ_RECORD;
}

const file_parser html_parser = {sizeof(bool), next_page, NULL};
