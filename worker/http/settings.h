/* The http.* keys. */
#ifndef WORKER_HTTP_SETTINGS_H
#define WORKER_HTTP_SETTINGS_H

#include "worker/config/option.h"

typedef struct {
    char *listen; /* "": serve nothing. */
    int stall_seconds;
    /* `listen`, taken apart. An empty host is every address. */
    char host[256], port[8];
    bool chosen; /* The user set the address, so it is an error if it is taken. */
} monitor_settings;

extern const option_table monitor_options;

#endif
