// The sampled objects that may still be alive. Their metric is not summed as samples come: it is counted
// anew, from those that are left, whenever the profile is read.
//
// When there are too many, each one's chance to be kept is halved, and those that are weigh twice as much.
#pragma once

#include "profile/profile.h"
#include "sampler/engine.h"

struct survivor {
    struct tracked object;
    struct row row;
    unsigned halvings; // that it has come through
    uint64_t time, weight;
};

struct survivors {
    struct engine *engine; // null if none tracks objects
    VEC(struct survivor) all;
    size_t limit, next_pruning; // counts
    unsigned halvings;          // of a newcomer's chance
    uint64_t judged_until; // the time of the newest that has died: a collection has looked at all before it
    uint64_t random;
};

void survivors_init(struct survivors *survivors, struct engine *engine, size_t bytes);
// Releases them all. More may be added afterwards.
void survivors_clear(struct survivors *survivors);

// Takes over the object.
void survivors_add(struct survivors *survivors, struct survivor survivor);

// Sets only the metric's total, or with `by_stack` its whole column.
void survivors_count(struct survivors *survivors, struct profile *profile, bool by_stack);
