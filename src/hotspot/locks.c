#include "hotspot/locks.h"

#include "hotspot/class.h"
#include "hotspot/heap.h"

enum {
    ANONYMOUS_OWNER = 1, // the lock was taken before the object had a monitor
    MARK_TAG = 3,
    MARK_OF_MONITOR = 2,
    LOCK_STACK_DEPTH = 8,
    MOST_THREADS_ASKED = 1024,
    HINT_COUNT = 256,
};

struct owner_search {
    const struct hotspot *vm;
    uintptr_t object, owner; // the monitor's field
    uintptr_t found;
    unsigned asked;
};

static bool is_on_lock_stack(const struct hotspot *vm, uintptr_t thread, uintptr_t object) {
    uintptr_t stack = thread + vm->monitor.lock_stack, slot = stack + vm->monitor.lock_stack_base;
    uintptr_t top = thread + peek32(stack + vm->monitor.lock_stack_top);
    for (int i = 0; vm->monitor.lock_stack && i < LOCK_STACK_DEPTH && slot < top; i++, slot += ARCH_WORD) {
        if (peek(slot) == object)
            return true;
    }
    return false;
}

// An owner is a thread's number from JDK 24 on. Before, it is the thread, or an address on its stack.
static bool owns(const struct owner_search *search, uintptr_t thread) {
    const struct hotspot *vm = search->vm;
    if (search->owner == ANONYMOUS_OWNER)
        return is_on_lock_stack(vm, thread, search->object);
    return (vm->monitor.owner_id && peek(thread + vm->monitor.owner_id) == search->owner) ||
           vm_is_on_stack(vm, thread, search->owner);
}

static bool ask(uintptr_t thread, void *context) {
    struct owner_search *search = context;
    search->found = owns(search, thread) ? thread : 0;
    return !search->found && ++search->asked < MOST_THREADS_ASKED;
}

uintptr_t vm_monitor_owner(const struct hotspot *vm, uintptr_t waiter, uintptr_t object) {
    static _Atomic uintptr_t hints[HINT_COUNT];
    // JDK 8 tells of a contention before it notes the monitor in the thread.
    uintptr_t mark = peek(object), monitor = vm_pending_monitor(vm, waiter);
    if (!monitor && (mark & MARK_TAG) == MARK_OF_MONITOR)
        monitor = mark - MARK_OF_MONITOR;
    struct owner_search search = {vm, object,
                                  monitor && vm->monitor.owner ? peek(monitor + vm->monitor.owner) : 0};
    if (search.owner == ANONYMOUS_OWNER && vm->monitor.stack_locker &&
        peek(monitor + vm->monitor.stack_locker))
        search.owner = peek(monitor + vm->monitor.stack_locker);
    // A small number would fault, and that is slow.
    if (!search.owner ||
        (!vm->monitor.owner_id && search.owner > UINT16_MAX && vm_is_java_thread(vm, search.owner)))
        return search.owner;
    _Atomic uintptr_t *hint = &hints[hash_add(0, search.owner) % HINT_COUNT];
    uintptr_t last = atomic_load_explicit(hint, memory_order_relaxed);
    if (vm_is_java_thread(vm, last) && owns(&search, last))
        return last;
    vm_each_thread(vm, ask, &search);
    atomic_store_explicit(hint, search.found, memory_order_relaxed);
    return search.found;
}

uintptr_t vm_park_blocker(const struct hotspot *vm, uintptr_t thread) {
    uintptr_t object =
        atomic_load_explicit(&vm->knows_fields, memory_order_acquire) ? vm_thread_object(vm, thread) : 0;
    return object && vm->field.park_blocker ? vm_object_at(vm, object + vm->field.park_blocker) : 0;
}

#define CONCURRENT "java/util/concurrent/"

// A synchronizer of the application's own may be anything. If it has an owner, it is a lock.
uintptr_t vm_lock_class(const struct hotspot *vm, uintptr_t blocker, uintptr_t *owner) {
    uintptr_t class = vm_class_of(vm, blocker);
    *owner = 0;
    if (!vm_class_extends(vm, class, CONCURRENT "locks/AbstractOwnableSynchronizer"))
        return vm_class_extends(vm, class, CONCURRENT "locks/StampedLock") ? class : 0;
    *owner = vm_object_at(vm, blocker + vm->field.lock_owner);
    return *owner || vm_class_starts_with(vm, class, CONCURRENT "locks/") ||
                   vm_class_starts_with(vm, class, CONCURRENT "Semaphore$")
               ? class
               : 0;
}
