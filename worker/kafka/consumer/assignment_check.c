/*
 * With Kafka 4's protocol the coordinator sends a new assignment once, in its answer to a heartbeat. If that heartbeat
 * times out, as it does while the coordinator waits for a dead replica, librdkafka 2.14 never asks again. The group
 * then counts a partition as this worker's, and nobody reads it. So the two views are compared now and then.
 */
#include <string.h>

#include "worker/kafka/client/admin_request.h"
#include "worker/kafka/consumer/consumer.h"
#include "worker/kafka/consumer/consumer_state.h"

enum { QUERY_MILLISECONDS = 1000, HEARTBEATS_BETWEEN_CHECKS = 3 };

static bool owns_exactly(const kafka_consumer *consumer, const partition_list *assigned) {
    if (!assigned) {
        return !consumer_partition(consumer, 0);
    }
    size_t count = 0;
    for (const partition *each; (each = consumer_partition(consumer, count)); count++) {
        if (!partition_list_find((partition_list *)assigned, each)) {
            return false;
        }
    }
    return count == (size_t)assigned->cnt;
}

/* False if the answer does not have this member. */
static bool answer_differs(const kafka_consumer *consumer, rd_kafka_event_t *answer) {
    size_t count;
    const rd_kafka_ConsumerGroupDescription_t **groups =
        rd_kafka_DescribeConsumerGroups_result_groups(rd_kafka_event_DescribeConsumerGroups_result(answer), &count);
    char *own_id = rd_kafka_memberid(consumer->handle);
    bool differs = false;
    for (size_t i = 0; own_id && count && i < rd_kafka_ConsumerGroupDescription_member_count(groups[0]); i++) {
        const rd_kafka_MemberDescription_t *member = rd_kafka_ConsumerGroupDescription_member(groups[0], i);
        if (strcmp(rd_kafka_MemberDescription_consumer_id(member), own_id) == 0) {
            const rd_kafka_MemberAssignment_t *assignment = rd_kafka_MemberDescription_assignment(member);
            differs = !owns_exactly(consumer, rd_kafka_MemberAssignment_partitions(assignment));
        }
    }
    rd_kafka_mem_free(consumer->handle, own_id);
    return differs;
}

/* False if there is no answer for now. */
static bool coordinator_differs(const kafka_consumer *consumer) {
    rd_kafka_t *handle = client_handle(consumer->probe);
    const char *group = consumer->settings->group;
    const admin_request request =
        admin_request_new(handle, RD_KAFKA_ADMIN_OP_DESCRIBECONSUMERGROUPS, -1, QUERY_MILLISECONDS);
    rd_kafka_DescribeConsumerGroups(handle, &group, 1, request.options, request.queue);
    rd_kafka_event_t *answer = rd_kafka_queue_poll(request.queue, QUERY_MILLISECONDS);
    const bool differs = answer && !rd_kafka_event_error(answer) && answer_differs(consumer, answer);
    rd_kafka_event_destroy(answer);
    admin_request_free(request);
    return differs;
}

bool consumer_has_missed_assignment(kafka_consumer *consumer) {
    const uint64_t heartbeats = client_heartbeats(consumer->client);
    if (consumer->state.revoking || heartbeats < consumer->heartbeats_at_check + HEARTBEATS_BETWEEN_CHECKS) {
        return false;
    }
    consumer->heartbeats_at_check = heartbeats;
    /* The first difference may be an assignment that is on its way. Its arrival clears the flag. */
    const bool differed = consumer->assignment_differs;
    consumer->assignment_differs = coordinator_differs(consumer);
    return differed && consumer->assignment_differs;
}
