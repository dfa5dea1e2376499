// Java objects, read without the collector's help. An object may be moving, so check its class first.
#pragma once

#include "base/cursor.h"
#include "hotspot/hotspot.h"

// The reference in a field, widened to a word.
static inline uintptr_t vm_reference_at(const struct hotspot *vm, uintptr_t field) {
    if (!vm->heap.compressed_oops)
        return peek(field);
    uintptr_t narrow = peek32(field);
    return narrow ? peek(vm->heap.oop_base) + (narrow << (peek32(vm->heap.oop_shift) & 63)) : 0;
}

// The address of the object that a reference in the heap or in a handle stands for, or 0.
uintptr_t vm_object(const struct hotspot *vm, uintptr_t reference);

// The object in a field, or 0.
static inline uintptr_t vm_object_at(const struct hotspot *vm, uintptr_t field) {
    return vm_object(vm, vm_reference_at(vm, field));
}

// How many collections have begun, or 0 if the VM does not say.
static inline uint32_t vm_collections(const struct hotspot *vm) {
    return vm->region.heap && vm->heap.collections ? peek32(peek(vm->region.heap) + vm->heap.collections) : 0;
}

// The object's Klass, or 0.
uintptr_t vm_class_of(const struct hotspot *vm, uintptr_t object);

// The object's Klass, if it has exactly this name, or 0.
uintptr_t vm_is_instance(const struct hotspot *vm, uintptr_t object, const char *class_name);
