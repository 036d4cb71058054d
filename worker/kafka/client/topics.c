#include "worker/kafka/client/topics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "worker/base/clock.h"
#include "worker/kafka/client/kafka_errors.h"

enum { DEFAULT_MAX_BYTES = 1048588, DESCRIBE_MILLISECONDS = 5000 };

/* A topic that is being created is unknown for a moment. */
static const double CREATION_SECONDS = 2;

/* Short at first, so that a wrong password is told quickly; longer later, for a cluster that is far away. */
static int timeout_since(double since) {
    return (int)(1000 * fmin(0.5 + (clock_seconds() - since) / 2, 2));
}

/* About one topic; or, with no name, about all or none. */
static const rd_kafka_metadata_t *request_metadata(kafka_client *client, const char *name, bool all, failure *error) {
    rd_kafka_t *handle = client_handle(client);
    rd_kafka_topic_t *topic = name ? rd_kafka_topic_new(handle, name, NULL) : NULL;
    const rd_kafka_metadata_t *answer = NULL;
    const double since = clock_seconds();
    while (rd_kafka_metadata(handle, all, topic, &answer, timeout_since(since))) {
        if (!client_may_retry(client, since, error)) {
            break;
        }
    }
    if (topic) {
        rd_kafka_topic_destroy(topic);
    }
    if (answer) {
        client_is_reachable(client);
    }
    return answer;
}

int brokers_reach(kafka_client *client, failure *error) {
    const rd_kafka_metadata_t *answer = request_metadata(client, NULL, false, error);
    if (!answer) {
        return 0;
    }
    const int count = answer->broker_cnt;
    rd_kafka_metadata_destroy(answer);
    if (!count) {
        fail(error, "the cluster at kafka.brokers has no broker that is up");
    }
    return count;
}

static int look_up(kafka_client *client, const char *topic, int32_t *broker, failure *error) {
    for (double first_answer = INFINITY;;) {
        const rd_kafka_metadata_t *answer = request_metadata(client, topic, false, error);
        if (!answer) {
            return 0;
        }
        const rd_kafka_resp_err_t code = answer->topic_cnt ? answer->topics->err : RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
        const int count = code ? 0 : answer->topics->partition_cnt;
        *broker = count ? answer->topics->partitions->leader : -1;
        rd_kafka_metadata_destroy(answer);
        if (count) {
            return count;
        }
        first_answer = fmin(first_answer, clock_seconds());
        const cluster *target = client_cluster(client);
        const bool refused = kafka_explain(target->settings, code, topic, NULL, error);
        if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
            clock_seconds() - first_answer > (refused ? CREATION_SECONDS : target->retry_seconds)) {
            return 0;
        }
        nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    }
}

int topic_count_partitions(kafka_client *client, const char *topic, failure *error) {
    return look_up(client, topic, &(int32_t){0}, error);
}

static void read_config(const rd_kafka_ConfigResource_t *resource, topic_info *info) {
    size_t count;
    const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(resource, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = rd_kafka_ConfigEntry_name(entries[i]), *value = rd_kafka_ConfigEntry_value(entries[i]);
        if (value && strcmp(name, "max.message.bytes") == 0) {
            info->max_bytes = strtoull(value, NULL, 10);
            info->limit_known = true;
        } else if (value && strcmp(name, "cleanup.policy") == 0) {
            info->compacted = strstr(value, "compact") != NULL;
        }
    }
}

/* Many clusters do not let their clients see this, so a failure is no error. */
static void describe_config(rd_kafka_t *handle, const char *topic, int32_t broker, topic_info *info) {
    rd_kafka_queue_t *queue = rd_kafka_queue_new(handle);
    rd_kafka_ConfigResource_t *question = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic);
    rd_kafka_AdminOptions_t *options = rd_kafka_AdminOptions_new(handle, RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS);
    rd_kafka_AdminOptions_set_request_timeout(options, DESCRIBE_MILLISECONDS, NULL, 0);
    if (broker >= 0) {
        rd_kafka_AdminOptions_set_broker(options, broker, NULL, 0);
    }
    rd_kafka_DescribeConfigs(handle, &question, 1, options, queue);
    rd_kafka_event_t *event = rd_kafka_queue_poll(queue, -1);
    if (event && !rd_kafka_event_error(event)) {
        size_t count;
        const rd_kafka_ConfigResource_t **answers =
            rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(event), &count);
        if (count && !rd_kafka_ConfigResource_error(answers[0])) {
            read_config(answers[0], info);
        }
    }
    rd_kafka_event_destroy(event);
    rd_kafka_AdminOptions_destroy(options);
    rd_kafka_ConfigResource_destroy(question);
    rd_kafka_queue_destroy(queue);
}

bool topic_describe(kafka_client *client, const char *topic, topic_info *info, failure *error) {
    int32_t broker;
    *info = (topic_info){.partitions = look_up(client, topic, &broker, error), .max_bytes = DEFAULT_MAX_BYTES};
    if (!info->partitions) {
        return false;
    }
    describe_config(client_handle(client), topic, broker, info);
    const char *given = kafka_property(client_cluster(client)->settings, "message.max.bytes");
    const size_t limit = given ? strtoull(given, NULL, 10) : 0;
    if (limit && (!info->limit_known || limit < info->max_bytes)) {
        info->max_bytes = limit;
    }
    return true;
}

void partitions_add(rd_kafka_topic_partition_list_t *list, const char *topic, int count) {
    for (int32_t partition = 0; partition < count; partition++) {
        if (!rd_kafka_topic_partition_list_find(list, topic, partition)) {
            rd_kafka_topic_partition_list_add(list, topic, partition)->offset = RD_KAFKA_OFFSET_BEGINNING;
        }
    }
}

static bool add_matches(kafka_client *client, rd_kafka_topic_partition_list_t *list, failure *error) {
    const rd_kafka_metadata_t *answer = request_metadata(client, NULL, true, error);
    if (!answer) {
        return false;
    }
    for (int i = 0; i < answer->topic_cnt; i++) {
        if (kafka_is_input(client_cluster(client)->settings, answer->topics[i].topic)) {
            partitions_add(list, answer->topics[i].topic, answer->topics[i].partition_cnt);
        }
    }
    rd_kafka_metadata_destroy(answer);
    return true;
}

rd_kafka_topic_partition_list_t *topics_list_input(kafka_client *client, failure *error) {
    const string_list *topics = &client_cluster(client)->settings->topics;
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(0);
    bool ok = true, patterns = false;
    for (size_t i = 0; ok && i < topics->count; i++) {
        if (topic_is_pattern(topics->items[i])) {
            patterns = true;
            continue;
        }
        const int count = topic_count_partitions(client, topics->items[i], error);
        partitions_add(list, topics->items[i], count);
        ok = count > 0;
    }
    if (!ok || (patterns && !add_matches(client, list, error))) {
        rd_kafka_topic_partition_list_destroy(list);
        return NULL;
    }
    return list;
}

bool group_count_commits(kafka_client *client, rd_kafka_topic_partition_list_t *partitions, int *count,
                         failure *error) {
    const double since = clock_seconds();
    rd_kafka_resp_err_t code;
    while (partitions->cnt && (code = rd_kafka_committed(client_handle(client), partitions, timeout_since(since)))) {
        if (kafka_explain(client_cluster(client)->settings, code, NULL, NULL, error) ||
            !client_may_retry(client, since, error)) {
            return false;
        }
    }
    *count = 0;
    for (int i = 0; i < partitions->cnt; i++) {
        *count += !partitions->elems[i].err && partitions->elems[i].offset >= 0;
    }
    return true;
}

bool group_count_input_commits(kafka_client *client, int *count, failure *error) {
    rd_kafka_topic_partition_list_t *inputs = topics_list_input(client, error);
    if (!inputs) {
        return false;
    }
    const bool ok = group_count_commits(client, inputs, count, error);
    rd_kafka_topic_partition_list_destroy(inputs);
    return ok;
}
