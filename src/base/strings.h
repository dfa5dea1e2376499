// Interned strings: equal text gets one id, and ids count up from 1. Id 0 is the empty string.
// All zero is an empty table.
#pragma once

#include "base/index.h"
#include "base/vec.h"

struct strings {
    VEC(char) bytes;    // each string, then a NUL
    VEC(uint32_t) ends; // of string i + 1 in bytes, after its NUL
    struct index index;
};

// The id of the text, or 0 if it has none.
uint32_t strings_find(const struct strings *strings, const char *text, size_t length);
[[nodiscard]] bool strings_intern(struct strings *strings, const char *text, size_t length, uint32_t *id);

static inline size_t strings_begin(const struct strings *strings, uint32_t id) {
    return id > 1 ? strings->ends.items[id - 2] : 0;
}

// Valid until the table next grows.
static inline const char *strings_text(const struct strings *strings, uint32_t id) {
    return id ? strings->bytes.items + strings_begin(strings, id) : "";
}

static inline size_t strings_length(const struct strings *strings, uint32_t id) {
    return id ? strings->ends.items[id - 1] - strings_begin(strings, id) - 1 : 0;
}

// One more than the highest id.
static inline uint32_t strings_count(const struct strings *strings) {
    return (uint32_t)strings->ends.count + 1;
}

static inline size_t strings_bytes(const struct strings *strings) {
    return vec_bytes(&strings->bytes) + vec_bytes(&strings->ends) + index_bytes(&strings->index);
}

void strings_deinit(struct strings *strings);
