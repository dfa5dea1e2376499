// Numbered buffers of one size, which cost no memory until they are written. malloc() would touch a page at
// each end of each.
#pragma once

#include <stdatomic.h>

#include "base/error.h"

struct lockers {
    char *_Atomic *rows; // each is reserved when one of its lockers is first asked for
    size_t row_count, size;
};

// Call lockers_deinit() whatever happens.
[[nodiscard]] struct error *lockers_init(struct lockers *lockers, size_t count, size_t size);
void lockers_deinit(struct lockers *lockers);

// Always the same for a number, with whatever was last written to it; or null if memory is short. Any thread
// may ask at any time.
void *lockers_get(const struct lockers *lockers, size_t number);
