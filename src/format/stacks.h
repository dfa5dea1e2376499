// One metric of a profile as distinct stacks of names: styled, filtered, and merged where names are equal.
//
// No second tree is built. Rows are merged by a 64-bit hash of their names, and a stack's names are read
// from the profile again when they are wanted.
#pragma once

#include "format/style.h"

struct stacks {
    const struct profile *profile;
    const struct style *style;
    size_t metric;
    struct strings names;
    uint32_t *frame_names, *thread_names, *label_names; // 0 until first needed
    struct text name;

    VEC(uint32_t) first_rows;            // of each stack
    uint32_t *next_row;                  // for each row: another with the same names, plus one, or 0
    struct amount total, partners_total; // the second is of the metric from after, in a diff
    VEC(uint32_t) path;                  // see stacks_load()
    size_t frame_count;                  // in the path
};

// Call stacks_deinit() whatever happens.
[[nodiscard]] struct error *stacks_init(struct stacks *stacks, const struct profile *profile, size_t metric,
                                        const struct style *style);
void stacks_deinit(struct stacks *stacks);

static inline size_t stacks_count(const struct stacks *stacks) {
    return stacks->first_rows.count;
}

// `metric` is the stacks' own, or its partner.
struct amount stacks_amount(const struct stacks *stacks, size_t stack, size_t metric);

// What the numbers from before are multiplied by, in a diff.
double stacks_scale(const struct stacks *stacks);

// Puts a stack's names in `path`, innermost first, and then its labels' and its thread's if the style has
// threads.
void stacks_load(struct stacks *stacks, size_t stack);
// The same for any row of the profile, which may add names. Allocates nothing the second time.
bool stacks_load_row(struct stacks *stacks, struct row row);
// Where in `path` the frame is whose self time that is. Time that is not split further is its method's own.
size_t stacks_own_place(const struct stacks *stacks);

struct frame_sum {
    struct amount self, total;
    uint32_t name;     // 0 if no stack has it
    size_t last_stack; // plus one; a recursive frame counts once in each
};

// One for each name, to be freed; or null.
struct frame_sum *stacks_sum_frames(struct stacks *stacks, size_t metric);
