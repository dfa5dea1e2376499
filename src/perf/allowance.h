// What all perf events together may take of the process's mappings, or without rings of its descriptors. The
// application comes first: a thread of its own needs several mappings.
#pragma once

#include "perf/plan.h"

long perf_allowance(const struct perf_plan *plan);

// Takes what that many groups need, or with a negative number gives it back. Returns how much is then taken.
long perf_take(const struct perf_plan *plan, long groups);
