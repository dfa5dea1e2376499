// One thread, as the watcher follows it, and the accounts of its time off the CPU.
//
// Time that it is blocked is sampled: a look that finds it so stands for the look's intervals. Its CPU clock
// tells whether it has run since, and until it has, the stack stays and the samples are only counted up.
//
// Time in a run queue cannot be sampled so, since the watcher takes a CPU from someone. The kernel's own sum
// says how much there is, and the looks say where.
#pragma once

#include "watch/glance.h"

struct watched {
    // What every look reads comes first.
    atomic_bool is_gone; // set by whoever disarms it, who must not touch it afterwards
    uint32_t still;      // looks since it last ran
    uint64_t posture;    // at its sample, or 0 if that must not be gone by
    uint64_t held;       // samples of that which have not been written
    uint64_t unchecked;  // of those: it may have been woken, and be waiting for a CPU
    struct subject subject;

    struct sample *sample; // its last stack, or null
    uint64_t cpu_time;     // at the last look
    bool is_current;       // it has not run since the sample
    bool has_timer;
    bool has_lookalikes; // different stacks with one posture
    uint64_t sample_posture;
    uint64_t missed; // it was blocked, but woke during the walk

    bool knows_queue_time;
    uint64_t queue_time;        // the kernel's sum, when that was last read
    uint64_t advance;           // waiting that has been seen since, and is not in that sum yet
    int64_t credit;             // time in the queue that is not in any sample
    _Atomic uint64_t for_timer; // samples in the queue, to get the stack of its next signal

    struct task task;
    struct perf_group switches;
    struct watched *next_arrival;
} __attribute__((aligned(64)));

// What the looks at all threads share.
struct round {
    const struct engine *engine;
    uint64_t interval;
    struct task_reader reader;
    struct glance glance;

    uint64_t number;
    uint64_t time, previous_time; // on the recording's clock
    uint64_t intervals;           // that it stands for
    uint32_t stride; // of the threads that have long been still, one in so many has its clock read
};

void watched_look(struct watched *watched, struct round *round);

// Writes the held samples. Returns how many bytes that has taken.
size_t watched_flush(struct watched *watched, const struct round *round, bool forgets);

// Writes all that is left. Its files must be closed.
size_t watched_finish(struct watched *watched, const struct round *round);
