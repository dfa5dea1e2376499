#include "watch/pace.h"

#include "unit.h"

// However late the looks come and whatever they cost, they stand for all the time and keep to their share.
TEST(all_time_is_covered_within_the_budget) {
    for (int trial = 0; trial < 200; trial++) {
        uint64_t begin = 1 + random_below(NS_PER_S), now = begin, intervals = 0, work = 0, longest_rest = 0;
        uint64_t usual_work = random_below(5 * NS_PER_MS),
                 lateness = random_below(2) * random_below(30 * NS_PER_MS);
        struct pace pace = {50000 + random_below(20 * NS_PER_MS), 1 + random_below(50),
                            random_below(50 * NS_PER_MS)};
        pace_begin(&pace, now);
        for (int look = 0; look < 2000; look++) {
            now = MAX(now, pace.due) + random_below(lateness);
            uint64_t taken = pace_take(&pace, now), cost = random_below(2 * usual_work);
            assert_in_range(taken, 1, UINT32_MAX);
            intervals += taken;
            work += cost;
            pace_charge(&pace, now, cost);
            longest_rest = MAX(longest_rest, pace.due - now);
        }
        assert_in_range(intervals * pace.interval, now - begin, now - begin + pace.interval + longest_rest);
        assert_true(work * pace.rest <=
                    now - begin + (pace.burst + 2 * usual_work) * pace.rest + 3 * pace.interval);
    }
}

TEST(looks_fall_evenly_on_a_cycle_of_one_interval) {
    struct pace pace = {10 * NS_PER_MS, 10, NS_PER_S};
    unsigned in_first_quarter = 0;
    pace_begin(&pace, NS_PER_S);
    for (int look = 0; look < 10000; look++) {
        uint64_t now = pace.due;
        in_first_quarter += now % pace.interval < pace.interval / 4;
        assert_int_equal(pace_take(&pace, now), 1);
        assert_false(pace_charge(&pace, now, 0));
    }
    assert_in_range(in_first_quarter, 2300, 2700);
}

RUN_TESTS(CASE(all_time_is_covered_within_the_budget), CASE(looks_fall_evenly_on_a_cycle_of_one_interval))
