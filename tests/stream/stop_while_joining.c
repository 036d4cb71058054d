/* A librdkafka plug-in that sends SIGTERM at one moment: the group has let the worker in, but not yet given it a share.
 */
#include <librdkafka/rdkafka.h>
#include <signal.h>
#include <unistd.h>

__attribute__((visibility("default"))) rd_kafka_plugin_f_conf_init_t conf_init;

static rd_kafka_resp_err_t on_request(rd_kafka_t *handle, int socket, const char *broker, int32_t broker_id,
                                      int16_t api, int16_t version, int32_t correlation, size_t size, void *opaque) {
    (void)handle, (void)socket, (void)broker, (void)broker_id, (void)version, (void)correlation, (void)size,
        (void)opaque;
    enum { SYNC_GROUP = 14 };
    if (api == SYNC_GROUP) {
        kill(getpid(), SIGTERM);
        sleep(1); /* This thread is the one that would read the answer. */
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t on_new(rd_kafka_t *handle, const rd_kafka_conf_t *conf, void *opaque, char *reason,
                                  size_t reason_size) {
    (void)conf, (void)opaque, (void)reason, (void)reason_size;
    return rd_kafka_interceptor_add_on_request_sent(handle, "stop", on_request, NULL);
}

rd_kafka_resp_err_t conf_init(rd_kafka_conf_t *conf, void **opaque, char *reason, size_t reason_size) {
    (void)opaque, (void)reason, (void)reason_size;
    return rd_kafka_conf_interceptor_add_on_new(conf, "stop", on_new, NULL);
}
