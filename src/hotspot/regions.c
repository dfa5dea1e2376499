#include "hotspot/regions.h"

#include "hotspot/thread.h"

enum {
    MOST_CLASSES = 1 << 20,
};

bool vm_is_in_java_heap(const struct hotspot *vm, uintptr_t address) {
    uintptr_t heap = vm->region.heap && !vm->heap.is_zgc ? peek(vm->region.heap) : 0;
    uintptr_t begin = peek(heap + vm->region.reserved), words = peek(heap + vm->region.reserved + ARCH_WORD);
    return heap && in_range(address, begin, begin + words * ARCH_WORD);
}

struct stack_visitor {
    const struct hotspot *vm;
    vm_range_visitor *visit;
    void *context;
};

static bool visit_stack(uintptr_t thread, void *context) {
    const struct stack_visitor *visitor = context;
    uintptr_t base = peek(thread + visitor->vm->thread.stack_base);
    if (base)
        visitor->visit(base - peek(thread + visitor->vm->thread.stack_size), base, visitor->context);
    return true;
}

void vm_each_java_stack(const struct hotspot *vm, vm_range_visitor *visit, void *context) {
    vm_each_thread(vm, visit_stack, &(struct stack_visitor){vm, visit, context});
}

static void visit_metadata(const struct hotspot *vm, uintptr_t address, vm_range_visitor *visit,
                           void *context) {
    uintptr_t block = vm->version >= 16 ? 4 << 20 : ARCH_WORD;
    if (!vm_is_in_shared_metaspace(vm, address))
        visit(address & -block, (address & -block) + block, context);
}

// Through the tree of subclasses, from Object.
void vm_each_class_range(const struct hotspot *vm, vm_range_visitor *visit, void *context) {
    uintptr_t class = vm->region.object_class ? peek(vm->region.object_class) : 0;
    for (size_t steps = 0; class && steps < MOST_CLASSES; steps++) {
        uintptr_t pool = peek(class + vm->region.constants);
        if (peek(pool + vm->method.pool_holder) ==
            class) { // not an array's class, nor one that has been freed
            visit_metadata(vm, class, visit, context);
            visit_metadata(vm, pool, visit, context);
        }
        uintptr_t next = peek(class + vm->region.subclass);
        for (; !next && class && steps < MOST_CLASSES; steps++) {
            next = peek(class + vm->region.sibling);
            class = peek(class + vm->region.superclass);
        }
        class = next;
    }
}
