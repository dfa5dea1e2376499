// What the sampler asks of an engine. An engine serves one sampled metric and those that are read with it.
// Its state for one thread is a stream.
//
// Most make a thread get a signal whenever an interval of an event is over, and say in the handler what
// happened. The others write samples themselves: on a thread of their own, or on the sampled one through
// reporter.h.
//
// A stream is only ever used under its thread's lock, from any thread.
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "os/signals.h"
#include "perf/group.h"

enum {
    MAX_STREAMS = 8
};

struct capture;
struct engine;
struct lane;
struct lock_wait;
struct watched;

struct stream {
    struct engine *engine; // null unless armed
    union {
        struct lane *lanes;
        struct lock_wait *wait;
        struct {
            uint64_t interval;            // for which the JVM has drawn the distance to the next sample
            uint64_t last_size, last_end; // of the last sampled object, among all the thread's bytes
        } draw;
        struct {
            int id;
            uint32_t expired;
        } timer;
    };
    struct watched *watched;
};

// The cookie that a signal carries, or null.
static inline void *signal_cookie(const siginfo_t *info) {
    enum {
        TRAP_FROM_PERF = 6
    }; // TRAP_PERF; its data follows si_addr
    if (info->si_signo == SIGTRAP && info->si_code == TRAP_FROM_PERF)
        return *(&info->si_addr + 1);
    return info->si_code == SI_TIMER ? info->si_value.sival_ptr : nullptr;
}

// Where a signal found its thread. All zero stands for no signal: the stream is about to be disarmed.
struct moment {
    const siginfo_t *info;
    const ucontext_t *context;
};

// An allocated object, which counts only while it lives.
struct tracked {
    uintptr_t reference;  // the engine's, or 0
    uint32_t collections; // before it was made
};

enum fate {
    FATE_DEAD,
    FATE_OPEN, // no collection is known to have looked at it
    FATE_ALIVE,
};

// One report from a stream.
struct tick {
    struct amount amount; // may be nothing
    uint64_t time;        // on the recording's clock
    uint64_t span;        // before that, over which the samples are spread
    uint64_t cpu_time;    // in which the weights were counted, or 0
    struct counter_times times;
    struct perf_access access;
    struct tracked object;
    uint32_t leaf; // a marker or a location that ends the stack, or 0
    uint8_t kernel_count;
    uint8_t value_count; // weights of the engine's further metrics
    bool is_lost;        // these samples came after the previous signal, and have its stack
    bool is_throttled, has_access;
    bool has_own_events; // after the values: for each metric, what the handler caused and its weights leave
                         // out
};

// The parts of a tick that vary in length.
struct tick_words {
    uint64_t values[2 * PERF_MAX_GROUP + 1];
    uint64_t kernel[PERF_MAX_KERNEL_FRAMES];
};

static inline size_t tick_value_words(const struct tick *tick) {
    return tick->has_own_events ? 2 * (size_t)tick->value_count + 1 : tick->value_count;
}

struct engine_ops {
    bool (*arm)(struct engine *engine, struct stream *stream, struct target target);
    void (*disarm)(struct stream *stream);

    // The rest may be null. These four run in the signal handler, and also when a stream is about to be
    // disarmed.

    // Notes a signal, which may be another stream's. Returns whether there is anything to report.
    bool (*poll)(struct stream *stream, const struct moment *moment, struct target target);
    // Takes the next report.
    bool (*next)(struct stream *stream, struct tick *tick, struct tick_words *words);
    // Called after the reports have been taken, and now and then from the collector. Returns false if
    // the stream has died, and should be armed anew.
    bool (*settle)(struct stream *stream, struct target target);
    // The last thing that the handler does, and that a thread does when it has armed itself. What has
    // happened since poll() or arm() was not the application's doing.
    void (*leave)(struct stream *stream);

    // Called when the threads that there are have been armed, and before they are disarmed.
    struct error *(*start)(struct engine *engine);
    void (*stop)(struct engine *engine);
    // Writes the samples that it has been holding back, and if it `forgets`, lets go of every id in the
    // catalog. Returns false if the ring should be drained before it goes on.
    bool (*flush)(struct engine *engine, bool forgets);

    // For an engine that tracks objects. Each that has been in a sample is released once.
    enum fate (*judge)(struct engine *engine, struct tracked object);
    void (*release)(struct engine *engine, struct tracked object);
};

struct engine {
    const struct engine_ops *ops;
    size_t metric_count;     // a fallback gives only the first
    int signal;              // or 0
    bool signals_by_fd;      // and so with no cookie
    struct engine *fallback; // for a thread that cannot have this one, or null
    void (*destroy)(struct engine *engine);
    _Atomic uint64_t fallback_threads, unsampled_threads;

    // Set by the sampler.
    struct capture *capture;
    uint8_t metric; // its first
};
