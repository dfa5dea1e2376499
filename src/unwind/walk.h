// Walks a stack, through native, stub and Java frames in one loop. Safe in a signal handler, at any
// instruction of the thread. Another thread's can be walked too; the trace is true if that has not run
// meanwhile.
#pragma once

#include "hotspot/hotspot.h"
#include "unwind/locations.h"

// Location ids and markers, innermost first. A stack that is too deep keeps at least `depth` / 2 of each
// end, with MARKER_TRUNCATED between.
struct trace {
    uint32_t *frames; // trace_capacity(depth) of them
    uint32_t depth, count;
};

static inline size_t trace_capacity(uint32_t depth) {
    return (size_t)depth * 2 + 4;
}

struct unwinder {
    const struct hotspot *vm;
    struct catalog catalog;
    bool java_only;
};

static inline bool trace_is_broken(const struct trace *trace) {
    return marker_is_broken(trace->frames[trace->count - 1]);
}

static inline struct locator unwinder_locator(const struct unwinder *unwinder) {
    return (struct locator){unwinder->vm, catalog_view(&unwinder->catalog)};
}

// context is the address of a ucontext_t, in which a register that is not known is 0. With no context the
// walk starts at the thread's last Java frame. java_thread is 0 if the thread is not one.
void unwind(const struct unwinder *unwinder, uintptr_t context, uintptr_t java_thread, struct trace *trace);

// Walks a virtual thread that is not mounted, from its newest stack chunk.
void unwind_frozen(const struct unwinder *unwinder, uintptr_t chunk, struct trace *trace);
