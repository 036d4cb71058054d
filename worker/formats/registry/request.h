/* One HTTP request to the registry. The credentials go no further than this file, and no message holds them. */
#ifndef WORKER_FORMATS_REGISTRY_REQUEST_H
#define WORKER_FORMATS_REGISTRY_REQUEST_H

#include <jansson.h>

#include "worker/base/buffer.h"
#include "worker/formats/registry/settings.h"
#include "worker/formats/registry/status.h"

/* The registry's error codes. */
enum { NOT_AUTHORIZED = 40301, NO_SUCH_SUBJECT = 40401, NO_SUCH_SCHEMA = 40403 };

typedef struct {
    const registry_settings *settings;
    const char *url; /* What paths are added to. */
    int stop;        /* A descriptor. Once it is readable, requests are given up. */
    double deadline; /* On clock_seconds. */
} registry_call;

typedef struct {
    long status;
    long error_code; /* The registry's own, or 0. */
    json_t *body;    /* The caller's to release. NULL if it is not JSON. */
} registry_reply;

/* Whether the files that the settings name can be read. */
bool request_check_files(const registry_settings *settings, failure *error);

/* GET, or POST if there is a body. OK only for a 2xx status with JSON; otherwise the error says what to do about it.
 * The reply is filled either way, with a status of 0 if none came. */
registry_status registry_request(const registry_call *call, const char *path, const char *body, registry_reply *reply,
                                 failure *error);

/* For an answer that is not what was asked for. */
registry_status not_a_registry(const registry_call *call, const char *path, failure *error);

registry_status registry_no_memory(failure *error);

void append_url_escaped(buffer *url, const char *text);

#endif
