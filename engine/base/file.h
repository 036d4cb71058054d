/* Reading a model's files. Every error is an HT_ERROR_MODEL that starts with the file's path. */
#ifndef HT_ENGINE_BASE_FILE_H
#define HT_ENGINE_BASE_FILE_H

#include <headtail.h>
#include <limits.h>

typedef struct {
    char text[PATH_MAX];
} ht_path;

typedef struct {
    ht_path path;
    int descriptor;
    uint64_t size;
} ht_file;

/* Empty, which names no file, if it would be too long. */
ht_path ht_path_join(const char *folder, const char *name);
bool ht_path_exists(const char *folder, const char *name);

ht_file *ht_file_open(const char *path, ht_error *error);
void ht_file_close(ht_file *file);

/* From any thread. */
bool ht_file_read(const ht_file *file, uint64_t offset, void *out, size_t length, ht_error *error);

/* A whole text file, without its BOM. The caller frees it. */
char *ht_file_read_text(const char *path, size_t *length, ht_error *error);

#endif
