#include "recording/quantity.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "profile/quality.h"

struct unit_size {
    const char *name;
    uint64_t size;
};

static const struct {
    const char *advice;
    struct unit_size units[12];
} kinds[] = {
    [QUANTITY_PLAIN] = {"give a plain number", {{"", 1}}},
    [QUANTITY_COUNT] = {"give a number of events, which may end in k, m or g",
                        {{"", 1}, {"k", 1000}, {"m", 1000000}, {"g", 1000000000}}},
    [QUANTITY_BYTES] = {"give a size, which may end in k, m or g",
                        {{"", 1},
                         {"b", 1},
                         {"k", 1 << 10},
                         {"kb", 1 << 10},
                         {"kib", 1 << 10},
                         {"m", 1 << 20},
                         {"mb", 1 << 20},
                         {"mib", 1 << 20},
                         {"g", 1 << 30},
                         {"gb", 1 << 30},
                         {"gib", 1 << 30}}},
    [QUANTITY_TIME] = {"give a time in ns, us, ms, s, min or h",
                       {{"", 1},
                        {"ns", 1},
                        {"us", NS_PER_US},
                        {"\u00b5s", NS_PER_US},
                        {"\u03bcs", NS_PER_US},
                        {"ms", NS_PER_MS},
                        {"s", NS_PER_S},
                        {"sec", NS_PER_S},
                        {"min", 60 * NS_PER_S},
                        {"h", 3600 * NS_PER_S}}},
    [QUANTITY_DURATION] = {"give seconds, or a time in ms, s, min, h or d",
                           {{"", NS_PER_S},
                            {"ms", NS_PER_MS},
                            {"s", NS_PER_S},
                            {"sec", NS_PER_S},
                            {"m", 60 * NS_PER_S},
                            {"min", 60 * NS_PER_S},
                            {"h", 3600 * NS_PER_S},
                            {"d", 86400 * NS_PER_S}}},
    [QUANTITY_FREQUENCY] = {"give a frequency in Hz or kHz",
                            {{"", 1}, {"hz", 1}, {"k", 1000}, {"khz", 1000}}},
    [QUANTITY_PERCENTAGE] = {"give a percentage", {{"", 10000}, {"%", 10000}}},
    [QUANTITY_THOUSANDTHS] = {"give a number, which may end in k or m",
                              {{"", 1000}, {"k", 1000000}, {"m", 1000000000}}},
};

struct decimal {
    uint64_t digits, divisor;
    bool overflows;
};

// Returns what follows the number, or null if there is none.
static const char *read_decimal(const char *text, struct decimal *number) {
    *number = (struct decimal){.divisor = 1};
    bool has_digit = false, has_point = false;
    for (;; text++) {
        if (is_digit(*text)) {
            number->overflows |= ckd_mul(&number->digits, number->digits, 10) ||
                                 ckd_add(&number->digits, number->digits, *text - '0') ||
                                 ckd_mul(&number->divisor, number->divisor, has_point ? 10 : 1);
            has_digit = true;
        } else if (*text == '.' && !has_point) {
            has_point = true;
        } else if (*text != '_' || !has_digit) {
            return has_digit ? text + strspn(text, " ") : nullptr;
        }
    }
}

static void add_limit(struct text *out, enum quantity_kind kind, uint64_t limit) {
    if (kind == QUANTITY_PERCENTAGE)
        text_format(out, "%" PRIu64 "%%", limit / kinds[kind].units[0].size);
    else if (kind == QUANTITY_THOUSANDTHS)
        text_add_ratio(out, (double)limit, 1000, limit % 1000 ? 3 : 0);
    else if (kind == QUANTITY_BYTES)
        text_format(out, "%" PRIu64 "m", limit >> 20);
    else
        quality_add_weight(
            out, limit, kind == QUANTITY_TIME || kind == QUANTITY_DURATION ? UNIT_NANOSECONDS : UNIT_EVENTS);
}

static struct error *out_of_range(const char *name, const char *text, struct quantity_limits limits,
                                  bool is_bare) {
    AUTO_TEXT struct text range = {};
    add_limit(&range, limits.kind, limits.lowest);
    text_add(&range, " to ");
    add_limit(&range, limits.kind, limits.highest);
    return error_create("%s=%s is out of range: give %s%s", name, text, text_string(&range),
                        is_bare && limits.kind == QUANTITY_TIME ? " (a bare number means nanoseconds)" : "");
}

struct error *quantity_parse(const char *name, const char *text, struct quantity_limits limits,
                             uint64_t *value) {
    struct decimal number;
    const char *suffix = read_decimal(text, &number), *advice = kinds[limits.kind].advice;
    if (!suffix)
        return error_create("%s=%s is not a number: %s", name, text, advice);
    const struct unit_size *unit = kinds[limits.kind].units;
    while (unit->name && !text_same_word(unit->name, suffix))
        unit++;
    if (!unit->name)
        return error_create("%s=%s has the wrong unit '%s': %s", name, text, suffix, advice);
    __uint128_t scaled = (__uint128_t)number.digits * unit->size;
    if (number.overflows || scaled / number.divisor < limits.lowest ||
        scaled / number.divisor > limits.highest)
        return out_of_range(name, text, limits, !*suffix);
    if (unit->size == 1 && scaled % number.divisor)
        return error_create("%s=%s is not a whole number", name, text);
    *value = (uint64_t)(scaled / number.divisor);
    return nullptr;
}
