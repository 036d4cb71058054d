#include "engine/base/file.h"

#include "engine/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_TEXT_MIB = 64, BOM_BYTES = 3 };

ht_path ht_path_join(const char *folder, const char *name) {
    ht_path path;
    size_t length = strlen(folder);
    const char *slash = length > 0 && folder[length - 1] == '/' ? "" : "/";
    if (snprintf(path.text, sizeof path.text, "%s%s%s", folder, slash, name) >= (int)sizeof path.text) {
        path.text[0] = '\0';
    }
    return path;
}

bool ht_path_exists(const char *folder, const char *name) {
    ht_path path = ht_path_join(folder, name);
    struct stat status;
    return lstat(path.text, &status) == 0;
}

static bool fail_with_errno(const char *path, ht_error *error) {
    char reason[128];
    return ht_fail(error, HT_ERROR_MODEL, "%s: %s", path, strerror_r(errno, reason, sizeof reason));
}

static bool open_regular(ht_file *file, ht_error *error) {
    /* Without O_NONBLOCK, a named pipe in the file's place would hang. */
    file->descriptor = open(file->path.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0) {
        return fail_with_errno(file->path.text, error);
    }
    file->size = (uint64_t)status.st_size;
    if (!S_ISREG(status.st_mode)) {
        return ht_fail(error, HT_ERROR_MODEL, "%s: it is not a regular file", file->path.text);
    }
    return true;
}

ht_file *ht_file_open(const char *path, ht_error *error) {
    ht_file *file = calloc(1, sizeof *file);
    if (!file) {
        ht_set_no_memory(error);
        return NULL;
    }
    snprintf(file->path.text, sizeof file->path.text, "%s", path);
    if (!open_regular(file, error)) {
        ht_file_close(file);
        return NULL;
    }
    return file;
}

void ht_file_close(ht_file *file) {
    if (file && file->descriptor >= 0) {
        close(file->descriptor);
    }
    free(file);
}

bool ht_file_read(const ht_file *file, uint64_t offset, void *out, size_t length, ht_error *error) {
    for (size_t done = 0; done < length;) {
        ssize_t count = pread(file->descriptor, (char *)out + done, length - done, (off_t)(offset + done));
        if (count == 0) {
            return ht_fail(error, HT_ERROR_MODEL, "%s: it became shorter while it was read", file->path.text);
        }
        if (count < 0 && errno != EINTR) {
            return fail_with_errno(file->path.text, error);
        }
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static char *read_whole(const ht_file *file, ht_error *error) {
    if (file->size > (uint64_t)MAX_TEXT_MIB << 20U) {
        ht_set_error(error, HT_ERROR_MODEL, "%s: it is larger than %d MiB", file->path.text, MAX_TEXT_MIB);
        return NULL;
    }
    char *text = calloc(file->size + 1, 1);
    if (!text) {
        ht_set_no_memory(error);
        return NULL;
    }
    if (!ht_file_read(file, 0, text, file->size, error)) {
        free(text);
        return NULL;
    }
    return text;
}

char *ht_file_read_text(const char *path, size_t *length, ht_error *error) {
    ht_file *file = ht_file_open(path, error);
    *length = 0;
    if (!file) {
        return NULL;
    }
    char *text = read_whole(file, error);
    if (text) {
        *length = file->size;
    }
    ht_file_close(file);
    if (*length >= BOM_BYTES && memcmp(text, "\xef\xbb\xbf", BOM_BYTES) == 0) {
        *length -= BOM_BYTES;
        memmove(text, text + BOM_BYTES, *length + 1);
    }
    return text;
}
