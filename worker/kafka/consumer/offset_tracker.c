#include "worker/kafka/consumer/offset_tracker.h"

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

struct account {
    uint64_t epoch;
    void *owner;
    entry *ring; /* Indexed by sequence, modulo a capacity that is a power of two. */
    size_t capacity;
    uint64_t settled, delivered, released, admitted; /* Where each prefix ends; each is at most the next. */
    size_t unconfirmed;
    int64_t settled_offset;
};

struct ledger {
    account **accounts; /* By rising epoch. */
    size_t count;
    uint64_t last_epoch;
};

static entry *entry_at(const account *records, uint64_t sequence) {
    return &records->ring[sequence & (records->capacity - 1)];
}

ledger *ledger_new(void) {
    return calloc(1, sizeof(ledger));
}

void ledger_free(ledger *book) {
    if (book) {
        assert(!book->count);
        free(book->accounts);
        free(book);
    }
}

account *ledger_open(ledger *book, void *owner) {
    account **accounts = realloc(book->accounts, (book->count + 1) * sizeof *accounts);
    if (!accounts) {
        return NULL;
    }
    book->accounts = accounts;
    account *opened = malloc(sizeof *opened);
    if (opened) {
        *opened = (account){.epoch = ++book->last_epoch, .owner = owner, .settled_offset = NO_OFFSET};
        accounts[book->count++] = opened;
    }
    return opened;
}

/* Of the first account whose epoch is not lower. */
static size_t index_of(const ledger *book, uint64_t epoch) {
    size_t low = 0, high = book->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (book->accounts[middle]->epoch < epoch) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void ledger_close(ledger *book, account *closing, void (*drop)(void *item)) {
    const size_t index = index_of(book, closing->epoch);
    book->count--;
    memmove(book->accounts + index, book->accounts + index + 1, (book->count - index) * sizeof *book->accounts);
    for (uint64_t sequence = closing->settled; sequence < closing->admitted; sequence++) {
        const entry *left = entry_at(closing, sequence);
        if (left->state != ENTRY_WORKING && left->state != ENTRY_SENT) {
            drop(left->item);
        }
    }
    free(closing->ring);
    free(closing);
}

void *ledger_owner(const ledger *book, uint64_t epoch) {
    const size_t index = index_of(book, epoch);
    return index < book->count && book->accounts[index]->epoch == epoch ? book->accounts[index]->owner : NULL;
}

void *ledger_owner_at(const ledger *book, size_t index) {
    return index < book->count ? book->accounts[index]->owner : NULL;
}

uint64_t account_epoch(const account *records) {
    return records->epoch;
}

static bool grow(account *records) {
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

bool account_admit(account *records, int64_t next_offset, void *item, ledger_mark *mark) {
    if (account_size(records) == records->capacity && !grow(records)) {
        return false;
    }
    *entry_at(records, records->admitted) = (entry){next_offset, item, ENTRY_WORKING};
    *mark = (ledger_mark){records->epoch, records->admitted++};
    return true;
}

void account_finish(account *records, ledger_mark mark) {
    assert(mark.epoch == records->epoch && entry_at(records, mark.sequence)->state == ENTRY_WORKING);
    entry_at(records, mark.sequence)->state = ENTRY_FINISHED;
}

void *account_next(const account *records) {
    const entry *next = records->released < records->admitted ? entry_at(records, records->released) : NULL;
    return next && next->state == ENTRY_FINISHED ? next->item : NULL;
}

void account_release(account *records) {
    assert(account_next(records));
    entry_at(records, records->released++)->state = ENTRY_SENT;
    records->unconfirmed++;
}

void account_confirm(account *records, ledger_mark mark, bool delivered) {
    assert(mark.epoch == records->epoch && entry_at(records, mark.sequence)->state == ENTRY_SENT);
    entry_at(records, mark.sequence)->state = delivered ? ENTRY_DELIVERED : ENTRY_FAILED;
    records->unconfirmed--;
    while (records->delivered < records->released && entry_at(records, records->delivered)->state == ENTRY_DELIVERED) {
        records->delivered++;
    }
}

int64_t account_committable(const account *records) {
    return records->delivered > records->settled ? entry_at(records, records->delivered - 1)->next_offset
                                                 : records->settled_offset;
}

void *account_settle(account *records) {
    if (records->settled == records->delivered) {
        return NULL;
    }
    const entry *oldest = entry_at(records, records->settled++);
    records->settled_offset = oldest->next_offset;
    return oldest->item;
}

void account_recall(account *records) {
    assert(!records->unconfirmed);
    while (records->released > records->settled) {
        entry_at(records, --records->released)->state = ENTRY_FINISHED;
    }
    records->delivered = records->settled;
}

size_t account_size(const account *records) {
    return records->admitted - records->settled;
}

size_t account_unconfirmed(const account *records) {
    return records->unconfirmed;
}
