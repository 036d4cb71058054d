#include "worker/http/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool split_address(monitor_settings *settings) {
    const char *host = settings->listen, *colon = strrchr(host, ':');
    if (!colon) {
        return false;
    }
    size_t length = (size_t)(colon - host);
    if (length >= 2 && host[0] == '[' && host[length - 1] == ']') {
        host++;
        length -= 2;
    }
    char *rest;
    const long port = strtol(colon + 1, &rest, 10);
    snprintf(settings->host, sizeof settings->host, "%.*s", (int)length, host);
    snprintf(settings->port, sizeof settings->port, "%ld", port);
    return length < sizeof settings->host && rest != colon + 1 && !*rest && port >= 0 && port <= UINT16_MAX;
}

static bool finish(void *untyped, const configuration *config, failure *error) {
    monitor_settings *settings = untyped;
    settings->chosen = config_is_set(config, "http.listen");
    if (*settings->listen && !split_address(settings)) {
        return fail_usage(error, "http.listen: it takes HOST:PORT, as in 0.0.0.0:9464, or nothing to turn it off");
    }
    return true;
}

static const option OPTIONS[] = {
    {"http.listen", OPTION_STRING, offsetof(monitor_settings, listen), .fallback = "127.0.0.1:9464",
     .help = "Where `run` serves `/metrics`, `/healthz` and `/readyz`. Empty turns that off."},
    {"http.stall_seconds", OPTION_INTEGER, offsetof(monitor_settings, stall_seconds), .fallback = "60", .min = 1,
     .max = 86400,
     .help = "`/healthz` fails once the model has had work for this long and finished no batch. After twice as long "
             "the worker exits, so that others get its partitions."},
    {0},
};

const option_table monitor_options = {OPTIONS, sizeof(monitor_settings), finish};
