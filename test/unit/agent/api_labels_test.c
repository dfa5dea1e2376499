#include <hwagent.h>

#include "os/process.h"
#include "sampler/labels.h"
#include "unit.h"

static uint32_t own_label(void) {
    return label_of_thread(label_key(process_own_tid(), 0));
}

static hwagent_label assert_sets(const char *key, const char *value) {
    uint32_t before = own_label(), wanted;
    hwagent_label outer;
    assert_null(hwagent_label_set(key, value, &outer));
    assert_int_equal(outer, before);
    assert_ok(label_intern(outer, name_of(key), name_of(value), &wanted, &(bool){false}));
    assert_int_equal(own_label(), wanted);
    return outer;
}

// Key and value are cut from one text, so that many differ only in where the one ends.
TEST(a_known_label_is_the_same_as_a_new_one_also_when_there_are_too_many_to_keep) {
    for (int trial = 0; trial < 60000; trial++) {
        for (uint64_t depth = 1 + random_below(3); depth > 0; depth--) {
            char text[8], key[8];
            snprintf(text, sizeof(text), "%03u", (unsigned)random_below(60));
            int length = 1 + (int)random_below(3);
            snprintf(key, sizeof(key), "%.*s", length, text);
            assert_sets(key, text + length);
        }
        hwagent_label_close(0);
        assert_int_equal(own_label(), 0);
    }
}

TEST(a_value_of_any_length) {
    static char value[1 << 17];
    for (size_t length = 1; length < sizeof(value); length *= 2) {
        memset(value, 'v', length);
        for (int again = 0; again < 2; again++)
            hwagent_label_close(assert_sets("long", value));
    }
}

RUN_TESTS(CASE(a_value_of_any_length),
          CASE(a_known_label_is_the_same_as_a_new_one_also_when_there_are_too_many_to_keep))
