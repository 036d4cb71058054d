#include "worker/kafka/client/topic_id.h"

#include "worker/kafka/client/admin_request.h"

enum { TIMEOUT_MILLISECONDS = 1000 };

#if RD_KAFKA_VERSION < 0x02030000
typedef struct rd_kafka_TopicCollection_s rd_kafka_TopicCollection_t;
typedef struct rd_kafka_TopicDescription_s rd_kafka_TopicDescription_t;
typedef struct rd_kafka_Uuid_s rd_kafka_Uuid_t;

rd_kafka_TopicCollection_t *rd_kafka_TopicCollection_of_topic_names(const char **topics, size_t count);
void rd_kafka_TopicCollection_destroy(rd_kafka_TopicCollection_t *topics);
void rd_kafka_DescribeTopics(rd_kafka_t *handle, const rd_kafka_TopicCollection_t *topics,
                             const rd_kafka_AdminOptions_t *options, rd_kafka_queue_t *queue);
const rd_kafka_TopicDescription_t **rd_kafka_DescribeTopics_result_topics(const rd_kafka_event_t *result,
                                                                          size_t *count);
const rd_kafka_Uuid_t *rd_kafka_TopicDescription_topic_id(const rd_kafka_TopicDescription_t *description);
int64_t rd_kafka_Uuid_most_significant_bits(const rd_kafka_Uuid_t *uuid);
int64_t rd_kafka_Uuid_least_significant_bits(const rd_kafka_Uuid_t *uuid);
#endif

/* Each is NULL if the library that is loaded lacks it. */
#pragma weak rd_kafka_TopicCollection_of_topic_names
#pragma weak rd_kafka_TopicCollection_destroy
#pragma weak rd_kafka_DescribeTopics
#pragma weak rd_kafka_DescribeTopics_result_topics
#pragma weak rd_kafka_TopicDescription_topic_id
#pragma weak rd_kafka_Uuid_most_significant_bits
#pragma weak rd_kafka_Uuid_least_significant_bits

bool topic_ids_are_supported(void) {
    return rd_kafka_TopicDescription_topic_id != NULL;
}

static topic_id id_in_answer(rd_kafka_event_t *answer) {
    if (rd_kafka_event_error(answer)) {
        return (topic_id){0};
    }
    size_t count;
    const rd_kafka_TopicDescription_t **topics = rd_kafka_DescribeTopics_result_topics(answer, &count);
    if (!count) {
        return (topic_id){0};
    }
    const rd_kafka_Uuid_t *id = rd_kafka_TopicDescription_topic_id(topics[0]);
    return (topic_id){rd_kafka_Uuid_most_significant_bits(id), rd_kafka_Uuid_least_significant_bits(id)};
}

topic_id topic_id_read(kafka_client *client, const char *topic, int32_t broker) {
    if (!topic_ids_are_supported()) {
        return (topic_id){0};
    }
    rd_kafka_t *handle = client_handle(client);
    rd_kafka_TopicCollection_t *question = rd_kafka_TopicCollection_of_topic_names(&topic, 1);
    const admin_request request = admin_request_new(handle, RD_KAFKA_ADMIN_OP_ANY, broker, TIMEOUT_MILLISECONDS);
    rd_kafka_DescribeTopics(handle, question, request.options, request.queue);
    rd_kafka_event_t *answer = rd_kafka_queue_poll(request.queue, -1);
    const topic_id id = id_in_answer(answer);
    rd_kafka_event_destroy(answer);
    admin_request_free(request);
    rd_kafka_TopicCollection_destroy(question);
    return id;
}
