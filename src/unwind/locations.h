// Finds or makes the location of a frame in the catalog. Safe in a signal handler.
//
// Each returns an id; MARKER_UNKNOWN if the catalog is full; or 0 if what it was given is not what it seemed.
#pragma once

#include "hotspot/code.h"
#include "native/libraries.h"
#include "unwind/catalog.h"
#include "unwind/marker.h"

struct locator {
    const struct hotspot *vm;
    struct catalog_view catalog;
};

// An interpreted method at a bytecode, given by its address.
uint32_t locate_bytecode(const struct locator *locator, uintptr_t method, uintptr_t bcp);

// A method as a whole, with no line.
uint32_t locate_method(const struct locator *locator, uintptr_t method, enum frame_kind kind);

// A scope of a compiled method, with the scopes that it is inlined into. Scope 0 is the method as a whole.
uint32_t locate_scope(const struct locator *locator, const struct blob *blob, uint32_t scope);

// Continuation.enterSpecial, whose own pc a virtual thread's stack may have lost.
uint32_t locate_continuation_entry(const struct locator *locator);

// name is the address of a string.
uint32_t locate_stub(const struct locator *locator, uintptr_t name);

uint32_t locate_class(const struct locator *locator, uintptr_t class);

// For a kernel that tells names and not addresses.
uint32_t locate_kernel_function(const struct locator *locator, struct name name);

uint32_t locate_function(const struct locator *locator, struct library *library, uintptr_t address);

enum {
    FUNCTION_ADDRESS_BITS = 40
};

// What the key of a native function's location says.
static inline struct library *location_library(uint64_t key) {
    return &libraries.entries[(uint16_t)(key >> FUNCTION_ADDRESS_BITS)];
}

static inline uintptr_t location_file_address(uint64_t key) {
    return key & ((UINT64_C(1) << FUNCTION_ADDRESS_BITS) - 1);
}
