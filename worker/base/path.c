#include "worker/base/path.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

file_path path_of(const char *format, ...) {
    file_path made;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    return made;
}

bool path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

int64_t path_size(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1;
}

bool path_make_folder(const char *path, failure *error) {
    for (size_t length = 0; path[length];) {
        length += 1 + strcspn(path + length + 1, "/");
        const file_path part = path_of("%.*s", (int)length, path);
        const int cause = mkdir(part.text, 0777) == 0 ? 0 : errno;
        if (cause && !path_is_folder(part.text)) {
            return fail(error, "cannot make the folder %s: %s", part.text, strerror(cause));
        }
    }
    return true;
}
