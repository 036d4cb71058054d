#include "worker/files/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "worker/files/source.h"
#include "worker/files/splitter.h"

enum { MAX_SNIFFED = 64 * 1024 };

struct file_reader {
    char *const *paths;
    int path_count, next_path;
    file_format format;
    size_t limit;
    uint64_t total_bytes, finished_bytes;
    bool size_known;

    /* Of the file that is being read. */
    source *in;
    const char *name;
    buffer text;
    size_t taken; /* Of the text, by the splitter. */
    bool format_known;
    splitter split;
};

file_format file_format_named(const char *name) {
    return !name ? FILE_FORMAT_AUTO : strcmp(name, "text") == 0 ? FILE_FORMAT_TEXT : FILE_FORMAT_JSON;
}

static const char *path_at(const file_reader *reader, int index) {
    return reader->path_count ? reader->paths[index] : "-";
}

static int file_count(const file_reader *reader) {
    return reader->path_count ? reader->path_count : 1;
}

static const char *name_of(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static bool measure(file_reader *reader, const char *path, failure *error) {
    struct stat status;
    const bool found = strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) == 0
                                              : stat(path, &status) == 0 && access(path, R_OK) == 0;
    if (!found || S_ISDIR(status.st_mode)) {
        return fail_usage(error, "cannot read %s: %s", name_of(path), found ? "it is a folder" : strerror(errno));
    }
    reader->size_known &= S_ISREG(status.st_mode);
    reader->total_bytes += (uint64_t)status.st_size;
    return true;
}

file_reader *file_reader_new(char *const *paths, int path_count, file_format format, size_t max_record_bytes,
                             failure *error) {
    file_reader *reader = malloc(sizeof *reader);
    if (!reader) {
        fail_memory(error);
        return NULL;
    }
    *reader = (file_reader){
        .paths = paths, .path_count = path_count, .format = format, .limit = max_record_bytes, .size_known = true};
    for (int i = 0; i < file_count(reader); i++) {
        if (!measure(reader, path_at(reader, i), error)) {
            free(reader);
            return NULL;
        }
    }
    return reader;
}

void file_reader_free(file_reader *reader) {
    if (reader) {
        source_close(reader->in);
        buffer_free(&reader->text);
        buffer_free(&reader->split.record);
        free(reader);
    }
}

int file_reader_descriptor(const file_reader *reader) {
    return reader->in ? source_descriptor(reader->in) : -1;
}

double file_reader_progress(const file_reader *reader) {
    if (!reader->size_known || !reader->total_bytes) {
        return -1;
    }
    return (double)(reader->finished_bytes + (reader->in ? source_bytes_read(reader->in) : 0)) / reader->total_bytes;
}

static bool is_named_json(const char *path) {
    static const char *const endings[] = {".json", ".jsonl", ".ndjson", ".json.gz", ".jsonl.gz", ".ndjson.gz"};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        if (strlen(path) > strlen(endings[i]) &&
            strcasecmp(path + strlen(path) - strlen(endings[i]), endings[i]) == 0) {
            return true;
        }
    }
    return false;
}

static bool open_next(file_reader *reader, failure *error) {
    const char *path = path_at(reader, reader->next_path++);
    const bool json = reader->format == FILE_FORMAT_JSON || (reader->format == FILE_FORMAT_AUTO && is_named_json(path));
    buffer_free(&reader->split.record);
    reader->split = (splitter){.json = json, .limit = reader->limit};
    reader->format_known = json || reader->format == FILE_FORMAT_TEXT;
    reader->name = name_of(path);
    reader->in = source_open(path, error);
    return reader->in != NULL;
}

/* "[Title in brackets]" is text. JSON lines are still JSON lines if the first of them is damaged. */
static void sniff(file_reader *reader) {
    const char *text = buffer_text(&reader->text), *end = text + reader->text.length;
    if (reader->text.failed) {
        return;
    }
    const char *first = text + strspn(text, " \t\n\x1e");
    const char *opening = *first == '[' ? first + 1 + strspn(first + 1, " \t\n") : first;
    reader->format_known = opening < end || source_has_ended(reader->in) || reader->text.length > MAX_SNIFFED;
    reader->split.json = *opening == '{' || (*first == '[' && (*opening == ']' || *opening == '"')) ||
                         memmem(text, reader->text.length, "\n{\"", 3);
}

static bool refill(file_reader *reader, failure *error) {
    buffer_consume(&reader->text, reader->taken);
    reader->taken = 0;
    if (!source_read(reader->in, &reader->text, error)) {
        return false;
    }
    if (!reader->format_known) {
        sniff(reader);
    }
    return true;
}

/* Called twice if the file's last record ends only with the file. */
static bool end_file(file_reader *reader, failure *error) {
    splitter_finish(&reader->split);
    if (reader->split.ready) {
        return true;
    }
    reader->finished_bytes += source_bytes_read(reader->in);
    source_close(reader->in);
    reader->in = NULL;
    return !reader->split.array_line ||
           fail(error, "it ends inside the array that starts on line %" PRIu64, reader->split.array_line);
}

read_outcome file_reader_next(file_reader *reader, bool wait, file_record *record, failure *error) {
    splitter *split = &reader->split;
    splitter_feed(split, NULL, 0);
    while (!split->ready) {
        bool ok = true;
        if (!reader->in) {
            if (reader->next_path == file_count(reader)) {
                return READ_END;
            }
            ok = open_next(reader, error);
        } else if (reader->format_known && reader->taken < reader->text.length) {
            reader->taken +=
                splitter_feed(split, reader->text.data + reader->taken, reader->text.length - reader->taken);
        } else if (source_has_ended(reader->in)) {
            ok = end_file(reader, error);
        } else if (wait || source_is_ready(reader->in)) {
            ok = refill(reader, error);
        } else {
            return READ_WAIT;
        }
        if (!ok || (split->record.failed && !fail_memory(error))) {
            fail_within(error, "cannot read %s", reader->name);
            return READ_FAILED;
        }
    }
    *record = (file_record){.data = split->record.data,
                            .length = split->record.length,
                            .json = split->json,
                            .too_large = split->record.length > reader->limit,
                            .file = reader->name,
                            .line = split->record_line};
    return READ_RECORD;
}
