/* Preloaded into a worker. Every delivery is reported as failed, in a way that makes the worker start again. */
#include <dlfcn.h>
#include <librdkafka/rdkafka.h>
#include <string.h>

__attribute__((visibility("default"))) const rd_kafka_message_t *rd_kafka_event_message_next(rd_kafka_event_t *rkev) {
    const void *symbol = dlsym(RTLD_NEXT, "rd_kafka_event_message_next");
    __typeof__(rd_kafka_event_message_next) *real;
    memcpy((void *)&real, (const void *)&symbol, sizeof real);
    rd_kafka_message_t *message = (rd_kafka_message_t *)real(rkev);
    if (message && rd_kafka_event_type(rkev) == RD_KAFKA_EVENT_DR) {
        message->err = RD_KAFKA_RESP_ERR_INVALID_REQUIRED_ACKS;
    }
    return message;
}
