// Applies a style's `include` and `exclude` to the rows of a profile.
#pragma once

#include "format/style.h"

struct filter {
    const struct style *style;
    const struct profile *profile;
    uint8_t *matches; // of each frame, or null if there are no patterns
    struct text name;
};

[[nodiscard]] struct error *filter_init(struct filter *filter, const struct style *style,
                                        const struct profile *profile);
bool filter_keeps(struct filter *filter, struct row row);
void filter_deinit(struct filter *filter);
