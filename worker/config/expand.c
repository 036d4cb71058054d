#include "worker/config/expand.h"

#include <stdlib.h>

#include "worker/base/path.h"
#include "worker/base/source.h"

enum { MAX_FILE_BYTES = 1 << 20 };

static const char NAME_CHARACTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
static const char FILE_PREFIX[] = "file:";

/* Without the line end that editors and `echo` add. */
static bool append_file(const char *path, buffer *out, failure *error) {
    const size_t start = out->length;
    if (!source_read_all(path, start + MAX_FILE_BYTES, out, error)) {
        fail_within(error, "cannot read %s", path);
        error->status = STATUS_USAGE;
        return false;
    }
    while (out->length > start && out->data[out->length - 1] == '\n') {
        out->length--;
    }
    return true;
}

static bool refuse(failure *error) {
    return fail_usage(error, "\"${\" must start ${NAME}, ${NAME:-DEFAULT} or ${file:PATH}; "
                             "write \"$${\" for the two characters");
}

/* `reference` is what stood between the braces. */
static bool append_reference(const char *reference, buffer *out, failure *error) {
    if (strncmp(reference, FILE_PREFIX, strlen(FILE_PREFIX)) == 0) {
        return append_file(reference + strlen(FILE_PREFIX), out, error);
    }
    const int length = (int)strspn(reference, NAME_CHARACTERS);
    const bool has_default = strncmp(reference + length, ":-", 2) == 0;
    if (!length || (reference[length] && !has_default)) {
        return refuse(error);
    }
    const char *value = getenv(path_of("%.*s", length, reference).text);
    if (has_default && !(value && *value)) {
        value = reference + length + 2;
    }
    if (!value) {
        return fail_usage(error, "the variable %s is not set", reference);
    }
    buffer_print(out, value);
    return true;
}

bool expand(const char *text, buffer *out, failure *error) {
    while (*text) {
        if (strncmp(text, "${", 2) != 0) {
            const bool escaped = strncmp(text, "$${", 3) == 0;
            buffer_append(out, text + escaped, 1 + escaped);
            text += escaped ? 3 : 1;
            continue;
        }
        const char *end = strchr(text, '}');
        if (!end || end - text > PATH_MAX) {
            return refuse(error);
        }
        if (!append_reference(path_of("%.*s", (int)(end - text - 2), text + 2).text, out, error)) {
            return false;
        }
        text = end + 1;
    }
    if (out->failed) {
        return fail_memory(error);
    }
    return true;
}
