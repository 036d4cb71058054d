#include "engine/schedule/lanes.h"

#include <stdlib.h>

struct ht_lane {
    uint64_t id;
    bool named, cancelled;
    size_t members;
    STAILQ_HEAD(, ht_member) waiting;
    TAILQ_ENTRY(ht_lane) turn;  /* While something waits. */
    LIST_ENTRY(ht_lane) bucket; /* While it is named. */
};

void ht_lanes_init(ht_lanes *lanes) {
    *lanes = (ht_lanes){0};
    TAILQ_INIT(&lanes->turns);
}

static size_t bucket_of(uint64_t id) {
    return (id * 0x9e3779b97f4a7c15U >> 32U) % HT_LANE_BUCKETS;
}

static ht_lane *find(const ht_lanes *lanes, uint64_t id) {
    ht_lane *lane = LIST_FIRST(&lanes->buckets[bucket_of(id)]);
    while (lane && lane->id != id) {
        lane = LIST_NEXT(lane, bucket);
    }
    return lane;
}

static ht_lane *add_lane(ht_lanes *lanes, const uint64_t *id) {
    ht_lane *lane = calloc(1, sizeof *lane);
    if (!lane) {
        return NULL;
    }
    STAILQ_INIT(&lane->waiting);
    if (id) {
        lane->id = *id;
        lane->named = true;
        LIST_INSERT_HEAD(&lanes->buckets[bucket_of(*id)], lane, bucket);
    }
    return lane;
}

static void drop_name(ht_lane *lane) {
    if (lane->named) {
        LIST_REMOVE(lane, bucket);
        lane->named = false;
    }
}

static void queue_for_turn(ht_lanes *lanes, ht_lane *lane) {
    if (lane->cancelled) {
        TAILQ_INSERT_HEAD(&lanes->turns, lane, turn);
    } else {
        TAILQ_INSERT_TAIL(&lanes->turns, lane, turn);
    }
}

bool ht_lanes_join(ht_lanes *lanes, const uint64_t *id, ht_member *member) {
    ht_lane *lane = NULL;
    if (id) {
        lane = find(lanes, *id);
    }
    if (!lane) {
        lane = add_lane(lanes, id);
    }
    member->lane = lane;
    if (!lane) {
        return false;
    }
    if (STAILQ_EMPTY(&lane->waiting)) {
        queue_for_turn(lanes, lane);
    }
    STAILQ_INSERT_TAIL(&lane->waiting, member, link);
    lane->members++;
    return true;
}

bool ht_lanes_waiting(const ht_lanes *lanes) {
    return !TAILQ_EMPTY(&lanes->turns);
}

ht_member *ht_lanes_take(ht_lanes *lanes) {
    ht_lane *lane = TAILQ_FIRST(&lanes->turns);
    if (!lane) {
        return NULL;
    }
    ht_member *member = STAILQ_FIRST(&lane->waiting);
    STAILQ_REMOVE_HEAD(&lane->waiting, link);
    TAILQ_REMOVE(&lanes->turns, lane, turn);
    if (!STAILQ_EMPTY(&lane->waiting)) {
        queue_for_turn(lanes, lane);
    }
    return member;
}

void ht_lanes_put_back(ht_lanes *lanes, ht_member *member) {
    if (STAILQ_EMPTY(&member->lane->waiting)) {
        queue_for_turn(lanes, member->lane);
    }
    STAILQ_INSERT_HEAD(&member->lane->waiting, member, link);
}

void ht_lanes_leave(ht_member *member) {
    if (--member->lane->members == 0) {
        drop_name(member->lane);
        free(member->lane);
    }
    member->lane = NULL;
}

void ht_lanes_cancel(ht_lanes *lanes, uint64_t id) {
    ht_lane *lane = find(lanes, id);
    if (!lane) {
        return;
    }
    drop_name(lane);
    lane->cancelled = true;
    if (!STAILQ_EMPTY(&lane->waiting)) {
        TAILQ_REMOVE(&lanes->turns, lane, turn);
        queue_for_turn(lanes, lane);
    }
}

bool ht_lanes_cancelled(const ht_member *member) {
    return member->lane->cancelled;
}
