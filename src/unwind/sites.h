// A site is all that a walk needs to know about one pc: what kind of frame it is in, where that is in the
// source, and how to find the caller. It is worked out once and kept in the catalog.
// Safe in a signal handler.
#pragma once

#include "unwind/locations.h"

enum site_kind {
    // These belong to a blob with a method.
    SITE_CALL,        // a call with a debug record: the frame is whole, and `frame_bytes` long
    SITE_COMPILED,    // anywhere else in a compiled method
    SITE_DEOPTIMIZED, // the true return address is `frame_bytes` above sp
    // These belong to another blob.
    SITE_STUB,
    SITE_THAW, // moves a virtual thread's frames, and has no ordinary caller
    // These belong to a library.
    SITE_NATIVE,
    SITE_SIGNAL_RETURN,
    SITE_OUTERMOST,
    // These last as long as the VM.
    SITE_INTERPRETED,
    SITE_ENTERING,   // an interpreted method has no frame yet
    SITE_LEAVING,    // an interpreted method has no frame any more
    SITE_JAVA_ENTRY, // where native code called Java
    SITE_BARRIER,    // the caller is frozen
};

struct site {
    struct entry entry;
    uint32_t location; // 0 if the frame is not shown, or depends on more than the pc
    uint32_t owner;    // the distance back from the pc to its blob, or its library's number
    int32_t frame_bytes;
    uint8_t kind;
    bool has_rule : 1;
    bool is_unsplit : 1;                            // its location is the compiled method as a whole
    bool is_method_entry : 1, is_saving_sender : 1; // of the interpreter
    alignas(CATALOG_GRANULE) struct rule rule;      // not even allocated unless has_rule
};

// Whether the code that a site describes is still the code at pc.
static inline bool site_is_current(const struct hotspot *vm, const struct site *site, uintptr_t pc) {
    if (site->kind <= SITE_THAW)
        return site->entry.identity == vm_blob_identity(vm, pc - site->owner, site->kind <= SITE_DEOPTIMIZED);
    if (site->kind > SITE_OUTERMOST)
        return true;
    const struct library *library = &libraries.entries[site->owner];
    return atomic_load_explicit(&library->loaded, memory_order_relaxed) &&
           site->entry.identity == library_place(library);
}

const struct site *site_create(const struct locator *locator, enum entry_tag tag, uintptr_t pc);

// Any instruction can be interrupted, so such sites are kept only in slots, and the caller gets a copy.
// Returns false if pc is in no known code.
bool site_find_interrupted(const struct locator *locator, uintptr_t pc, struct site *site);

// Null if pc is in no known code, or is given as a return address and cannot be one.
static inline const struct site *site_find(const struct locator *locator, enum entry_tag tag, uintptr_t pc) {
    uint32_t id = catalog_newest(&locator->catalog, catalog_key(tag, pc));
    const struct site *site = catalog_entry(&locator->catalog, id);
    return LIKELY(id && site_is_current(locator->vm, site, pc)) ? site : site_create(locator, tag, pc);
}
