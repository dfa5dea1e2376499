// Several profiles as one: summed, or side by side.
#pragma once

#include "profile/profile.h"

// `into` starts as all zero. Call profile_deinit() on it whatever happens.

// Sums equal metrics, and adds new ones. Timelines are aligned by the wall clock. The threads are marked with
// their process, which is `path` if the profile does not know it.
[[nodiscard]] struct error *merge_add(struct profile *into, const struct profile *from, const char *path);

// Makes a diff, as struct diff has it, of the metrics that both have. What differs between any two runs is
// left out: times, thread ids and the addresses in lambdas' names.
[[nodiscard]] struct error *merge_compare(struct profile *into, const struct profile *before,
                                          const struct profile *after);
