#include "hotspot/thread.h"

enum {
    MOST_THREADS = 1 << 17
};

// JDK 8 and 11 put a new thread at the head of a linked list, and the later ones at the end of an array.
void vm_each_thread(const struct hotspot *vm, bool (*visit)(uintptr_t thread, void *context), void *context) {
    uintptr_t list = vm->region.threads && atomic_load(&vm->knows_threads) ? peek(vm->region.threads) : 0;
    bool is_linked = vm->region.next_thread;
    size_t left = is_linked ? MOST_THREADS : list ? peek32(list + vm->region.thread_count) : 0;
    for (left = MIN(left, MOST_THREADS); list && left-- > 0;) {
        uintptr_t thread = is_linked ? list : peek(peek(list + vm->region.thread_array) + left * ARCH_WORD);
        if (vm_is_java_thread(vm, thread) && !visit(thread, context))
            return;
        list = is_linked ? peek(thread + vm->region.next_thread) : list;
    }
}
