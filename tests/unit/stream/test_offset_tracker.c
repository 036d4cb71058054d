/* A seeded simulation around the offset_tracker: a model that finishes in any order, a broker that acknowledges in any
 * order or fails, transactions that abort, and partitions that are taken away with work in flight. What the broker
 * holds and what the group has committed are kept apart from the offset_tracker, and checked against it at every step.
 */
#include <stdlib.h>

#include "tests/unit/test.h"
#include "worker/kafka/offset_tracker.h"

enum { PARTITIONS = 3, RECORDS = 120, SEEDS = 400, STEPS = 3000, MAX_LOANS = 4 * STEPS };

typedef struct {
    int partition, index;
    offset_mark mark;
    int *alive;
} item;

typedef struct {
    int64_t offsets[RECORDS]; /* With gaps, as after compaction. */
    int visible[RECORDS];     /* How many copies of its result a reader sees. */
    int pending[RECORDS];     /* How many the open transaction holds. */
    int64_t committed;
    partition_offsets *records; /* NULL while it is not ours. */
    int next_read, next_release, next_settle;
} topic_log;

typedef struct {
    item *items[MAX_LOANS];
    int count;
} loans;

typedef struct {
    uint64_t seed;
    bool transactional, calm;
    offset_tracker *tracker;
    topic_log logs[PARTITIONS];
    loans working, sent;
    bool must_abort;
    int alive;
} world;

static void drop(void *untyped) {
    item *done = untyped;
    --*done->alive;
    free(done);
}

static item *take_any(world *w, loans *from) {
    const int index = random_between(&w->seed, 0, from->count - 1);
    item *taken = from->items[index];
    from->items[index] = from->items[--from->count];
    return taken;
}

static void assign(world *w, topic_log *part) {
    part->records = offset_tracker_open(w->tracker, part);
    for (part->next_read = 0; part->next_read < RECORDS && part->offsets[part->next_read] < part->committed;) {
        part->next_read++;
    }
    part->next_release = part->next_settle = part->next_read;
}

static void revoke(world *w, topic_log *part) {
    w->must_abort |= part->next_release > part->next_settle;
    offset_tracker_close(w->tracker, part->records, drop);
    part->records = NULL;
}

static void read_one(world *w, topic_log *part) {
    item *added = malloc(sizeof *added);
    assert_non_null(added);
    *added = (item){(int)(part - w->logs), part->next_read++, .alive = &w->alive};
    w->alive++;
    assert_true(partition_offsets_admit(part->records, part->offsets[added->index] + 1, added, &added->mark));
    w->working.items[w->working.count++] = added;
}

/* NULL, with the item freed, if it comes back from an assignment that has ended. */
static topic_log *home_of(world *w, item *back) {
    topic_log *home = offset_tracker_owner(w->tracker, back->mark.epoch);
    const topic_log *part = &w->logs[back->partition];
    assert_ptr_equal(home, part->records && partition_offsets_epoch(part->records) == back->mark.epoch ? part : NULL);
    if (!home) {
        drop(back);
    }
    return home;
}

static void finish_one(world *w) {
    item *done = take_any(w, &w->working);
    topic_log *home = home_of(w, done);
    if (home) {
        partition_offsets_finish(home->records, done->mark);
    }
}

static void release_one(world *w, topic_log *part) {
    item *next = partition_offsets_next(part->records);
    if (next) {
        assert_int_equal(next->index, part->next_release++);
        for (int i = 0; i < w->working.count; i++) {
            assert_ptr_not_equal(w->working.items[i], next);
        }
        partition_offsets_release(part->records);
        w->sent.items[w->sent.count++] = next;
    }
}

static void report_one(world *w) {
    item *done = take_any(w, &w->sent);
    const bool delivered = w->calm || random_between(&w->seed, 0, 150) > 0;
    topic_log *part = &w->logs[done->partition];
    (w->transactional ? part->pending : part->visible)[done->index] += delivered;
    w->must_abort |= !delivered;
    if (home_of(w, done)) {
        partition_offsets_confirm(part->records, done->mark, delivered);
    }
}

static void commit_partition(topic_log *part) {
    const int64_t offset = partition_offsets_committable(part->records);
    assert_true(offset == NO_OFFSET || offset >= part->committed);
    part->committed = offset == NO_OFFSET ? part->committed : offset;
    for (item *done; (done = partition_offsets_settle(part->records)); drop(done)) {
        assert_int_equal(done->index, part->next_settle++);
    }
    assert_int_equal(partition_offsets_committable(part->records), offset);
    assert_int_equal(partition_offsets_size(part->records), part->next_read - part->next_settle);
}

static void commit(world *w) {
    const bool aborted = w->transactional && (w->must_abort || (!w->calm && random_between(&w->seed, 0, 3) == 0));
    if (w->transactional && !aborted && w->sent.count) {
        return;
    }
    while (aborted && w->sent.count) {
        report_one(w);
    }
    for (topic_log *part = w->logs; part < w->logs + PARTITIONS; part++) {
        for (int i = 0; i < RECORDS; i++) {
            part->visible[i] += aborted ? 0 : part->pending[i];
            part->pending[i] = 0;
        }
        if (part->records && aborted) {
            assert_int_equal(partition_offsets_unconfirmed(part->records), 0);
            partition_offsets_recall(part->records);
            part->next_release = part->next_settle;
        } else if (part->records) {
            commit_partition(part);
        }
    }
    w->must_abort = false;
}

static void check_promise(const world *w) {
    for (const topic_log *part = w->logs; part < w->logs + PARTITIONS; part++) {
        for (int i = 0; i < RECORDS; i++) {
            const bool committed = part->offsets[i] < part->committed;
            if (w->transactional ? part->visible[i] != committed : committed && !part->visible[i]) {
                fail_msg("record %d is seen %d times, and is%s committed", i, part->visible[i],
                         committed ? "" : " not");
            }
        }
    }
}

static void step(world *w) {
    topic_log *part = &w->logs[random_between(&w->seed, 0, PARTITIONS - 1)];
    const int dice = random_between(&w->seed, 0, 199);
    if (!part->records) {
        assign(w, part);
    } else if (dice < 2 && !w->calm) {
        revoke(w, part);
    } else if (dice < 15) {
        commit(w);
        check_promise(w);
    } else if (dice < 60 && part->next_read < RECORDS) {
        read_one(w, part);
    } else if (dice < 100 && w->working.count) {
        finish_one(w);
    } else if (dice < 150) {
        release_one(w, part);
    } else if (w->sent.count) {
        report_one(w);
    }
}

static void revoke_all(world *w) {
    for (topic_log *part = w->logs; part < w->logs + PARTITIONS; part++) {
        if (part->records) {
            revoke(w, part);
        }
    }
}

static bool is_done(const world *w) {
    bool done = !w->working.count && !w->sent.count;
    for (const topic_log *part = w->logs; part < w->logs + PARTITIONS; part++) {
        done &= part->committed == part->offsets[RECORDS - 1] + 1;
    }
    return done;
}

static void simulate(uint64_t seed, bool transactional) {
    world *w = calloc(1, sizeof *w);
    assert_non_null(w);
    w->seed = seed;
    w->transactional = transactional;
    w->tracker = offset_tracker_new();
    for (topic_log *part = w->logs; part < w->logs + PARTITIONS; part++) {
        for (int i = 0; i < RECORDS; i++) {
            part->offsets[i] = (i ? part->offsets[i - 1] : -1) + random_between(&w->seed, 1, 3);
        }
    }
    for (int steps = random_between(&w->seed, 0, STEPS); steps > 0; steps--) {
        step(w);
    }
    /* Once the faults end, everything is committed. */
    revoke_all(w);
    w->calm = true;
    for (int steps = 0; !is_done(w); steps++) {
        assert_true(steps < 100 * STEPS);
        step(w);
    }
    check_promise(w);
    revoke_all(w);
    assert_null(offset_tracker_owner_at(w->tracker, 0));
    assert_int_equal(w->alive, 0);
    offset_tracker_free(w->tracker);
    free(w);
}

static void nothing_is_committed_before_it_is_delivered(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        simulate(seed, false);
    }
}

static void transactions_show_each_record_exactly_once(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        simulate(seed, true);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_committed_before_it_is_delivered),
        cmocka_unit_test(transactions_show_each_record_exactly_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
