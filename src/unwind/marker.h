// Made-up frames. In a stack they stand among the ids of locations, all of which are higher.
#pragma once

#include "profile/profile.h"

enum marker {
    MARKER_NONE,
    MARKER_TRUNCATED,    // frames were left out here
    MARKER_UNKNOWN,      // native frames that could not be followed or named
    MARKER_NATIVE,       // all of a stack with no Java frame, when native frames are not wanted
    MARKER_COMPILING,    // the method after it is being compiled, not run
    MARKER_DEOPTIMIZING, // the compiled frame before it is being rebuilt for the interpreter

    MARKER_UNSPLIT, // the records of the compiled method before it do not say where in it this is

    // What a thread was doing. One of these ends each sample of wall-clock or off-CPU time.
    MARKER_RUNNING,
    MARKER_RUN_QUEUE,
    MARKER_MONITOR, // entering one
    MARKER_WAIT,    // in Object.wait(), or in native code for another thread or process
    MARKER_PARK,
    MARKER_SLEEP,
    MARKER_IO,
    MARKER_PAGE_FAULT,
    MARKER_JVM, // for a safepoint, a collection or a lock of the JVM's

    // A walk that fails ends with the kind of frame whose caller it could not find.
    MARKER_BROKEN_NATIVE,
    MARKER_BROKEN_UNKNOWN_CODE,
    MARKER_BROKEN_COMPILED,
    MARKER_BROKEN_INTERPRETER,
    MARKER_BROKEN_STUB,
    MARKER_BROKEN_ANCHOR,
    MARKER_BROKEN_CONTINUATION,
    MARKER_BROKEN_FAULT, // of the walker itself
    MARKER_COUNT,
};

static inline bool marker_is_broken(uint32_t id) {
    return id >= MARKER_BROKEN_NATIVE && id < MARKER_COUNT;
}

#define MARKER_BROKEN_PREFIX "broken:"

static inline const char *marker_name(enum marker marker) {
    static const char *const names[MARKER_COUNT] = {
        [MARKER_NONE] = "unknown",
        [MARKER_TRUNCATED] = "truncated",
        [MARKER_UNKNOWN] = "unknown",
        [MARKER_NATIVE] = "native",
        [MARKER_COMPILING] = "compiling",
        [MARKER_DEOPTIMIZING] = "deoptimizing",
        [MARKER_UNSPLIT] = UNSPLIT_NAME,
        [MARKER_RUNNING] = RUNNING_NAME,
        [MARKER_RUN_QUEUE] = "run queue",
        [MARKER_MONITOR] = "monitor",
        [MARKER_WAIT] = "wait",
        [MARKER_PARK] = "park",
        [MARKER_SLEEP] = "sleep",
        [MARKER_IO] = "I/O",
        [MARKER_PAGE_FAULT] = "page fault",
        [MARKER_JVM] = "JVM",
        [MARKER_BROKEN_NATIVE] = MARKER_BROKEN_PREFIX "native",
        [MARKER_BROKEN_UNKNOWN_CODE] = MARKER_BROKEN_PREFIX "unknown_code",
        [MARKER_BROKEN_COMPILED] = MARKER_BROKEN_PREFIX "compiled",
        [MARKER_BROKEN_INTERPRETER] = MARKER_BROKEN_PREFIX "interpreter",
        [MARKER_BROKEN_STUB] = MARKER_BROKEN_PREFIX "stub",
        [MARKER_BROKEN_ANCHOR] = MARKER_BROKEN_PREFIX "anchor",
        [MARKER_BROKEN_CONTINUATION] = MARKER_BROKEN_PREFIX "continuation",
        [MARKER_BROKEN_FAULT] = MARKER_BROKEN_PREFIX "fault",
    };
    return names[marker];
}
