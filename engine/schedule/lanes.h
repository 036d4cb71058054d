/* Whose turn it is. Each lane is a queue, and the lanes that have something waiting take turns. A member is taken for
 * a little work, and either put back at the front of its lane or left out. No locking here. */
#ifndef HT_ENGINE_SCHEDULE_LANES_H
#define HT_ENGINE_SCHEDULE_LANES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

enum { HT_LANE_BUCKETS = 256 };

typedef struct ht_lane ht_lane;

/* Part of whatever waits. */
typedef struct ht_member {
    STAILQ_ENTRY(ht_member) link;
    ht_lane *lane;
} ht_member;

typedef struct {
    TAILQ_HEAD(, ht_lane) turns;
    LIST_HEAD(, ht_lane) buckets[HT_LANE_BUCKETS];
} ht_lanes;

/* Lanes hold no memory once every member has left. */
void ht_lanes_init(ht_lanes *lanes);

/* A null id gives the member a lane of its own. False: out of memory. */
bool ht_lanes_join(ht_lanes *lanes, const uint64_t *id, ht_member *member);

bool ht_lanes_waiting(const ht_lanes *lanes);

/* NULL if nothing waits. Cancelled members come first. */
ht_member *ht_lanes_take(ht_lanes *lanes);
void ht_lanes_put_back(ht_lanes *lanes, ht_member *member);

/* For a member that has been taken and not put back. */
void ht_lanes_leave(ht_member *member);

/* Marks the lane's present members, taken or not. Later ones start a new lane. */
void ht_lanes_cancel(ht_lanes *lanes, uint64_t id);
bool ht_lanes_cancelled(const ht_member *member);

#endif
