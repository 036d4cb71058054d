/* A librdkafka plug-in that drops the first answer to a heartbeat of Kafka 4's protocol that assigns two partitions.
 * The heartbeat then times out, as when the coordinator answers too late. */
#include <librdkafka/rdkafka.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/socket.h>

__attribute__((visibility("default"))) rd_kafka_plugin_f_conf_init_t conf_init;

static rd_kafka_resp_err_t on_request(rd_kafka_t *handle, int socket, const char *broker, int32_t broker_id,
                                      int16_t api, int16_t version, int32_t correlation, size_t size, void *opaque) {
    (void)handle, (void)broker, (void)broker_id, (void)version, (void)correlation, (void)size, (void)opaque;
    enum { GROUP_HEARTBEAT = 68, ONE_PARTITION_BYTES = 73, WAIT_MILLISECONDS = 1000 };
    static bool dropped;
    if (api != GROUP_HEARTBEAT || dropped) {
        return RD_KAFKA_RESP_ERR_NO_ERROR;
    }
    char answer[1024];
    poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, WAIT_MILLISECONDS);
    if (recv(socket, answer, sizeof answer, MSG_PEEK) > ONE_PARTITION_BYTES) {
        dropped = recv(socket, answer, sizeof answer, 0) > 0;
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t on_new(rd_kafka_t *handle, const rd_kafka_conf_t *conf, void *opaque, char *reason,
                                  size_t reason_size) {
    (void)conf, (void)opaque, (void)reason, (void)reason_size;
    return rd_kafka_interceptor_add_on_request_sent(handle, "lose", on_request, NULL);
}

rd_kafka_resp_err_t conf_init(rd_kafka_conf_t *conf, void **opaque, char *reason, size_t reason_size) {
    (void)opaque, (void)reason, (void)reason_size;
    return rd_kafka_conf_interceptor_add_on_new(conf, "lose", on_new, NULL);
}
