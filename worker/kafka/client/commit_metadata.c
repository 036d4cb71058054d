#include "worker/kafka/client/commit_metadata.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "worker/base/hash.h"

#define PREFIX "headtail where="
#define START " start"
#define RECORD " record="

enum { MAX_METADATA = 128 };

commit_metadata commit_metadata_of(const string_list *conditions) {
    uint64_t sum = 0;
    for (size_t i = 0; i < conditions->count; i++) {
        sum += hash_bytes(HASH_START, conditions->items[i], strlen(conditions->items[i]));
    }
    commit_metadata metadata;
    snprintf(metadata.text, sizeof metadata.text, PREFIX "%016" PRIx64, sum);
    return metadata;
}

void commit_metadata_attach(const commit_metadata *metadata, bool start, rd_kafka_topic_partition_list_t *offsets) {
    char text[sizeof metadata->text + sizeof START];
    const size_t length = (size_t)snprintf(text, sizeof text, "%s%s", metadata->text, start ? START : "");
    for (int i = 0; i < offsets->cnt; i++) {
        rd_kafka_topic_partition_t *entry = &offsets->elems[i];
        free(entry->metadata);
        entry->metadata = strdup(text); /* The list frees it. */
        entry->metadata_size = entry->metadata ? length : 0;
    }
}

void commit_metadata_add_record(rd_kafka_topic_partition_t *entry, int64_t offset, uint64_t hash) {
    char *text;
    const int length = asprintf(&text, "%.*s" RECORD "%" PRId64 ":%" PRIx64, (int)entry->metadata_size,
                                entry->metadata ? (const char *)entry->metadata : "", offset, hash);
    if (length >= 0) {
        free(entry->metadata);
        entry->metadata = text;
        entry->metadata_size = (size_t)length;
    }
}

bool commit_metadata_read_record(const rd_kafka_topic_partition_t *commit, int64_t *offset, uint64_t *hash) {
    if (!commit->metadata || commit->metadata_size >= MAX_METADATA) {
        return false;
    }
    char text[MAX_METADATA] = "";
    memcpy(text, commit->metadata, commit->metadata_size);
    char *cursor = strstr(text, RECORD);
    if (!cursor) {
        return false;
    }
    *offset = strtoll(cursor + strlen(RECORD), &cursor, 10);
    if (*offset < 0 || *cursor != ':') {
        return false;
    }
    *hash = strtoull(cursor + 1, NULL, 16);
    return true;
}

static bool is_committed(const rd_kafka_topic_partition_t *entry) {
    return !entry->err && entry->offset >= 0;
}

static bool metadata_has(const rd_kafka_topic_partition_t *entry, const char *text) {
    return entry->metadata && memmem(entry->metadata, entry->metadata_size, text, strlen(text));
}

int commits_count_served(const rd_kafka_topic_partition_list_t *commits) {
    int count = 0;
    for (int i = 0; i < commits->cnt; i++) {
        const rd_kafka_topic_partition_t *entry = &commits->elems[i];
        count += is_committed(entry) && !(metadata_has(entry, PREFIX) && metadata_has(entry, START));
    }
    return count;
}

bool commits_cover_topic(const rd_kafka_topic_partition_list_t *commits, const char *topic) {
    for (int i = 0; i < commits->cnt; i++) {
        const rd_kafka_topic_partition_t *entry = &commits->elems[i];
        if (is_committed(entry) && metadata_has(entry, PREFIX) && strcmp(entry->topic, topic) == 0) {
            return true;
        }
    }
    return false;
}

bool commits_have_other_conditions(const rd_kafka_topic_partition_list_t *commits, const commit_metadata *ours,
                                   const kafka_settings *settings, failure *why) {
    for (int i = 0; i < commits->cnt; i++) {
        const rd_kafka_topic_partition_t *entry = &commits->elems[i];
        if (is_committed(entry) && metadata_has(entry, PREFIX) && !metadata_has(entry, ours->text)) {
            fail(
                why,
                "the group %s has been used with another input.where (%s, partition %d). Workers of one group share the "
                "records, so what one skips no other sees. Unless the conditions were changed on purpose, give each input.where its "
                "own kafka.group",
                settings->group, entry->topic, entry->partition);
            return true;
        }
    }
    return false;
}
