/*
 * One repository of the Hugging Face hub, and its place in the cache that Hugging Face's own tools use, so that
 * neither fetches what the other has:
 *
 *     models--OWNER--NAME/blobs/HASH               a file; a large one is named by its SHA-256
 *     models--OWNER--NAME/snapshots/COMMIT/FILE    a link to it
 *     models--OWNER--NAME/refs/main                the commit
 *
 * A file gets its name only once it is whole and checked, and only one process at a time writes to a repository.
 */
#ifndef WORKER_MODELS_CACHE_H
#define WORKER_MODELS_CACHE_H

#include "worker/base/path.h"
#include "worker/models/download.h"

enum { REPOSITORY_MAX_SMALL_FILE = 64 << 20 };

#define PULL_ELSEWHERE \
    "Where there is a network, `headtail models pull %s --to FOLDER` makes a folder to copy here and name with -m"

typedef struct {
    const char *id;
    file_path cache, folder;
    file_path endpoint, shown_endpoint; /* The second without a password. */
    char token[512];
    bool offline;
    int lock; /* -1 while it is not held. */
} repository;

/* "OWNER/NAME", in the characters that the hub allows. */
bool repository_id_is_valid(const char *id);

/* One part of a path on the hub, such as a revision or a file. */
bool repository_name_is_valid(const char *name);

/* Reads the HF_* variables, and touches nothing. `id` must outlive the repository. */
bool repository_open(repository *repo, const char *id, failure *error);
void repository_close(repository *repo);

/* Waits until no other process is fetching into this repository. */
bool repository_lock(repository *repo, logger *log, failure *error);

typedef struct {
    const char *name, *revision;
    const char *sha256; /* NULL: whatever the hub says that it is. */
    uint64_t max_bytes;
} repository_file;

/* Fetches one file into the cache; the lock must be held. `commit` names the snapshot that gets the link, and is
 * filled in if it is empty. On failure, `status` is HTTP's. */
bool repository_fetch(const repository *repo, repository_file file, digest *commit, long *status, logger *log,
                      failure *error);

/* Replaces a small file under the repository's folder, whole or not at all. */
bool repository_write(const repository *repo, const char *folder, const char *name, const char *text, failure *error);

/* The first word of a small file; "" if it cannot be read. */
void read_first_word(const char *path, char *word, size_t capacity);

#endif
