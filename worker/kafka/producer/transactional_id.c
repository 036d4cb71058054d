#include "worker/kafka/producer/transactional_id.h"

#include <sys/random.h>

#include "worker/base/buffer.h"
#include "worker/base/clock.h"
#include "worker/kafka/client/kafka_errors.h"

char *transactional_id_new(const kafka_settings *settings, bool throwaway) {
    const char *given = kafka_property(settings, "transactional.id");
    const char *instance = kafka_property(settings, "group.instance.id");
    uint64_t nonce;
    buffer id = {0};
    if (given && !throwaway) {
        buffer_print(&id, given);
    } else if (instance && !throwaway) {
        buffer_printf(&id, "%s-%s", settings->group, instance);
    } else if (getrandom(&nonce, sizeof nonce, 0) == sizeof nonce) {
        buffer_printf(&id, "%s-%016llx", settings->group, (unsigned long long)nonce);
    } else {
        return NULL;
    }
    return buffer_take(&id);
}

bool transactional_id_register(kafka_client *producer, failure *error) {
    const double since = clock_seconds();
    for (rd_kafka_error_t *cause; (cause = rd_kafka_init_transactions(client_handle(producer), 1000));) {
        const bool retriable = rd_kafka_error_is_retriable(cause);
        const bool refused = kafka_explain_error(client_cluster(producer)->settings, cause, error);
        if (refused) {
            return false;
        }
        if (!retriable || !client_may_retry(producer, since, error)) {
            return fail_within(error, "cannot start transactions (kafka.delivery)");
        }
    }
    return true;
}
