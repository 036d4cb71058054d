/* A librdkafka plug-in that makes a consumer commit each record as it is read. The checker must catch that. */
#include <librdkafka/rdkafka.h>

__attribute__((visibility("default"))) rd_kafka_plugin_f_conf_init_t conf_init;

static rd_kafka_resp_err_t on_consume(rd_kafka_t *handle, rd_kafka_message_t *message, void *opaque) {
    (void)handle, (void)opaque;
    return rd_kafka_offset_store(message->rkt, message->partition, message->offset);
}

static rd_kafka_resp_err_t on_new(rd_kafka_t *handle, const rd_kafka_conf_t *conf, void *opaque, char *reason,
                                  size_t reason_size) {
    (void)conf, (void)opaque, (void)reason, (void)reason_size;
    return rd_kafka_interceptor_add_on_consume(handle, "hasty", on_consume, NULL);
}

rd_kafka_resp_err_t conf_init(rd_kafka_conf_t *conf, void **opaque, char *reason, size_t reason_size) {
    (void)opaque, (void)reason, (void)reason_size;
    return rd_kafka_conf_interceptor_add_on_new(conf, "hasty", on_new, NULL);
}
