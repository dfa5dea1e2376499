#include "hotspot/continuation.h"

#include "hotspot/heap.h"
#include "hotspot/thread.h"

// In a ContinuationEntry, which the tables do not describe.
enum {
    ENTRY_PARENT = 8,
    ENTRY_CONTINUATION = 16
};

uintptr_t vm_continuation_entry(const struct hotspot *vm, uintptr_t thread, uintptr_t sp) {
    if (!thread || !hotspot_has_continuations(vm))
        return 0;
    for (uintptr_t entry = peek(thread + vm->thread.continuation_entry), previous = 0;
         entry > previous && vm_is_on_stack(vm, thread, entry);
         previous = entry, entry = peek(entry + ENTRY_PARENT)) {
        if (entry >= sp)
            return entry;
    }
    return 0;
}

bool vm_first_chunk(const struct hotspot *vm, uintptr_t entry, uintptr_t *object) {
    // References on a stack have no colour.
    uintptr_t continuation = peek(entry + ENTRY_CONTINUATION);
    if (!vm->heap.coloured_oops)
        continuation = vm_object(vm, continuation);
    if (!continuation || !atomic_load_explicit(&vm->knows_fields, memory_order_acquire) ||
        !vm->field.continuation_tail)
        return false;
    *object = vm_object_at(vm, continuation + vm->field.continuation_tail);
    return true;
}

bool vm_read_chunk(const struct hotspot *vm, uintptr_t object, struct chunk *chunk) {
    uintptr_t class = vm_is_instance(vm, object, "jdk/internal/vm/StackChunk");
    if (!class)
        return false;
    // The stack follows the Java fields. The layout word is their size, with a flag in its low bits.
    uintptr_t stack = object + (peek32(class + vm->method.class_layout) & -(uint32_t)ARCH_WORD);
    size_t size = peek32(object + vm->field.chunk_size), sp = peek32(object + vm->field.chunk_sp);
    size_t bottom = vm->field.chunk_bottom ? peek32(object + vm->field.chunk_bottom)
                                           : size - peek32(object + vm->field.chunk_argsize);
    chunk->sp = stack + sp * ARCH_WORD;
    chunk->end = stack + bottom * ARCH_WORD - ARCH_SLOT_END;
    chunk->parent = vm_object_at(vm, object + vm->field.chunk_parent);
    return bottom <= size;
}
