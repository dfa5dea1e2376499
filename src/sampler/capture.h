// The signal handler's side of sampling: from a signal to records in the ring.
#pragma once

#include <sched.h>

#include "os/signals.h"
#include "os/task.h"
#include "sampler/ring.h"
#include "sampler/sample.h"
#include "sampler/threads.h"
#include "unwind/walk.h"

// What all handlers share.
struct capture {
    struct unwinder unwinder;
    struct ring ring;
    size_t stream_count;
    bool notes_cpu;
    uint32_t depth;
    clockid_t clock;
    const char *_Atomic failure;       // why sampling must end, or null
    _Atomic uint64_t engines_cpu_time; // that their own threads have used
    struct {
        _Atomic uint64_t samples, weight;
    } dropped[MAX_METRICS]; // because the ring was full
};

struct reporter;

// A thread's `state`.
struct captured_thread {
    struct capture *capture;
    void *self;         // its thread pointer, once it has taken a signal
    struct trace trace; // of the last signal
    struct tick_words *words;
    uintptr_t sp;                  // at the last signal
    uintptr_t java_thread;         // at the last signal, or 0
    bool changes_names, is_spared; // see thread_filter.h
    bool used_task_name;
    char task_name[TASK_NAME_SIZE];
    struct java_thread_names java_names;
    struct reporter *reporter; // once it has needed one
    struct stream streams[];   // one for each engine
};

// Only the first cause is kept. It must be a literal.
static inline void capture_fail(struct capture *capture, const char *cause) {
    atomic_compare_exchange_strong(&capture->failure, &(const char *){nullptr}, cause);
}

// As for unwind(), or with a chunk as for unwind_frozen().
struct walk_start {
    uintptr_t context, java_thread, chunk;
};

// If the walker itself faults, the stack is broken and the capture has failed.
void capture_walk(struct capture *capture, struct walk_start start, struct trace *trace);

// Returns false if the ring is full; the sample is then counted as lost.
bool capture_write(struct capture *capture, const struct sample *head, const struct sample_parts *parts);

// Of the calling thread, as a sample has it. On aarch64 with an old C library, that takes a system call.
static inline uint16_t capture_cpu(const struct capture *capture) {
    return capture->notes_cpu ? (uint16_t)(sched_getcpu() + 1) : 0;
}

// For an engine's own thread, which has used that much CPU time, and may have had to hold back.
static inline void capture_note_work(struct capture *capture, const struct engine *engine, uint64_t cpu_time,
                                     bool is_throttled) {
    atomic_fetch_add(&capture->engines_cpu_time, cpu_time);
    if (is_throttled)
        capture_write(capture, &(struct sample){{.is_throttled = true}, .metric = engine->metric},
                      &(struct sample_parts){});
}

static inline struct target capture_target(struct thread *thread, size_t stream) {
    return (struct target){atomic_load_explicit(&thread->tid, memory_order_relaxed), (char *)thread + stream};
}

signal_filter capture_signal;

// Tells a locked thread's streams, on that thread, that the profiler's own work is over.
void capture_leave(struct thread *thread);

// Reports, as lost, what a locked thread's streams hold and it has had no signal for.
void capture_leftovers(struct thread *thread);
