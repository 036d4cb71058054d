#include "worker/formats/registry/blocking.h"

#include <poll.h>

#include "worker/base/clock.h"

bool schemas_open(schema_registry **out, const configuration *config, logger *log, failure *error) {
    const registry_settings *settings = config_settings(config, &registry_options);
    *out = *settings->url ? registry_new(settings, log, error) : NULL;
    return *out || !*settings->url;
}

bool schemas_prepare(schema_registry *registry, const char *topic, const char *schema, double retry_seconds,
                     logger *log, int64_t *id, failure *error) {
    const double since = clock_seconds();
    for (bool said = false; registry; said = true) {
        const registry_status status =
            schema ? registry_schema_id(registry, topic, schema, false, id, error) : registry_check(registry, error);
        if (status == REGISTRY_OK) {
            break;
        }
        if (status == REGISTRY_REFUSED || clock_seconds() - since >= retry_seconds) {
            return false;
        }
        if (!said) {
            log_warning(log, "%s. Waiting for it", error->message);
        }
        nanosleep(&(struct timespec){.tv_nsec = 500000000}, NULL);
    }
    return true;
}

bool schemas_await(schema_registry *registry, failure *error) {
    struct pollfd news = {.fd = registry_descriptor(registry), .events = POLLIN};
    poll(&news, 1, 500);
    registry_take_news(registry);
    return registry_health(registry, error) == REGISTRY_OK;
}
