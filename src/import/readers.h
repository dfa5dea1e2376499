// Reading profiles: ours, and those of other profilers.
#pragma once

#include "format/style.h"
#include "import/input.h"

// `seen` gets the flags that the file's names were written with. Call profile_deinit() whatever happens.
[[nodiscard]] struct error *import_file(const char *path, size_t memory_limit, struct profile *profile,
                                        struct style *seen);

typedef struct error *format_reader(struct input *input, size_t memory_limit, struct profile *profile,
                                    struct style *seen);
format_reader collapsed_read, pprof_read;

// Adds to a row, unless the metric's total would pass what the formats can hold.
static inline bool import_count(struct profile *profile, size_t row, size_t metric, struct amount amount) {
    struct amount total = profile->metrics[metric].total;
    if (amount.samples > INT64_MAX - total.samples || amount.weight > INT64_MAX - total.weight)
        return false;
    if (amount.samples)
        profile_count(profile, row, metric, amount);
    return true;
}

#define IMPORT_OVERFLOW "the numbers add up to more than 2^63"
