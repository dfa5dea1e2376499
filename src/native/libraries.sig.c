#include "native/libraries.h"

struct libraries libraries;

struct library *libraries_find(uintptr_t pc) {
    unsigned count = atomic_load(&libraries.count);
    for (unsigned i = 0; i < count; i++) {
        struct library *library = &libraries.entries[i];
        if (atomic_load(&library->loaded) && in_range(pc, library->code_begin, library->code_end))
            return library;
    }
    return nullptr;
}
