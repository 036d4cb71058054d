/*
 * Which offsets may be committed. Nothing here does I/O, and one thread uses it.
 *
 * Each assignment of a partition has an account, with an epoch that is never used again. Its records go through
 *
 *     admit ─▶ finish ─▶ release ─▶ confirm ─▶ settle
 *
 * They finish and are confirmed in any order, but are released and settled only in the order in which they were
 * admitted. So results keep their order, and a committed offset never passes a record that was not delivered.
 *
 * A record is out on loan from admit to finish (the model has it) and from release to confirm (the producer has
 * it). One that comes back after its account was closed finds no account, and changes nothing.
 */
#ifndef WORKER_KAFKA_CONSUMER_OFFSET_TRACKER_H
#define WORKER_KAFKA_CONSUMER_OFFSET_TRACKER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { NO_OFFSET = -1 };

typedef struct ledger ledger;
typedef struct account account;

typedef struct {
    uint64_t epoch, sequence;
} ledger_mark;

ledger *ledger_new(void);

/* Close the accounts first. */
void ledger_free(ledger *book);

/* NULL: out of memory. */
account *ledger_open(ledger *book, void *owner);

/* Calls `drop` for each item that is not out on loan. */
void ledger_close(ledger *book, account *closing, void (*drop)(void *item));

/* The owner of an account that is still open, or NULL. */
void *ledger_owner(const ledger *book, uint64_t epoch);

/* The open accounts' owners, oldest first. NULL past the last. */
void *ledger_owner_at(const ledger *book, size_t index);

uint64_t account_epoch(const account *records);

/* `next_offset` is what to commit once this record and all before it are delivered. False: out of memory. */
bool account_admit(account *records, int64_t next_offset, void *item, ledger_mark *mark);

void account_finish(account *records, ledger_mark mark);

/* The oldest item that is not released, if it is finished; otherwise NULL. account_release then releases it. */
void *account_next(const account *records);
void account_release(account *records);

/* A record that was not delivered holds up all that follow, until they are recalled. */
void account_confirm(account *records, ledger_mark mark, bool delivered);

/* The offset after the records that are delivered with none missing before them, or NO_OFFSET. */
int64_t account_committable(const account *records);

/* Takes out the oldest of those records, or returns NULL. */
void *account_settle(account *records);

/* After an aborted transaction: all that is released and not settled will be released again. None may be on loan. */
void account_recall(account *records);

/* Records that are admitted and not settled. */
size_t account_size(const account *records);

/* Records that are released and not confirmed. */
size_t account_unconfirmed(const account *records);

#endif
