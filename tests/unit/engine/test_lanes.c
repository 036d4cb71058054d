#include "engine/schedule/lanes.h"
#include "tests/unit/test.h"

enum { MEMBERS = 300, LANES = 5 };

typedef struct {
    ht_member member;
    uint64_t lane;
    bool waiting, cancelled;
} item;

typedef struct {
    ht_lanes lanes;
    item items[MEMBERS];
    int joined;
    int passed_over[LANES]; /* Turns that others have had while this lane waited. */
} world;

static const item *first_waiting(const world *all, uint64_t lane, bool cancelled) {
    for (const item *each = all->items; each < all->items + all->joined; each++) {
        if (each->waiting && each->lane == lane && each->cancelled == cancelled) {
            return each;
        }
    }
    return NULL;
}

static void take_one(world *all, bool put_back) {
    item *taken = (item *)ht_lanes_take(&all->lanes);
    assert_true(taken->waiting);
    assert_int_equal(ht_lanes_cancelled(&taken->member), taken->cancelled);
    for (uint64_t lane = 0; !taken->cancelled && lane < LANES; lane++) {
        assert_null(first_waiting(all, lane, true));
        assert_true(lane != taken->lane || first_waiting(all, lane, false) == taken);
        all->passed_over[lane] =
            lane != taken->lane && first_waiting(all, lane, false) ? all->passed_over[lane] + 1 : 0;
        assert_true(all->passed_over[lane] < LANES);
    }
    taken->waiting = put_back;
    if (put_back) {
        ht_lanes_put_back(&all->lanes, &taken->member);
    } else {
        ht_lanes_leave(&taken->member);
    }
}

static void cancel(world *all, uint64_t lane) {
    ht_lanes_cancel(&all->lanes, lane);
    all->passed_over[lane] = 0;
    for (int i = 0; i < all->joined; i++) {
        all->items[i].cancelled |= all->items[i].lane == lane;
    }
}

static void lanes_take_turns_and_keep_their_order(void **state) {
    (void)state;
    for (uint64_t round = 0, seed = 5; round < 100; round++) {
        world all = {0};
        ht_lanes_init(&all.lanes);
        while (all.joined < MEMBERS || ht_lanes_waiting(&all.lanes)) {
            uint64_t lane = (uint64_t)random_between(&seed, 0, LANES - 1);
            int choice = random_between(&seed, 0, 99);
            if (choice < 40 && all.joined < MEMBERS) {
                item *added = &all.items[all.joined++];
                *added = (item){.lane = lane, .waiting = true};
                assert_true(ht_lanes_join(&all.lanes, &lane, &added->member));
            } else if (choice == 40) {
                cancel(&all, lane);
            } else if (ht_lanes_waiting(&all.lanes)) {
                take_one(&all, choice % 2);
            }
        }
        for (int i = 0; i < MEMBERS; i++) {
            assert_false(all.items[i].waiting);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(lanes_take_turns_and_keep_their_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
