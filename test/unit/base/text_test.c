#include <fnmatch.h>
#include <iconv.h>

#include "base/text.h"
#include "unit.h"

static void assert_cleans_to(const char *bytes, size_t length, const char *expected) {
    AUTO_TEXT struct text text = {};
    text_append_utf8(&text, bytes, length);
    assert_string_equal(text_string(&text), expected);
}

TEST(modified_utf8_is_converted) {
    assert_cleans_to("\xed\xa0\xbd\xed\xb8\x80", 6, "\U0001f600");
    assert_cleans_to("a\xc0\x80z", 4, "a\ufffdz");
    assert_cleans_to("\xed\xa0\xbdz", 4, "\ufffdz");
    assert_cleans_to("\u6f22\xe6\xbc", 5, "\u6f22\ufffd");
}

TEST(any_bytes_become_text_that_iconv_accepts_and_then_stay_as_they_are) {
    iconv_t strict = iconv_open("UTF-16LE", "UTF-8");
    for (int round = 0; round < 50000; round++) {
        static const uint8_t interesting[] = {0,    'a',  0x80, 0x90, 0xa0, 0xb8, 0xbf,
                                              0xc0, 0xc3, 0xe0, 0xed, 0xf0, 0xf4, 0xff};
        char bytes[12], wide[128], *out = wide;
        size_t length = 1 + random_below(sizeof(bytes)), room = sizeof(wide);
        for (size_t i = 0; i < length; i++)
            bytes[i] = (char)interesting[random_below(sizeof(interesting))];
        AUTO_TEXT struct text text = {};
        text_append_utf8(&text, bytes, length);
        char *in = text.bytes.items;
        size_t left = text.bytes.count;
        assert_int_equal(strlen(in), left);
        assert_int_equal(iconv(strict, &in, &left, &out, &room), 0);
        assert_cleans_to(text_string(&text), text.bytes.count, text_string(&text));
    }
    iconv_close(strict);
}

static void random_word(char *word, const char *letters) {
    size_t length = random_below(8);
    word[length] = '\0';
    while (length-- > 0)
        word[length] = letters[random_below(strlen(letters))];
}

TEST(globs_agree_with_fnmatch) {
    for (int round = 0; round < 100000; round++) {
        char pattern[8], string[8];
        random_word(pattern, "ab*");
        random_word(string, "ab");
        assert_int_equal(text_matches_glob(pattern, string), fnmatch(pattern, string, 0) == 0);
    }
}

TEST(ratios_are_rounded) {
    AUTO_TEXT struct text text = {};
    text_add_ratio(&text, 2, 3, 2);
    text_add(&text, " ");
    text_add_ratio(&text, 9999, 1000, 1);
    text_add(&text, " ");
    text_add_ratio(&text, 1, 0, 0);
    assert_string_equal(text_string(&text), "0.67 10.0 0");
}

RUN_TESTS(CASE(modified_utf8_is_converted),
          CASE(any_bytes_become_text_that_iconv_accepts_and_then_stay_as_they_are),
          CASE(globs_agree_with_fnmatch), CASE(ratios_are_rounded))
