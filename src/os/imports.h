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

// The object must be fully loaded, and must not be unloaded meanwhile.
void imports_patch(const struct dl_phdr_info *object, const struct import_hook *hooks, size_t count);

// Replaces the addresses of the original that the object has looked up earlier, and keeps in its variables.
void imports_patch_copies(const struct dl_phdr_info *object, const struct import_hook *hook);

// The object's first program header of a type, or NULL.
const ElfW(Phdr) *object_segment(const struct dl_phdr_info *object, uint32_t type);
bool object_contains(const struct dl_phdr_info *object, uintptr_t address);
// The value of an entry of the dynamic section, or 0.
uintptr_t object_dynamic_value(const struct dl_phdr_info *object, int64_t tag);
// The same for an entry that holds an address.
uintptr_t object_dynamic_address(const struct dl_phdr_info *object, int64_t tag);
