#include "hotspot/class.h"

#include "unit.h"

TEST(arrays_are_named_as_in_source_code) {
    static const char *const cases[][2] = {
        {"java/lang/String", "java/lang/String"},
        {"[B", "byte[]"},
        {"[[J", "long[][]"},
        {"[Z", "boolean[]"},
        {"[LB;", "B[]"},
        {"B", "B"},
        {"[[Ljava/util/Map$Entry;", "java/util/Map$Entry[][]"},
        {"A$$Lambda$12+0x0000000800c01000", "A$$Lambda"},
        {"[LA$$Lambda+0x00007f01;", "A$$Lambda[]"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        AUTO_TEXT struct text name = {};
        vm_describe_class(cases[i][0], strlen(cases[i][0]), &name);
        assert_string_equal(text_string(&name), cases[i][1]);
    }
}

TEST(any_bytes_are_read_within_their_length) {
    for (int trial = 0; trial < 5000; trial++) {
        size_t length = 1 + random_below(8);
        AUTO_FREE char *bytes = malloc(length);
        AUTO_TEXT struct text name = {};
        for (size_t i = 0; i < length; i++)
            bytes[i] = "[[L;BZ+0x1$"[random_below(12)];
        vm_describe_class(bytes, length, &name);
        assert_in_range(name.bytes.count, 0, 2 * length + strlen("boolean"));
    }
}

RUN_TESTS(CASE(arrays_are_named_as_in_source_code), CASE(any_bytes_are_read_within_their_length))
