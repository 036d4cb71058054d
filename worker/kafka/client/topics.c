#include "worker/kafka/client/topics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "worker/base/clock.h"
#include "worker/kafka/client/admin_request.h"
#include "worker/kafka/client/kafka_errors.h"

enum {
    DEFAULT_MAX_BYTES = 1048588,
    EVENT_HUBS_MAX_BYTES = 1046528 - 1024, /* Its limit is on the whole request, so leave room for the header. */
    TRY_MILLISECONDS = 1000,
};

/* A topic that is being created is unknown for a moment. */
static const double CREATION_SECONDS = 2;

static const double SLOW_SECONDS = 20;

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

int topic_count_partitions(kafka_client *client, const char *topic, failure *error) {
    for (double first_answer = INFINITY;;) {
        const rd_kafka_metadata_t *answer = request_metadata(client, topic, false, error);
        if (!answer) {
            return 0;
        }
        const rd_kafka_resp_err_t code = answer->topic_cnt ? answer->topics->err : RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
        const int count = code ? 0 : answer->topics->partition_cnt;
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

/* Many clusters do not let their clients see a topic's settings. Waiting does not change such an answer. */
static bool is_final(rd_kafka_resp_err_t code) {
    switch (code) {
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
        return true;
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
    case RD_KAFKA_RESP_ERR_BROKER_NOT_AVAILABLE:
        return false;
    default:
        return code > RD_KAFKA_RESP_ERR__END; /* The broker's own answer. */
    }
}

static rd_kafka_resp_err_t describe_config(rd_kafka_t *handle, const char *topic, int32_t broker, int milliseconds,
                                           topic_info *info) {
    rd_kafka_ConfigResource_t *question = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic);
    const admin_request request = admin_request_new(handle, RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS, broker, milliseconds);
    rd_kafka_DescribeConfigs(handle, &question, 1, request.options, request.queue);
    rd_kafka_event_t *event = rd_kafka_queue_poll(request.queue, -1);
    rd_kafka_resp_err_t code = rd_kafka_event_error(event);
    if (!code) {
        size_t count;
        const rd_kafka_ConfigResource_t **answers =
            rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(event), &count);
        if (count) {
            code = rd_kafka_ConfigResource_error(answers[0]);
            read_config(answers[0], info);
        }
    }
    rd_kafka_event_destroy(event);
    admin_request_free(request);
    rd_kafka_ConfigResource_destroy(question);
    return code;
}

/* Any broker knows a topic's settings, so this takes one that has just answered. -1: there is none. */
static int32_t find_live_broker(rd_kafka_t *handle, int milliseconds) {
    const rd_kafka_metadata_t *answer;
    if (rd_kafka_metadata(handle, false, NULL, &answer, milliseconds)) {
        return -1;
    }
    int32_t broker = answer->orig_broker_id;
    if (broker < 0 && answer->broker_cnt) {
        broker = answer->brokers[random() % answer->broker_cnt].id; /* A bootstrap address has no id. */
    }
    rd_kafka_metadata_destroy(answer);
    return broker;
}

static bool try_describe(kafka_client *client, const char *topic, int milliseconds, topic_info *info) {
    const kafka_settings *settings = client_cluster(client)->settings;
    *info = (topic_info){.max_bytes = DEFAULT_MAX_BYTES};
    const int32_t broker = find_live_broker(client_handle(client), milliseconds);
    if (broker < 0) {
        return false;
    }
    const rd_kafka_resp_err_t code = describe_config(client_handle(client), topic, broker, milliseconds, info);
    const char *given = kafka_property(settings, "message.max.bytes");
    if (given) {
        const size_t limit = strtoull(given, NULL, 10);
        info->max_bytes = info->limit_known ? MIN(limit, info->max_bytes) : limit;
        return true;
    }
    if (kafka_is_event_hubs(settings)) {
        info->max_bytes = MIN(info->max_bytes, (size_t)EVENT_HUBS_MAX_BYTES);
    }
    return is_final(code);
}

bool topic_try_describe(kafka_client *client, const char *topic, topic_info *info) {
    return try_describe(client, topic, TRY_MILLISECONDS, info);
}

bool topic_describe(kafka_client *client, const char *topic, topic_info *info, failure *error) {
    *info = (topic_info){0};
    const int partitions = topic_count_partitions(client, topic, error);
    if (!partitions) {
        return false;
    }
    const double since = clock_seconds();
    while (!try_describe(client, topic, timeout_since(since), info)) {
        if (clock_seconds() - since > SLOW_SECONDS) {
            log_once(
                client_cluster(client)->log, LOG_LEVEL_WARNING, "DescribeConfigs",
                "no broker tells the settings of the topic %s. Waiting for one; message.max.bytes in kafka.properties gives the limit without asking",
                topic);
        }
        if (!client_may_retry(client, since, error)) {
            return false;
        }
    }
    info->partitions = partitions;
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

bool group_read_commits(kafka_client *client, rd_kafka_topic_partition_list_t *partitions, failure *error) {
    const double since = clock_seconds();
    rd_kafka_resp_err_t code;
    while (partitions->cnt && (code = rd_kafka_committed(client_handle(client), partitions, timeout_since(since)))) {
        if (kafka_explain(client_cluster(client)->settings, code, NULL, NULL, error)) {
            return false;
        }
        if (!client_may_retry(client, since, error)) {
            return fail_within(error,
                               "the group's coordinator does not answer, as on a cluster that is still starting");
        }
    }
    return true;
}

bool partitions_try_read_offsets(kafka_client *client, rd_kafka_topic_partition_list_t *partitions, int64_t which,
                                 int milliseconds) {
    for (int i = 0; i < partitions->cnt; i++) {
        partitions->elems[i].offset = which;
    }
    if (partitions->cnt && rd_kafka_offsets_for_times(client_handle(client), partitions, milliseconds)) {
        return false;
    }
    for (int i = 0; i < partitions->cnt; i++) {
        if (partitions->elems[i].err || partitions->elems[i].offset < 0) {
            return false;
        }
    }
    return true;
}

bool partitions_read_offsets(kafka_client *client, rd_kafka_topic_partition_list_t *partitions, int64_t which,
                             failure *error) {
    const double since = clock_seconds();
    while (!partitions_try_read_offsets(client, partitions, which, timeout_since(since))) {
        if (!client_may_retry(client, since, error)) {
            return fail_within(error, "a partition of input.topics has no leader that answers");
        }
    }
    return true;
}
