/*
 * Keeps what librdkafka has fetched ahead within one budget. librdkafka bounds each partition's queue, but never to
 * less than one of the producer's batches, so its memory grows with the partitions. When more of them have a backlog
 * than the budget has room for, they take turns, and the others are paused.
 *
 * librdkafka tells only how many messages a queue has, so its bytes are estimated in two ways, and the greater counts.
 * The mean of the messages that were read misses a sudden run of large ones. The size of the responses that filled the
 * queue misses what compression has saved.
 */
#include <sys/param.h>

#include "worker/base/clock.h"
#include "worker/kafka/consumer/consumer_state.h"

enum {
    MESSAGE_OVERHEAD = 512,        /* What librdkafka allocates for each message. */
    UNKNOWN_QUEUE_BYTES = 4 << 20, /* Reserved for a partition until its first messages are read. */
};

/* Pausing throws away what was fetched, so a turn ends early only once a full queue's worth has been read. */
static const double TURN_SECONDS = 2, LONGEST_TURN_SECONDS = 15;

/* A rebalance may overtake a resume too, and librdkafka does not tell. After this long without a message it is
 * repeated. */
static const double SILENCE_SECONDS = 60;

static const double NEWEST_SIZE_WEIGHT = 1.0 / 64;

static void set_paused(kafka_consumer *consumer, partition *target, bool paused) {
    partition_list *list = rd_kafka_topic_partition_list_new(1);
    partition_list_add(list, target);
    /* Also before resuming: a rebalance may overtake a pause, and resuming a partition that is not paused rewinds it.
     */
    rd_kafka_pause_partitions(consumer->handle, list);
    if (!paused) {
        rd_kafka_resume_partitions(consumer->handle, list);
    }
    rd_kafka_topic_partition_list_destroy(list);
    target->paused = paused;
    target->turn_changed_at = clock_seconds();
    target->read_since_resume = target->checked_messages = target->queue_length = target->fetched_bytes = 0;
}

/* Pausing outdates what is in the queue. Fetching resumes after the last message that was taken out of it. */
void prefetch_pause(kafka_consumer *consumer, partition *target) {
    if (target->paused) {
        return;
    }
    set_paused(consumer, target, true);
    /* librdkafka frees outdated messages only as the queue is read. An error may be left, and is kept. */
    if (!target->unchecked) {
        target->unchecked = rd_kafka_consume_queue(target->queue, 0);
    }
}

static void update_mean(double *mean, double bytes) {
    *mean = *mean > 0 ? *mean + (bytes - *mean) * NEWEST_SIZE_WEIGHT : bytes;
}

void prefetch_note_message(kafka_consumer *consumer, partition *from, const rd_kafka_message_t *message) {
    if (from->queue_length) {
        from->fetched_bytes -= from->fetched_bytes / from->queue_length;
        from->queue_length--;
    }
    if (message->err) {
        from->peak_queue_bytes = 0;
        return;
    }
    const size_t bytes = MESSAGE_OVERHEAD + message->key_len + message->len;
    update_mean(&from->mean_message_bytes, (double)bytes);
    if (!from->peak_queue_bytes) {
        from->peak_queue_bytes = (size_t)((double)(1 + rd_kafka_queue_length(from->queue)) * from->mean_message_bytes);
    }
    from->peak_queue_bytes = MAX(from->peak_queue_bytes, bytes);
    from->read_since_resume += bytes;
    from->read_since_wake += message->len + 1;
    if (from->read_since_wake >= consumer->options.prefetch_bytes / 4) {
        from->read_since_wake = 0;
        client_wake_fetchers(consumer->client);
    }
}

/* Large responses since the last count are shared among the queues by how many messages each has gained. */
static void count_queues(kafka_consumer *consumer) {
    const size_t fetched = client_large_fetch_bytes(consumer->client);
    size_t arrivals = 0;
    partition *each;
    for (size_t i = 0; (each = consumer_partition(consumer, i)); i++) {
        const size_t length = each->has_messages && !each->paused ? rd_kafka_queue_length(each->queue) : 0;
        each->arrivals = length - MIN(length, each->queue_length);
        each->queue_length = length;
        if (!length) {
            each->fetched_bytes = 0;
        }
        arrivals += each->arrivals;
    }
    if (!arrivals) {
        return;
    }
    for (size_t i = 0; (each = consumer_partition(consumer, i)); i++) {
        each->fetched_bytes += (fetched - consumer->charged_fetch_bytes) * each->arrivals / arrivals;
    }
    consumer->charged_fetch_bytes = fetched;
}

/* What the partition's queue takes, or will take again after its next fetch. */
static size_t queue_bytes(partition *each) {
    size_t queued = each->fetched_bytes + each->queue_length * MESSAGE_OVERHEAD;
    size_t by_mean = (size_t)((double)each->queue_length * each->mean_message_bytes);
    /* Until one of these is read, the mean is that of earlier messages. After a huge one, it would have the partition
     * paused again and again before it could read anything. */
    if (!each->read_since_resume) {
        by_mean = MIN(by_mean, UNKNOWN_QUEUE_BYTES + each->queue_length * MESSAGE_OVERHEAD);
    }
    queued = MAX(queued, by_mean);
    if (each->at_end) {
        return queued;
    }
    if (!each->peak_queue_bytes) {
        return MAX(queued, (size_t)UNKNOWN_QUEUE_BYTES);
    }
    each->peak_queue_bytes = MAX(each->peak_queue_bytes, queued);
    return each->peak_queue_bytes;
}

static bool wants_turn(const kafka_consumer *consumer, const partition *each) {
    return each->paused && each->started && !each->must_seek && !each->leaving && !each->blocked &&
           TAILQ_EMPTY(&each->parked) && !(consumer->options.drain && each->at_end);
}

/* A drain never reads what a partition gets after its end, so that would keep its part of the budget. */
static bool has_had_turn(const kafka_consumer *consumer, const partition *each, size_t bytes, double now) {
    if (each->at_end) {
        return consumer->options.drain;
    }
    return now - each->turn_changed_at > (each->read_since_resume >= bytes ? TURN_SECONDS : LONGEST_TURN_SECONDS);
}

typedef struct {
    size_t bytes, queues; /* Of the partitions that are not paused. */
    partition *largest;
    partition *finished; /* One that has had its turn. */
    partition *next;     /* The one that has waited longest. */
} prefetch_summary;

static prefetch_summary summarize(const kafka_consumer *consumer, double now) {
    prefetch_summary summary = {0};
    size_t largest = 0;
    partition *each;
    for (size_t i = 0; (each = consumer_partition(consumer, i)); i++) {
        if (wants_turn(consumer, each) && (!summary.next || each->turn_changed_at < summary.next->turn_changed_at)) {
            summary.next = each;
        }
        const size_t bytes = each->paused ? 0 : queue_bytes(each);
        if (!bytes) {
            continue;
        }
        summary.bytes += bytes;
        summary.queues++;
        if (bytes > largest) {
            largest = bytes;
            summary.largest = each;
        }
        if (has_had_turn(consumer, each, bytes, now)) {
            summary.finished = each;
        }
    }
    return summary;
}

static void end_turn(kafka_consumer *consumer, partition *target) {
    if (target->at_end && !consumer->options.drain) {
        target->at_end = false; /* It has had more since. */
    }
    target->peak_queue_bytes = MAX(target->peak_queue_bytes, target->fetched_bytes);
    prefetch_pause(consumer, target);
}

void prefetch_balance(kafka_consumer *consumer) {
    const size_t budget = consumer->options.prefetch_budget;
    const double now = clock_seconds();
    partition *each;
    for (size_t i = 0; (each = consumer_partition(consumer, i)); i++) {
        if (!each->at_end && !each->read_since_resume && !each->has_messages &&
            now - each->turn_changed_at > SILENCE_SECONDS) {
            prefetch_pause(consumer, each);
        }
    }
    count_queues(consumer);
    prefetch_summary summary = summarize(consumer, now);
    while (summary.bytes > budget && summary.queues > 1) {
        end_turn(consumer, summary.largest);
        summary = summarize(consumer, now);
    }
    bool resumed = false;
    while (summary.next) {
        if (!summary.queues || summary.bytes + queue_bytes(summary.next) <= budget) {
            set_paused(consumer, summary.next, false);
            resumed = true;
        } else if (summary.finished) {
            end_turn(consumer, summary.finished);
        } else {
            break;
        }
        summary = summarize(consumer, now);
    }
    if (resumed) {
        client_wake_fetchers(consumer->client);
    }
}
