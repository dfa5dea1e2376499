#include "base/cursor.h"
#include "base/strings.h"
#include "unit.h"

TEST(equal_strings_get_one_id) {
    enum {
        DISTINCT = 20000
    };
    static uint32_t ids[DISTINCT];
    struct strings strings = {};
    uint32_t made = 0;
    for (int round = 0; round < 5 * DISTINCT; round++) {
        char text[32];
        size_t number = random_below(DISTINCT),
               length = (size_t)sprintf(text, "%0*zu", (int)(number % 20), number);
        assert_int_equal(strings_find(&strings, text, length), ids[number]);
        uint32_t id;
        assert_true(strings_intern(&strings, text, length, &id));
        assert_int_equal(id, ids[number] ? ids[number] : ++made);
        assert_string_equal(strings_text(&strings, ids[number] = id), text);
    }
    strings_deinit(&strings);
}

TEST(a_vec_keeps_its_items_while_it_gives_pages_back) {
    VEC(uint32_t) numbers = {};
    for (uint32_t i = 0; i < 3000000; i++)
        assert_true(vec_push(&numbers, i * 7));
    for (uint32_t i = 0; i < numbers.count; i++)
        assert_true(numbers.items[i] == i * 7);
    assert_false(vec_reserve(&numbers, SIZE_MAX / 2));
    vec_deinit(&numbers);
}

TEST(a_cursor_never_leaves_its_bounds) {
    uint8_t bytes[40];
    for (int round = 0; round < 20000; round++) {
        memset(bytes, (int)random_below(256), sizeof(bytes));
        struct cursor whole = cursor_over((uintptr_t)bytes, sizeof(bytes));
        struct cursor part =
            cursor_slice(whole, random_below(2) ? random_below(50) : -random_below(50), random_below(50));
        assert_true(whole.position <= part.position && part.position <= part.end && part.end <= whole.end);
        for (size_t left = cursor_left(&part); !part.failed; left = cursor_left(&part)) {
            size_t size = (size_t)1 << random_below(4);
            uint64_t value = cursor_unsigned(&part, size);
            assert_int_equal(part.failed, size > left);
            assert_int_equal((uint8_t)value, part.failed ? 0 : bytes[0]);
        }
    }
}

// The examples of DWARF 5, section 7.6.
TEST(leb128) {
    static const uint8_t bytes[] = {0xb9, 0x64, 0x7e, 0x80, 0x7f, 0xff, 0x00, 0x80};
    struct cursor cursor = cursor_over((uintptr_t)bytes, sizeof(bytes));
    assert_int_equal(cursor_uleb(&cursor), 12857);
    assert_int_equal(cursor_sleb(&cursor), -2);
    assert_int_equal(cursor_sleb(&cursor), -128);
    assert_int_equal(cursor_sleb(&cursor), 127);
    assert_false(cursor.failed);
    cursor_uleb(&cursor);
    assert_true(cursor.failed);
}

RUN_TESTS(CASE(equal_strings_get_one_id), CASE(a_vec_keeps_its_items_while_it_gives_pages_back),
          CASE(a_cursor_never_leaves_its_bounds), CASE(leb128))
