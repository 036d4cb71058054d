/*
 * Which offsets may be committed. Nothing here does I/O, and one thread uses it.
 *
 * Each assignment of a partition has its own partition_offsets, with an epoch that is never used again. Its records go
 * through
 *
 *     admit ─▶ finish ─▶ release ─▶ confirm ─▶ settle
 *
 * They finish and are confirmed in any order, but are released and settled only in the order in which they were
 * admitted. So results keep their order, and a committed offset never passes a record that was not delivered.
 *
 * The codec pool owns a record from admit to finish, and the producer from release to confirm. One that comes back
 * after its partition was closed finds no owner, and changes nothing.
 */
#ifndef WORKER_KAFKA_OFFSET_TRACKER_H
#define WORKER_KAFKA_OFFSET_TRACKER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { NO_OFFSET = -1 };

typedef struct offset_tracker offset_tracker;
typedef struct partition_offsets partition_offsets;

typedef struct {
    uint64_t epoch, sequence;
} offset_mark;

offset_tracker *offset_tracker_new(void);

/* Close the partitions first. */
void offset_tracker_free(offset_tracker *tracker);

/* NULL: out of memory. */
partition_offsets *offset_tracker_open(offset_tracker *tracker, void *owner);

/* Calls `drop` for each item that neither the pool nor the producer has. */
void offset_tracker_close(offset_tracker *tracker, partition_offsets *closing, void (*drop)(void *item));

/* The owner of a partition that is still open, or NULL. */
void *offset_tracker_owner(const offset_tracker *tracker, uint64_t epoch);

/* The open partitions' owners, oldest first. NULL past the last. */
void *offset_tracker_owner_at(const offset_tracker *tracker, size_t index);

size_t offset_tracker_count(const offset_tracker *tracker);

uint64_t partition_offsets_epoch(const partition_offsets *records);

/* `next_offset` is what to commit once this record and all before it are delivered. False: out of memory. */
bool partition_offsets_admit(partition_offsets *records, int64_t next_offset, void *item, offset_mark *mark);

void partition_offsets_finish(partition_offsets *records, offset_mark mark);

/* The oldest item that is not released, if it is finished; otherwise NULL. partition_offsets_release then releases it.
 */
void *partition_offsets_next(const partition_offsets *records);
void partition_offsets_release(partition_offsets *records);

/* A record that was not delivered holds up all that follow, until they are recalled. */
void partition_offsets_confirm(partition_offsets *records, offset_mark mark, bool delivered);

/* The offset after the records that are delivered with none missing before them, or NO_OFFSET. */
int64_t partition_offsets_committable(const partition_offsets *records);

/* Takes out the oldest of those records, or returns NULL. */
void *partition_offsets_settle(partition_offsets *records);

/* After an aborted transaction: all that is released and not settled will be released again. None may be unconfirmed.
 */
void partition_offsets_recall(partition_offsets *records);

/* The log has started anew, so the offsets that were admitted mean nothing in it: they all become 0. */
void partition_offsets_reset(partition_offsets *records);

/* Records that are admitted and not settled. */
size_t partition_offsets_size(const partition_offsets *records);

/* Records that are released and not confirmed. */
size_t partition_offsets_unconfirmed(const partition_offsets *records);

#endif
