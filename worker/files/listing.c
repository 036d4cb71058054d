#include "worker/files/listing.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "worker/base/path.h"
#include "worker/files/detect.h"

const char *file_name_of(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static bool cannot_read(const char *path, int code, failure *error) {
    return fail_usage(error, "cannot read %s: %s", file_name_of(path), strerror(code));
}

static bool add_file(file_listing *listing, const char *path, failure *error) {
    struct stat status;
    if (strcmp(path, "-") == 0) {
        if (fstat(STDIN_FILENO, &status) != 0) {
            return cannot_read(path, errno, error);
        }
    } else if (stat(path, &status) != 0 || access(path, R_OK) != 0) {
        return cannot_read(path, errno, error);
    }
    char *copy = strdup(path);
    if (!copy || !array_push(&listing->paths, copy)) {
        free(copy);
        return fail_memory(error);
    }
    listing->has_stream |= !S_ISREG(status.st_mode);
    listing->total_bytes += (uint64_t)status.st_size;
    return true;
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Adds the files with the ending of `only`, or all for INPUT_AUTO, and counts the others. */
static bool add_files_in(file_listing *listing, const char *folder, input_format only, size_t *left_out,
                         failure *error) {
    FTS *walk = fts_open((char *const[]){(char *)folder, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!walk) {
        return cannot_read(folder, errno, error);
    }
    bool ok = true;
    for (FTSENT *entry; ok && (entry = fts_read(walk));) {
        if (entry->fts_level > 0 && entry->fts_name[0] == '.') {
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS) {
            ok = cannot_read(entry->fts_path, entry->fts_errno, error);
        } else if (entry->fts_info != FTS_F && entry->fts_info != FTS_SLNONE) {
            continue;
        } else if (only == INPUT_AUTO || format_of_path(entry->fts_name) == only) {
            ok = add_file(listing, entry->fts_path, error);
        } else {
            ++*left_out;
        }
    }
    fts_close(walk);
    return ok;
}

static bool add_folder(file_listing *listing, const char *folder, const file_options *options, failure *error) {
    const size_t before = listing->paths.count;
    size_t left_out = 0;
    if (!add_files_in(listing, folder, options->format, &left_out, error)) {
        return false;
    }
    if (listing->paths.count == before && left_out) {
        return add_files_in(listing, folder, INPUT_AUTO, &left_out, error);
    }
    if (listing->paths.count == before) {
        log_warning(options->log, "the folder %s has no files", folder);
    } else if (left_out) {
        log_info(options->log, "%s: left out %zu of its files, whose endings are not those of the format", folder,
                 left_out);
    }
    return true;
}

bool file_listing_add(file_listing *listing, const char *path, const file_options *options, failure *error) {
    if (strcmp(path, "-") != 0 && path_is_folder(path)) {
        return add_folder(listing, path, options, error);
    }
    return add_file(listing, path, error);
}

void file_listing_free(file_listing *listing) {
    for (size_t i = 0; i < listing->paths.count; i++) {
        free(listing->paths.items[i]);
    }
    free(listing->paths.items);
}
