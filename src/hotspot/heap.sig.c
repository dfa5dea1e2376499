#include "hotspot/heap.h"

#include "hotspot/class.h"

uintptr_t vm_object(const struct hotspot *vm, uintptr_t reference) {
    enum {
        FORWARDED = 3
    };
    if (vm->heap.coloured_oops)
        return arch_zgc_uncolour(reference);
    uintptr_t mark = reference && vm->heap.forwarding_marks ? peek(reference) : 0;
    return (mark & FORWARDED) == FORWARDED && mark != FORWARDED ? mark - FORWARDED : reference;
}

uintptr_t vm_class_of(const struct hotspot *vm, uintptr_t object) {
    enum {
        COMPACT_CLASS_SHIFT = 42
    };
    if (!object)
        return 0;
    if (!vm->heap.compressed_classes)
        return peek(object + ARCH_WORD);
    uintptr_t narrow =
        vm->heap.compact_headers ? peek(object) >> COMPACT_CLASS_SHIFT : peek32(object + ARCH_WORD);
    return narrow ? peek(vm->heap.class_base) + (narrow << (peek32(vm->heap.class_shift) & 63)) : 0;
}

uintptr_t vm_is_instance(const struct hotspot *vm, uintptr_t object, const char *class_name) {
    uintptr_t class = vm_class_of(vm, object);
    return class && vm_class_is(vm, class, class_name) ? class : 0;
}
