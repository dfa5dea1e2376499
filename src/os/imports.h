// Redirects what a loaded object imports, by writing its global offset table.
#pragma once

#include <link.h>

#include "base/util.h"

struct import_hook {
    const char *name;
    void *original; // a slot that someone else has pointed elsewhere is left alone
    void *replacement;
    bool answers_lookups; // by dlsym() too
};

// The object must be fully loaded, and the caller must be in a callback of dl_iterate_phdr(), whose lock
// keeps two patches apart.
typedef void import_patcher(const struct dl_phdr_info *object, const struct import_hook *hooks, size_t count);

import_patcher imports_patch;
// Replaces the addresses of the originals that the object has looked up earlier, and keeps in its variables.
import_patcher imports_patch_copies;

// Applies either to the loaded object that has this bias.
void imports_patch_loaded(uintptr_t bias, import_patcher *patch, const struct import_hook *hooks,
                          size_t count);

// The object's first program header of a type, or null.
const ElfW(Phdr) *object_segment(const struct dl_phdr_info *object, uint32_t type);
bool object_contains(const struct dl_phdr_info *object, uintptr_t address);
// The value of an entry of the dynamic section, or 0.
uintptr_t object_dynamic_value(const struct dl_phdr_info *object, int64_t tag);
// The same for an entry that holds an address.
uintptr_t object_dynamic_address(const struct dl_phdr_info *object, int64_t tag);
