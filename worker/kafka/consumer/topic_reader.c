#include "worker/kafka/consumer/topic_reader.h"

#include "worker/base/clock.h"
#include "worker/kafka/client/kafka_errors.h"
#include "worker/kafka/client/topics.h"

enum { WAIT_MILLISECONDS = 500 };

typedef struct {
    const topic_read_options *plan;
    kafka_client *client;
    rd_kafka_topic_partition_list_t *unfinished;
    uint64_t visited;
} topic_reader;

static bool take_message(topic_reader *self, rd_kafka_message_t *message, failure *error) {
    const char *topic = message->rkt ? rd_kafka_topic_name(message->rkt) : NULL;
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        rd_kafka_topic_partition_list_del(self->unfinished, topic, message->partition);
        return true;
    }
    if (message->err) {
        const cluster *target = client_cluster(self->client);
        /* The group is only named because librdkafka wants one, so no right to it is needed. */
        if (message->err == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED) {
            return true;
        }
        if (kafka_explain(target->settings, message->err, topic, rd_kafka_message_errstr(message), error)) {
            return false;
        }
        log_once(target->log, LOG_LEVEL_WARNING, rd_kafka_err2name(message->err), "%s", error->message);
        return true;
    }
    input_message *record = input_message_new(message, 0);
    const bool ok = record ? self->plan->visit(self->plan->context, record, error) : fail_memory(error);
    input_message_free(record);
    self->visited++;
    return ok;
}

static bool read_all(topic_reader *self, failure *error) {
    const topic_read_options *plan = self->plan;
    rd_kafka_t *handle = client_handle(self->client);
    bool ok = true;
    for (double heard = clock_seconds();
         ok && (plan->follow || self->unfinished->cnt) && (!plan->limit || self->visited < plan->limit);) {
        rd_kafka_message_t *message = rd_kafka_consumer_poll(handle, 0);
        if (!message && (ok = !plan->rest || plan->rest(plan->context, error))) {
            message = rd_kafka_consumer_poll(handle, WAIT_MILLISECONDS);
        }
        if (message) {
            ok = take_message(self, message, error);
            rd_kafka_message_destroy(message);
        }
        heard = message || plan->follow ? clock_seconds() : heard;
        ok = ok && (message || client_may_retry(self->client, heard, error));
    }
    return ok;
}

static rd_kafka_topic_partition_list_t *list_partitions(kafka_client *client, const char *topic, failure *error) {
    if (!topic) {
        return topics_list_input(client, error);
    }
    const int count = topic_count_partitions(client, topic, error);
    rd_kafka_topic_partition_list_t *list = count ? rd_kafka_topic_partition_list_new(count) : NULL;
    partitions_add(list, topic, count);
    return list;
}

bool topic_read(const cluster *target, const topic_read_options *plan, failure *error) {
    const property defaults[] = {{"queued.max.messages.kbytes", "16384"}, {0}};
    /* With Kafka 4's protocol a consumer cannot be given its partitions by hand. */
    const property fixed[] = {
        {"group.protocol", stream_property(target->settings, "group.protocol") ? "classic" : NULL}, {0}};
    topic_reader self = {plan, client_new(target, &(client_options){RD_KAFKA_CONSUMER, defaults, fixed, NULL}, error),
                         NULL, 0};
    self.unfinished = self.client ? list_partitions(self.client, plan->topic, error) : NULL;
    bool ok = self.unfinished != NULL;
    if (ok) {
        const rd_kafka_resp_err_t code = rd_kafka_assign(client_handle(self.client), self.unfinished);
        ok = code ? fail(error, "cannot read the topic: %s", rd_kafka_err2str(code)) : read_all(&self, error);
        rd_kafka_topic_partition_list_destroy(self.unfinished);
    }
    client_free(self.client);
    return ok;
}
