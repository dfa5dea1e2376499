// A profile's samples one by one: from its journal if it keeps one, and otherwise from its rows, with the
// times of their slices. What lives is in no journal, so `live` always comes from the rows, and only in a
// file's last part.
#pragma once

#include "format/filter.h"

struct occurrences {
    const struct profile *profile;
    struct filter filter;
    bool has_live;
    size_t next_entry, next_amount;
    // For each of the profile's threads: its tid, or if that is 0 or has had another name, a number above any
    // tid. It does not change as the profile grows.
    uint32_t *thread_ids;
};

// Call occurrences_deinit() whatever happens.
MUST_USE struct error *occurrences_init(struct occurrences *all, const struct profile *profile,
                                        const struct style *style);
void occurrences_deinit(struct occurrences *all);

bool occurrences_next(struct occurrences *all, struct occurrence *occurrence);

enum {
    MOST_REPEATS = 1 << 22 // of one occurrence, in a format that has no counts
};

static inline struct error *occurrences_too_many(const char *format) {
    return error_create(
        "a stack has over %d samples at one time, and %s has a record for each; are its numbers weights?",
        MOST_REPEATS, format);
}

// A set of ids that is emptied for each part of a file.
struct marks {
    uint64_t *bits;
    size_t size;
};

static inline bool marks_init(struct marks *marks, size_t count) {
    marks->size = count / 64 + 1;
    return (marks->bits = calloc(marks->size, sizeof(uint64_t)));
}

// Returns whether it was not in the set yet.
static inline bool marks_add(struct marks *marks, uint32_t id) {
    uint64_t *word = &marks->bits[id / 64], before = *word;
    return (*word |= UINT64_C(1) << id % 64) != before;
}
