// What a thread is waiting for, and who has it. All is read while the other threads go on.
#pragma once

#include "hotspot/thread.h"

// The ObjectMonitor that the thread is trying to enter, or 0.
static inline uintptr_t vm_pending_monitor(const struct hotspot *vm, uintptr_t thread) {
    return vm->monitor.pending ? peek(thread + vm->monitor.pending) : 0;
}

// The JavaThread that holds the monitor of an object, for which `waiter` is about to wait; or 0.
uintptr_t vm_monitor_owner(const struct hotspot *vm, uintptr_t waiter, uintptr_t object);

// What LockSupport.getBlocker() gives for the thread, or for the virtual thread that it carries; or 0.
uintptr_t vm_park_blocker(const struct hotspot *vm, uintptr_t thread);

// The class of a blocker, if that is a lock or a semaphore, and not a condition, a latch or a queue; or 0.
// Sets `owner` to the java.lang.Thread that holds it alone, or to 0.
uintptr_t vm_lock_class(const struct hotspot *vm, uintptr_t blocker, uintptr_t *owner);
