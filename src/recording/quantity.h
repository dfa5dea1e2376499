// Numbers with units, as people type them: "10ms", "1.5 s", "512k", "2_000_000". Always decimal.
#pragma once

#include "base/error.h"

enum quantity_kind {
    QUANTITY_PLAIN,
    QUANTITY_COUNT,       // k, m and g are powers of 1000
    QUANTITY_BYTES,       // k, m and g are powers of 1024
    QUANTITY_TIME,        // in nanoseconds, which is also what a bare number means
    QUANTITY_DURATION,    // in nanoseconds, but a bare number means seconds
    QUANTITY_FREQUENCY,   // in hertz
    QUANTITY_PERCENTAGE,  // in millionths of the whole
    QUANTITY_THOUSANDTHS, // of a count
};

struct quantity_limits {
    enum quantity_kind kind;
    uint64_t lowest, highest;
};

// An error starts with "name=text".
[[nodiscard]] struct error *quantity_parse(const char *name, const char *text, struct quantity_limits limits,
                                           uint64_t *value);
