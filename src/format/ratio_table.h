// The text report's table of ratios. Private to it.
#pragma once

#include "format/stacks.h"

// Appends the profile's ratios, if it has any: for all of it, and for each of these names of the stacks.
[[nodiscard]] struct error *ratio_table_add(struct stacks *stacks, const uint32_t *names, size_t count,
                                            struct text *out);
