#include "sampler/labels.h"

#include "unit.h"

enum {
    KEYS = 6
};

static uint32_t set(uint32_t outer, const char *key, const char *value) {
    uint32_t id;
    bool is_own;
    assert_ok(label_intern(outer, name_of(key), name_of(value), &id, &is_own));
    return id;
}

static uint32_t set_numbered(uint32_t outer, const char *key, unsigned key_number, unsigned value_number) {
    char full_key[32], value[32];
    snprintf(full_key, sizeof(full_key), "%s%u", key, key_number);
    snprintf(value, sizeof(value), "%u", value_number);
    return set(outer, full_key, value);
}

// Each key has one value, the last that was set.
TEST(a_label_is_what_a_map_would_hold) {
    struct profile profile;
    assert_ok(profile_init(&profile, 1, 1 << 26));
    for (int trial = 0; trial < 300; trial++) {
        unsigned model[KEYS] = {}, found[KEYS] = {};
        uint32_t id = 0;
        for (uint64_t step = random_below(12); step > 0; step--) {
            unsigned key = (unsigned)random_below(KEYS);
            id = set_numbered(id, "", key, model[key] = 1 + (unsigned)random_below(3));
        }
        for (uint32_t at = label_in_profile(id, &profile); at; at = profile.labels.items[at].outer) {
            struct label label = profile.labels.items[at];
            int key = *strings_text(&profile.strings, label.key) - '0';
            assert_int_equal(found[key], 0);
            found[key] = (unsigned)(*strings_text(&profile.strings, label.value) - '0');
        }
        assert_memory_equal(found, model, sizeof(model));
    }
    profile_deinit(&profile);
}

TEST(a_key_keeps_its_first_values) {
    uint32_t first = set_numbered(0, "many", 0, 0), other = set(0, "many0", LABEL_OTHER);
    for (unsigned value = 2; value < 2 * LABEL_MOST_VALUES; value++)
        assert_int_equal(set_numbered(0, "many", 0, value) == other, value >= LABEL_MOST_VALUES);
    assert_int_equal(set_numbered(0, "many", 0, 0), first);
}

TEST(a_label_that_is_too_deep_is_left_out) {
    uint32_t id = 0;
    for (unsigned depth = 0; depth < 2 * MAX_LABELS; depth++) {
        uint32_t outer = id;
        id = set_numbered(outer, "deep", depth, 0);
        assert_int_equal(id == outer, depth >= MAX_LABELS - 1);
    }
}

TEST(each_thread_finds_its_own_slot_as_others_come_and_go) {
    static _Atomic uint64_t *slots[20000];
    for (int step = 0; step < 100000; step++) {
        uint32_t number = (uint32_t)random_below(ARRAY_SIZE(slots));
        uint64_t key = number % 2 ? label_key(0, 1 + number / 2) : label_key((pid_t)(1 + number / 2), 0);
        assert_int_equal(label_of_thread(key), slots[number] ? number + 1 : 0);
        if (slots[number]) {
            atomic_store(slots[number], 0);
            slots[number] = nullptr;
        } else {
            assert_non_null(slots[number] = label_claim_slot(key));
            atomic_store(slots[number], key | (number + 1));
        }
    }
}

RUN_TESTS(CASE(a_label_is_what_a_map_would_hold), CASE(a_key_keeps_its_first_values),
          CASE(a_label_that_is_too_deep_is_left_out),
          CASE(each_thread_finds_its_own_slot_as_others_come_and_go))
