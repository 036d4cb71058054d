/* What the whole group has committed, other members' partitions included. */
#include <math.h>
#include <sys/param.h>

#include "worker/base/clock.h"
#include "worker/kafka/client/topics.h"
#include "worker/kafka/consumer/consumer.h"
#include "worker/kafka/consumer/consumer_state.h"

enum { QUERY_MILLISECONDS = 1000 };

static const double CONDITIONS_CHECK_SECONDS = 5;

partition_list *group_offsets_read(kafka_consumer *consumer, const partition_list *partitions) {
    partition_list *commits = rd_kafka_topic_partition_list_copy(partitions);
    if (commits->cnt && rd_kafka_committed(client_handle(consumer->probe), commits, QUERY_MILLISECONDS)) {
        rd_kafka_topic_partition_list_destroy(commits);
        return NULL;
    }
    failure why;
    if (commits_have_other_conditions(commits, &consumer->metadata, consumer->settings, &why)) {
        log_once(consumer->log, LOG_LEVEL_WARNING, "input.where", "%s", why.message);
        consumer->conditions_check_at = INFINITY;
    }
    return commits;
}

/* Two workers that start together may never take a partition over from each other. */
void group_offsets_check_conditions(kafka_consumer *consumer) {
    if (clock_seconds() < consumer->conditions_check_at) {
        return;
    }
    consumer->conditions_check_at = clock_seconds() + CONDITIONS_CHECK_SECONDS;
    partition_list *commits = group_offsets_read(consumer, consumer->inputs);
    if (commits) {
        rd_kafka_topic_partition_list_destroy(commits);
    }
}

bool consumer_count_commits(kafka_consumer *consumer, int *count, failure *error) {
    partition_list *commits = topics_list_input(consumer->probe, error);
    if (!commits) {
        return false;
    }
    const bool ok = group_read_commits(consumer->probe, commits, error);
    *count = commits_count_served(commits);
    rd_kafka_topic_partition_list_destroy(commits);
    return ok;
}

int64_t consumer_count_others_backlog(kafka_consumer *consumer) {
    partition_list *others = rd_kafka_topic_partition_list_copy(consumer->inputs);
    const partition *own;
    for (size_t i = 0; (own = consumer_partition(consumer, i)); i++) {
        rd_kafka_topic_partition_list_del(others, own->topic, own->number);
    }
    partition_list *commits = group_offsets_read(consumer, others);
    rd_kafka_topic_partition_list_destroy(others);
    if (!commits) {
        return -1;
    }
    int64_t backlog = 0;
    for (int i = 0; i < commits->cnt; i++) {
        const rd_kafka_topic_partition_t *commit = &commits->elems[i];
        const int64_t start =
            rd_kafka_topic_partition_list_find(consumer->starts, commit->topic, commit->partition)->offset;
        const int64_t end =
            rd_kafka_topic_partition_list_find(consumer->ends, commit->topic, commit->partition)->offset;
        backlog += MAX(0, end - MAX(start, commit->offset));
    }
    rd_kafka_topic_partition_list_destroy(commits);
    return backlog;
}
