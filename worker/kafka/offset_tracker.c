#include "worker/kafka/offset_tracker.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 16 };

typedef enum { ENTRY_WORKING, ENTRY_FINISHED, ENTRY_SENT, ENTRY_DELIVERED, ENTRY_FAILED } entry_state;

typedef struct {
    int64_t next_offset;
    void *item;
    entry_state state;
} entry;

struct partition_offsets {
    uint64_t epoch;
    void *owner;
    entry *ring; /* Indexed by sequence, modulo a capacity that is a power of two. */
    size_t capacity;
    uint64_t settled, delivered, released, admitted; /* Where each prefix ends; each is at most the next. */
    size_t unconfirmed;
    int64_t settled_offset;
};

struct offset_tracker {
    partition_offsets **partitions; /* By rising epoch. */
    size_t count;
    uint64_t last_epoch;
};

static entry *entry_at(const partition_offsets *records, uint64_t sequence) {
    return &records->ring[sequence & (records->capacity - 1)];
}

offset_tracker *offset_tracker_new(void) {
    return calloc(1, sizeof(offset_tracker));
}

void offset_tracker_free(offset_tracker *tracker) {
    if (tracker) {
        assert(!tracker->count);
        free(tracker->partitions);
        free(tracker);
    }
}

partition_offsets *offset_tracker_open(offset_tracker *tracker, void *owner) {
    partition_offsets **partitions = realloc(tracker->partitions, (tracker->count + 1) * sizeof *partitions);
    if (!partitions) {
        return NULL;
    }
    tracker->partitions = partitions;
    partition_offsets *opened = malloc(sizeof *opened);
    if (opened) {
        *opened = (partition_offsets){.epoch = ++tracker->last_epoch, .owner = owner, .settled_offset = NO_OFFSET};
        partitions[tracker->count++] = opened;
    }
    return opened;
}

/* Of the first partition whose epoch is not lower. */
static size_t index_of(const offset_tracker *tracker, uint64_t epoch) {
    size_t low = 0, high = tracker->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (tracker->partitions[middle]->epoch < epoch) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void offset_tracker_close(offset_tracker *tracker, partition_offsets *closing, void (*drop)(void *item)) {
    const size_t index = index_of(tracker, closing->epoch);
    tracker->count--;
    memmove(tracker->partitions + index, tracker->partitions + index + 1,
            (tracker->count - index) * sizeof *tracker->partitions);
    for (uint64_t sequence = closing->settled; sequence < closing->admitted; sequence++) {
        const entry *left = entry_at(closing, sequence);
        if (left->state != ENTRY_WORKING && left->state != ENTRY_SENT) {
            drop(left->item);
        }
    }
    free(closing->ring);
    free(closing);
}

void *offset_tracker_owner(const offset_tracker *tracker, uint64_t epoch) {
    const size_t index = index_of(tracker, epoch);
    return index < tracker->count && tracker->partitions[index]->epoch == epoch ? tracker->partitions[index]->owner
                                                                                : NULL;
}

void *offset_tracker_owner_at(const offset_tracker *tracker, size_t index) {
    return index < tracker->count ? tracker->partitions[index]->owner : NULL;
}

size_t offset_tracker_count(const offset_tracker *tracker) {
    return tracker->count;
}

uint64_t partition_offsets_epoch(const partition_offsets *records) {
    return records->epoch;
}

static bool grow(partition_offsets *records) {
    const size_t capacity = records->capacity ? 2 * records->capacity : FIRST_CAPACITY;
    entry *ring = malloc(capacity * sizeof *ring);
    if (!ring) {
        return false;
    }
    for (uint64_t sequence = records->settled; sequence < records->admitted; sequence++) {
        ring[sequence & (capacity - 1)] = *entry_at(records, sequence);
    }
    free(records->ring);
    records->ring = ring;
    records->capacity = capacity;
    return true;
}

bool partition_offsets_admit(partition_offsets *records, int64_t next_offset, void *item, offset_mark *mark) {
    if (partition_offsets_size(records) == records->capacity && !grow(records)) {
        return false;
    }
    *entry_at(records, records->admitted) = (entry){next_offset, item, ENTRY_WORKING};
    *mark = (offset_mark){records->epoch, records->admitted++};
    return true;
}

void partition_offsets_finish(partition_offsets *records, offset_mark mark) {
    assert(mark.epoch == records->epoch && entry_at(records, mark.sequence)->state == ENTRY_WORKING);
    entry_at(records, mark.sequence)->state = ENTRY_FINISHED;
}

void *partition_offsets_next(const partition_offsets *records) {
    const entry *next = records->released < records->admitted ? entry_at(records, records->released) : NULL;
    return next && next->state == ENTRY_FINISHED ? next->item : NULL;
}

void partition_offsets_release(partition_offsets *records) {
    assert(partition_offsets_next(records));
    entry_at(records, records->released++)->state = ENTRY_SENT;
    records->unconfirmed++;
}

void partition_offsets_confirm(partition_offsets *records, offset_mark mark, bool delivered) {
    assert(mark.epoch == records->epoch && entry_at(records, mark.sequence)->state == ENTRY_SENT);
    entry_at(records, mark.sequence)->state = delivered ? ENTRY_DELIVERED : ENTRY_FAILED;
    records->unconfirmed--;
    while (records->delivered < records->released && entry_at(records, records->delivered)->state == ENTRY_DELIVERED) {
        records->delivered++;
    }
}

int64_t partition_offsets_committable(const partition_offsets *records) {
    return records->delivered > records->settled ? entry_at(records, records->delivered - 1)->next_offset
                                                 : records->settled_offset;
}

void *partition_offsets_settle(partition_offsets *records) {
    if (records->settled == records->delivered) {
        return NULL;
    }
    const entry *oldest = entry_at(records, records->settled++);
    records->settled_offset = oldest->next_offset;
    return oldest->item;
}

void partition_offsets_recall(partition_offsets *records) {
    assert(!records->unconfirmed);
    while (records->released > records->settled) {
        entry_at(records, --records->released)->state = ENTRY_FINISHED;
    }
    records->delivered = records->settled;
}

void partition_offsets_reset(partition_offsets *records) {
    for (uint64_t sequence = records->settled; sequence < records->admitted; sequence++) {
        entry_at(records, sequence)->next_offset = 0;
    }
    records->settled_offset = 0;
}

size_t partition_offsets_size(const partition_offsets *records) {
    return records->admitted - records->settled;
}

size_t partition_offsets_unconfirmed(const partition_offsets *records) {
    return records->unconfirmed;
}
