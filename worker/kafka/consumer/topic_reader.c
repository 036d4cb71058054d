#include "worker/kafka/consumer/topic_reader.h"

#include "worker/base/clock.h"
#include "worker/kafka/client/kafka_errors.h"
#include "worker/kafka/client/topics.h"

enum { WAIT_MILLISECONDS = 500 };

typedef struct {
    const topic_read_options *options;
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
    input_message *record = input_message_new(message, SIZE_MAX, 0);
    if (!record) {
        return fail_memory(error);
    }
    const bool ok = self->options->visit(self->options->context, record, error);
    input_message_free(record);
    self->visited++;
    return ok;
}

static bool wants_more(const topic_reader *self) {
    if (self->options->limit && self->visited >= self->options->limit) {
        return false;
    }
    return self->options->follow || self->unfinished->cnt;
}

static bool read_all(topic_reader *self, failure *error) {
    const topic_read_options *options = self->options;
    rd_kafka_t *handle = client_handle(self->client);
    const rd_kafka_resp_err_t code = rd_kafka_assign(handle, self->unfinished);
    if (code) {
        return fail(error, "cannot read the topic: %s", rd_kafka_err2str(code));
    }
    double heard_at = clock_seconds();
    while (wants_more(self)) {
        rd_kafka_message_t *message = rd_kafka_consumer_poll(handle, 0);
        if (!message) {
            if (options->before_wait && !options->before_wait(options->context, error)) {
                return false;
            }
            message = rd_kafka_consumer_poll(handle, WAIT_MILLISECONDS);
        }
        if (message) {
            const bool ok = take_message(self, message, error);
            rd_kafka_message_destroy(message);
            if (!ok) {
                return false;
            }
            heard_at = clock_seconds();
        } else if (!client_may_retry(self->client, options->follow ? clock_seconds() : heard_at, error)) {
            return false;
        }
    }
    return true;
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

bool topic_read(const cluster *target, const topic_read_options *options, failure *error) {
    const property defaults[] = {{"queued.max.messages.kbytes", "16384"}, {0}};
    /* With Kafka 4's protocol a consumer cannot be given its partitions by hand. */
    const property fixed[] = {{"group.protocol", kafka_property(target->settings, "group.protocol") ? "classic" : NULL},
                              {0}};
    topic_reader self = {.options = options};
    self.client = client_new(target, &(client_options){RD_KAFKA_CONSUMER, defaults, fixed, NULL}, error);
    if (!self.client) {
        return false;
    }
    bool ok = false;
    self.unfinished = list_partitions(self.client, options->topic, error);
    if (self.unfinished) {
        ok = read_all(&self, error);
        rd_kafka_topic_partition_list_destroy(self.unfinished);
    }
    client_free(self.client);
    return ok;
}
