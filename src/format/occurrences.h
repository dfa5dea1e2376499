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
[[nodiscard]] struct error *occurrences_init(struct occurrences *all, const struct profile *profile,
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
