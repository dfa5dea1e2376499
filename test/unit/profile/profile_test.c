#include "profile/profile.h"
#include "unit.h"

enum {
    LONGEST = 12
};

TEST(each_path_has_one_node_and_reads_back) {
    static uint32_t nodes[1 << (LONGEST + 1)]; // by the path as bits, after a leading one
    struct tree tree = {};
    for (int round = 0; round < 20000; round++) {
        uint32_t path[LONGEST], node;
        size_t length = 1 + random_below(LONGEST), bits = 1, known = 0;
        for (size_t i = 0; i < length; i++) {
            path[i] = 1 + (uint32_t)random_below(2);
            bits = bits * 2 + path[i] - 1;
            known += nodes[bits] != 0;
        }
        assert_int_equal(tree_match(&tree, path, length, &node), known);
        assert_true(tree_extend(&tree, path + known, length - known, &node));
        for (; length-- > 0; node = tree_parent(&tree, node), bits /= 2) {
            assert_int_equal(tree_label(&tree, node), path[length]);
            assert_true(nodes[bits] == 0 || nodes[bits] == node);
            nodes[bits] = node;
        }
        assert_int_equal(node, TREE_ROOT);
    }
    tree_deinit(&tree);
}

TEST(at_the_memory_limit_totals_are_kept_and_cuts_are_marked) {
    enum {
        LIMIT = 1 << 20,
        SAMPLES = 200000
    };
    struct profile profile;
    assert_ok(profile_init(&profile, 2, LIMIT));
    for (int round = 0; round < SAMPLES; round++) {
        uint32_t path[LONGEST + 1];
        char name[32];
        for (size_t i = 0; i < LONGEST; i++) {
            sprintf(name, "f%u", (unsigned)random_below(1 << (2 * i)));
            path[i] = profile_marker(&profile, name);
        }
        uint32_t thread =
            profile_thread(&profile, (struct name){"t", 1}, (struct profile_thread){.tid = round / 100});
        profile_add(&profile, (struct sighting){thread, 0, path, LONGEST}, round % 2,
                    &(struct amount){1, 10 + round % 2}, 1);
    }
    assert_in_range(profile_bytes(&profile), LIMIT / 2, LIMIT + 1024);
    for (size_t metric = 0; metric < 2; metric++) {
        struct amount total = {}, cut = {};
        for (size_t row = 0; row < profile.rows.count; row++) {
            amount_add(&total, *profile_amount(&profile, row, metric));
            if (tree_label(&profile.tree, profile.rows.items[row].node) == profile.truncated_frame)
                amount_add(&cut, *profile_amount(&profile, row, metric));
        }
        assert_int_equal(total.weight, SAMPLES / 2 * (10 + metric));
        assert_int_equal(profile.metrics[metric].sample_weight, 10 + metric);
        assert_int_equal(cut.samples, profile.metrics[metric].over_limit);
        assert_in_range(cut.samples, 1, total.samples - 1);
    }
    profile_deinit(&profile);
}

// A thousand stacks for a simulated day, each in its own part of it or all the time.
TEST(the_timeline_stays_within_its_share_and_keeps_each_sample_near_its_time) {
    enum {
        LIMIT = 4 << 20,
        STACKS = 1000,
        SAMPLES = 500000
    };
    const uint64_t day = 86400 * NS_PER_S;
    for (int is_mixed = 0; is_mixed < 2; is_mixed++) {
        CLEANUP(profile_deinit) struct profile profile;
        assert_ok(profile_init(&profile, 1, LIMIT));
        for (uint32_t i = 0; i < SAMPLES; i++) {
            uint32_t path[2] = {1 + (is_mixed ? (uint32_t)random_below(STACKS) : i / (SAMPLES / STACKS))};
            uint64_t time = day / SAMPLES * i;
            profile_add(&profile, (struct sighting){0, time, path, 1}, 0, &(struct amount){1, time}, 1);
        }
        assert_int_equal(profile.metrics[0].over_limit, 0);
        assert_in_range(profile_bytes(&profile), 0, LIMIT / 16 + 100 * STACKS);
        assert_in_range(day / profile.timeline.slice, is_mixed ? 4 : MAX_SLICES / 2, MAX_SLICES);
        uint64_t samples = 0;
        for (size_t i = 0; i < profile.rows.count; i++) {
            struct amount amount = *profile_amount(&profile, i, 0);
            samples += amount.samples;
            if (amount.samples)
                assert_int_equal(amount.weight / amount.samples / profile.timeline.slice,
                                 profile.rows.items[i].slice);
        }
        assert_int_equal(samples, SAMPLES);
    }
}

TEST(a_span_is_spread_evenly_and_whole) {
    for (int trial = 0; trial < 500; trial++) {
        CLEANUP(profile_deinit) struct profile profile;
        assert_ok(profile_init(&profile, 1, SIZE_MAX));
        uint64_t time = 1 + random_below(100 * NS_PER_S), span = random_below(time),
                 samples = 1 + random_below(5000);
        struct amount amount = {samples, samples * 1000 + random_below(1000)}, sum = {};
        profile_spread(&profile, profile.rows.items[0], time, span, 0, amount);
        uint64_t slice = profile.timeline.slice,
                 most = span / samples ? slice / (span / samples) + 1 : samples;
        for (size_t row = 0; row < profile.rows.count; row++) {
            struct amount part = *profile_amount(&profile, row, 0);
            amount_add(&sum, part);
            assert_in_range(part.samples, 0, most);
            if (part.samples)
                assert_in_range(profile.rows.items[row].slice, (time - span) / slice, time / slice);
        }
        assert_memory_equal(&sum, &amount, sizeof(sum));
        assert_memory_equal(&profile.metrics[0].total, &amount, sizeof(sum));
    }
}

RUN_TESTS(CASE(a_span_is_spread_evenly_and_whole),
          CASE(the_timeline_stays_within_its_share_and_keeps_each_sample_near_its_time),
          CASE(each_path_has_one_node_and_reads_back),
          CASE(at_the_memory_limit_totals_are_kept_and_cuts_are_marked))
