// The process's mappings, as /proc/self/maps lists them at one moment.
#pragma once

#include "base/text.h"

struct mapping {
    uintptr_t begin, end;
    const char *name; // a path, a word in brackets, or empty
};

// All zero is empty.
struct mappings {
    struct text listing;
    VEC(struct mapping) all; // in order
};

// Replaces what was read before. Leaves it empty if the file cannot be read.
void mappings_read(struct mappings *mappings, const char *path);
void mappings_deinit(struct mappings *mappings);

// Null if nothing is mapped there.
const struct mapping *mappings_find(const struct mappings *mappings, uintptr_t address);
