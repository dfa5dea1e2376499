#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static char *reserve(struct text *text, size_t length) {
    if (vec_reserve(&text->bytes, length + 1))
        return text->bytes.items + text->bytes.count;
    text->failed = true;
    return nullptr;
}

void text_append(struct text *text, const char *bytes, size_t length) {
    char *end = reserve(text, length);
    if (!end)
        return;
    memcpy(end, bytes, length);
    end[length] = '\0';
    text->bytes.count += length;
}

void text_add(struct text *text, const char *string) {
    text_append(text, string, strlen(string));
}

void text_format(struct text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *formatted;
    int length = vasprintf(&formatted, format, arguments);
    va_end(arguments);
    if (length < 0) {
        text->failed = true;
        return;
    }
    text_append(text, formatted, (size_t)length);
    free(formatted);
}

void text_add_ratio(struct text *text, double numerator, double denominator, unsigned decimals) {
    uint64_t scale = 1;
    for (unsigned i = 0; i < decimals; i++)
        scale *= 10;
    uint64_t doubled = denominator > 0 ? (uint64_t)(2 * numerator * (double)scale / denominator) : 0;
    uint64_t scaled = (doubled + 1) / 2;
    text_format(text, "%" PRIu64, scaled / scale);
    if (decimals)
        text_format(text, ".%0*" PRIu64, (int)decimals, scaled % scale);
}

enum {
    REPLACEMENT = 0xfffd,
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATES_END = 0xe000,
};

// Reads one sequence, which may spell a surrogate, and advances past it.
static uint32_t utf8_decode(const uint8_t **position, const uint8_t *end) {
    static const uint32_t smallest[] = {1, 0x80, 0x800, 0x10000};
    uint8_t lead = *(*position)++;
    if (in_range(lead, 0x80, 0xc0) || lead >= 0xf8)
        return REPLACEMENT;
    size_t following = lead < 0x80 ? 0 : lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
    uint32_t point = following ? lead & (0x3f >> following) : lead;
    for (size_t i = 0; i < following; i++, (*position)++) {
        if (*position == end || (**position & 0xc0) != 0x80)
            return REPLACEMENT;
        point = point << 6 | (**position & 0x3f);
    }
    return in_range(point, smallest[following], 0x110000) ? point : REPLACEMENT;
}

void text_append_utf8(struct text *text, const char *bytes, size_t length) {
    char *out = reserve(text, length * 3);
    if (!out)
        return;
    for (const uint8_t *position = (const uint8_t *)bytes, *end = position + length; position < end;) {
        if (LIKELY(in_range(*position, 1, 0x80))) {
            *out++ = (char)*position++;
            continue;
        }
        uint32_t point = utf8_decode(&position, end);
        if (in_range(point, HIGH_SURROGATES, LOW_SURROGATES) && position < end) {
            const uint8_t *after = position;
            uint32_t low = utf8_decode(&after, end);
            if (in_range(low, LOW_SURROGATES, SURROGATES_END)) {
                point = 0x10000 + ((point - HIGH_SURROGATES) << 10) + (low - LOW_SURROGATES);
                position = after;
            }
        }
        out += utf8_encode(in_range(point, HIGH_SURROGATES, SURROGATES_END) ? REPLACEMENT : point, out);
    }
    *out = '\0';
    text->bytes.count = (size_t)(out - text->bytes.items);
}

void text_deinit(struct text *text) {
    vec_deinit(&text->bytes);
}

char *text_trim(char *string) {
    size_t length = strlen(string);
    while (length > 0 && strchr(BLANKS, string[length - 1]))
        string[--length] = '\0';
    return string + strspn(string, BLANKS);
}

static int fold(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool text_same_word(const char *a, const char *b) {
    for (; *a && fold(*a) == fold(*b); a++)
        b++;
    return fold(*a) == fold(*b);
}

bool text_matches_glob(const char *pattern, const char *string) {
    const char *after_star = nullptr, *retry = nullptr;
    while (*string) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = string;
        } else if (*pattern == *string) {
            pattern++;
            string++;
        } else if (after_star) {
            pattern = after_star;
            string = ++retry;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

static size_t edit_distance(const char *typed, const char *word) {
    enum {
        LONGEST = 63
    };
    size_t row[LONGEST + 1], length = strnlen(word, LONGEST);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; i < LONGEST && typed[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (fold(typed[i]) != fold(word[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

void suggestion_offer(struct suggestion *suggestion, const char *word) {
    size_t distance = edit_distance(suggestion->typed, word);
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = word;
        suggestion->distance = distance;
    }
}
