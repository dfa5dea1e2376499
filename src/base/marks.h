// A set of small ids.
#pragma once

#include <string.h>

#include "base/util.h"

struct marks {
    uint64_t *bits;
    size_t size;
};

// For ids below `count`. Call marks_deinit() whatever happens.
static inline bool marks_init(struct marks *marks, size_t count) {
    marks->size = count / 64 + 1;
    return (marks->bits = calloc(marks->size, sizeof(uint64_t)));
}

static inline void marks_deinit(struct marks *marks) {
    free(marks->bits);
}

static inline void marks_clear(struct marks *marks) {
    memset(marks->bits, 0, marks->size * sizeof(uint64_t));
}

// Returns whether it was not in the set yet.
static inline bool marks_add(struct marks *marks, uint32_t id) {
    uint64_t *word = &marks->bits[id / 64], before = *word;
    return (*word |= UINT64_C(1) << id % 64) != before;
}
