// Samples that a Java thread takes of itself outside the signal handler, when it has called out of Java code.
//
// A signal may come meanwhile, so the reporter has a stack and names of its own.
#pragma once

#include "sampler/capture.h"

struct reporter {
    struct thread *thread;
    uintptr_t java_thread;
    struct java_thread_names names;
    char task_name[TASK_NAME_SIZE];
    struct trace trace; // empty until reporter_walk(), and whenever the catalog has been turned
    uint16_t cpu;       // at reporter_begin()
    uint64_t random;
    uint32_t frames[];
};

// Holds the calling thread, as thread_hold() does. Null unless it is a Java thread that is being sampled.
struct reporter *reporter_begin(const struct hotspot *vm);

static inline void reporter_end(struct reporter *reporter) {
    thread_release(reporter->thread);
}

// The thread's stream of the engine that has these ops, or null.
struct stream *reporter_stream(const struct reporter *reporter, const struct engine_ops *ops);

// The rest may also be called with the thread locked, while it is known to stay out of Java code.

// Takes the stack and the name.
void reporter_walk(struct reporter *reporter);

// Writes a sample of that stack, with the class as its leaf. `owner` may be null. Returns false if the ring
// is full.
bool reporter_write(struct reporter *reporter, const struct engine *engine, struct tick tick, uintptr_t class,
                    const struct thread_name *owner);
