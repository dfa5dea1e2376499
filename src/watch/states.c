#include "watch/states.h"

#include <string.h>
#include <sys/syscall.h>

#include "hotspot/locks.h"

struct sign {
    const char *class, *method_prefix;
    enum marker state;
};

static enum marker match(const struct names *names, const struct sign *sign) {
    for (; sign->class; sign++) {
        size_t length = strlen(sign->method_prefix);
        if (names->owner_length == strlen(sign->class) && names->name_length >= length &&
            memcmp(names->text, sign->class, names->owner_length) == 0 &&
            memcmp(names->text + names->owner_length, sign->method_prefix, length) == 0)
            return sign->state;
    }
    return MARKER_NONE;
}

// Looks at that many of the innermost Java frames.
static enum marker find(const struct locator *locator, const struct trace *trace, const struct sign *signs,
                        unsigned frames) {
    enum marker state = MARKER_NONE;
    for (uint32_t i = 0; i < trace->count && frames && !state; i++) {
        for (uint32_t id = trace->frames[i]; id >= MARKER_COUNT && frames && !state;) {
            const struct location *location = catalog_entry(&locator->catalog, id);
            if (!frame_kind_is_java(location->kind))
                break;
            state = match(catalog_entry(&locator->catalog, location->names), signs);
            frames--;
            id = location->outer;
        }
    }
    return state;
}

enum marker state_of_parked(const struct locator *locator, const struct trace *trace) {
    enum {
        FRAMES_OF_PARKING = 12
    };
    static const struct sign signs[] = {
        {"java/lang/VirtualThread", "sleep", MARKER_SLEEP}, {"sun/nio/ch/Poller", "poll", MARKER_IO}, {}};
    enum marker state =
        hotspot_has_continuations(locator->vm) ? find(locator, trace, signs, FRAMES_OF_PARKING) : MARKER_NONE;
    return state ? state : MARKER_PARK;
}

// With nothing else to go by.
static enum marker state_of_call(long call) {
    switch (call) {
    case TASK_NO_CALL:
        return MARKER_PAGE_FAULT;
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
#ifdef SYS_pause
    case SYS_pause:
#endif
        return MARKER_SLEEP;
    case TASK_UNKNOWN_CALL:
    case SYS_restart_syscall:
    case SYS_futex:
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_clone:
    case SYS_exit:
    // These wait for another thread's hold on the address space.
    case SYS_brk:
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mremap:
    case SYS_mprotect:
    case SYS_madvise:
        return MARKER_WAIT;
    default:
        return MARKER_IO;
    }
}

enum marker state_of_blocked(const struct locator *locator, const struct trace *trace, uintptr_t java_thread,
                             const struct task_stop *stop) {
    static const struct sign signs[] = {{"jdk/internal/misc/Unsafe", "park", MARKER_PARK},
                                        {"sun/misc/Unsafe", "park", MARKER_PARK},
                                        {"java/lang/Thread", "sleep", MARKER_SLEEP},
                                        {"java/lang/Object", "wait", MARKER_WAIT},
                                        {}};
    const struct hotspot *vm = locator->vm;
    enum marker state = state_of_call(stop->call);
    if (!java_thread || state == MARKER_PAGE_FAULT)
        return state;
    uint32_t whereabouts = vm_thread_state(vm, java_thread);
    if (stop->call == TASK_UNKNOWN_CALL && whereabouts == THREAD_IN_JAVA)
        return MARKER_PAGE_FAULT;
    if (!vm_read_anchor(vm, java_thread + vm->thread.anchor).sp)
        return state;
    if (whereabouts == THREAD_IN_NATIVE)
        return stop->call == TASK_UNKNOWN_CALL ? MARKER_IO : state;
    if (vm_pending_monitor(vm, java_thread))
        return MARKER_MONITOR;
    enum marker told = find(locator, trace, signs, 1);
    return told == MARKER_PARK  ? state_of_parked(locator, trace)
           : told               ? told
           : state == MARKER_IO ? state
                                : MARKER_JVM;
}
