// Names for a batch of the kernel's addresses.
#pragma once

#include "native/symbols.h"

// The kernel takes tens of milliseconds to print its symbols, so whoever will ask again keeps them, in about
// 30 bytes each. All zero is empty.
struct kernel_symbols {
    struct text packed;
    uintptr_t image_begin, image_end;
    uint64_t read_at;
    uint64_t reading_cost; // CPU time in nanoseconds, so far
};

// From a file in the format of /proc/kallsyms. `kept` may be null.
void symbols_from_kallsyms(const struct symbol_batch *batch, const char *path, struct kernel_symbols *kept);
