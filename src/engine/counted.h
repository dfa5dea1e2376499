// Chooses how this machine and this user can count some events, without sampling. They are one group if they
// fit on the PMU together, and otherwise as few groups as take turns on it.
#pragma once

#include "base/vec.h"
#include "event/event.h"
#include "perf/plan.h"

enum {
    MAX_COUNTED = 32
};

struct counted_group {
    struct perf_plan plans[MAX_CORE_TYPES];
    size_t lane_count;
};

struct counted {
    struct event *events[MAX_COUNTED]; // in the order of the groups' members
    bool is_user_only[MAX_COUNTED];    // because this user may not count in the kernel
    size_t count;
    VEC(struct counted_group) groups;
};

// Start with all zero. Fails with the cause and the remedy, and then leaves the events as they were.
[[nodiscard]] struct error *counted_add(struct counted *counted, const char *name);
// Call it once, after the last event.
[[nodiscard]] struct error *counted_finish(struct counted *counted);
void counted_deinit(struct counted *counted);

// Fails as counted_add() would.
[[nodiscard]] struct error *counted_try(const struct event *event);
