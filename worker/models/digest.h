/* SHA-256 of files, in hex digits. */
#ifndef WORKER_MODELS_DIGEST_H
#define WORKER_MODELS_DIGEST_H

#include "worker/base/failure.h"

enum { DIGEST_DIGITS = 64 };

typedef struct {
    char text[DIGEST_DIGITS + 1];
} digest;

bool digest_file(const char *path, digest *out, failure *error);

/* How many lower-case hex digits the text starts with. */
size_t digest_digits(const char *text);

#endif
