#include "worker/kafka/producer/size_limits.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

bool size_limits_read(const cluster *target, const char *const *topics, size_t count, topic_info *infos,
                      failure *error) {
    kafka_client *probe = client_new(target, &(client_options){.type = RD_KAFKA_PRODUCER}, error);
    bool ok = probe != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        ok = topic_describe(probe, topics[i], &infos[i], error);
    }
    client_free(probe);
    return ok;
}

size_properties size_properties_for(const kafka_settings *settings, size_t least_limit, size_t greatest_limit) {
    enum { DEFAULT_BATCH = 1000000, LIBRARY_MARGIN = 1000, LIBRARY_MAX = 1000000000 };
    const char *given = kafka_property(settings, "batch.size");
    const size_t batch = given ? strtoull(given, NULL, 10) : DEFAULT_BATCH;
    size_properties sizes;
    /* The broker refuses the whole of a batch that is too large, the small messages in it too. */
    snprintf(sizes.batch_size, sizeof sizes.batch_size, "%zu", MIN(batch, least_limit));
    snprintf(sizes.message_max_bytes, sizeof sizes.message_max_bytes, "%zu",
             MIN(greatest_limit, (size_t)LIBRARY_MAX - LIBRARY_MARGIN) + LIBRARY_MARGIN);
    return sizes;
}
