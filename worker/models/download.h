/* One file over HTTP, with its SHA-256, a progress bar, and a few more tries where the network fails. */
#ifndef WORKER_MODELS_DOWNLOAD_H
#define WORKER_MODELS_DOWNLOAD_H

#include "worker/base/log.h"
#include "worker/models/digest.h"

typedef struct {
    const char *url;
    const char *token; /* "": none. It is not passed on to another host. */
    const char *label; /* For the progress bar. */
    const char *path;  /* Created or emptied, and removed on failure. */
    uint64_t max_bytes;
} download_request;

typedef struct {
    long status; /* The last HTTP status; 0 if no server answered. */
    digest sha256;
    /* What the hub itself said before any redirect, if it was in hex digits; else "". */
    digest commit, etag;
} download_reply;

/* The message says only what went wrong, not with which file. */
bool download(const download_request *request, download_reply *reply, logger *log, failure *error);

#endif
