#include "worker/kafka/client/admin_request.h"

admin_request admin_request_new(rd_kafka_t *handle, rd_kafka_admin_op_t operation, int32_t broker, int milliseconds) {
    const admin_request request = {rd_kafka_AdminOptions_new(handle, operation), rd_kafka_queue_new(handle)};
    rd_kafka_AdminOptions_set_request_timeout(request.options, milliseconds, NULL, 0);
    if (broker >= 0) {
        rd_kafka_AdminOptions_set_broker(request.options, broker, NULL, 0);
    }
    return request;
}

void admin_request_free(admin_request request) {
    rd_kafka_AdminOptions_destroy(request.options);
    rd_kafka_queue_destroy(request.queue);
}
