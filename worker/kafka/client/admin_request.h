/* The options and the reply queue of one call to librdkafka's admin API. */
#ifndef WORKER_KAFKA_CLIENT_ADMIN_REQUEST_H
#define WORKER_KAFKA_CLIENT_ADMIN_REQUEST_H

#include <librdkafka/rdkafka.h>

typedef struct {
    rd_kafka_AdminOptions_t *options;
    rd_kafka_queue_t *queue;
} admin_request;

/* With a `broker` of -1, librdkafka chooses one. */
admin_request admin_request_new(rd_kafka_t *handle, rd_kafka_admin_op_t operation, int32_t broker, int milliseconds);
void admin_request_free(admin_request request);

#endif
