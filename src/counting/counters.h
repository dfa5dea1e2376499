// Counting events on some threads, without sampling. One thread at a time may use a set of counters.
//
// Counts and times add up over the periods between starts and stops. Nothing is ever reset in the kernel,
// which could not reset the times: a reset only moves the origin.
#pragma once

#include "engine/counted.h"
#include "perf/open.h"

struct count {
    uint64_t value;
    struct counter_times times; // of the threads' running
    uint64_t estimate;          // the value, scaled for the time that it had no counter
};

struct counted_thread {
    pid_t tid;
    struct counted_lane {
        struct perf_counting open;
        struct perf_reading origin, last;
        struct perf_event_mmap_page *pages[PERF_MAX_GROUP]; // if it can be read without a system call
    } *lanes;                                               // group after group
};

struct counters {
    struct counted counted;
    VEC(struct counted_thread) threads;
    size_t lane_count;
    bool is_running;
    const void *self; // the thread pointer of the only thread, if that has opened them; or null
};

enum counting_reach {
    COUNT_THREAD,
    COUNT_LATER_THREADS, // too, that it starts
    COUNT_NEW_PROGRAM,   // from its next exec on, with its threads and its child processes
};

// Start with all zero, fill in `counted`, and then call one of these. Call counters_deinit() whatever
// happens.
[[nodiscard]] struct error *counters_open_self(struct counters *counters);
[[nodiscard]] struct error *counters_open_threads(struct counters *counters, const pid_t *tids, size_t count,
                                                  enum counting_reach reach);
// A thread that starts later is counted with the one that has started it.
[[nodiscard]] struct error *counters_open_process(struct counters *counters, pid_t pid);
void counters_deinit(struct counters *counters);

// These do nothing if it is so already.
[[nodiscard]] struct error *counters_start(struct counters *counters);
[[nodiscard]] struct error *counters_stop(struct counters *counters);

[[nodiscard]] struct error *counters_reset(struct counters *counters);

// Gives the sum over the threads, one count for each event.
[[nodiscard]] struct error *counters_read(struct counters *counters, struct count *counts);
// Adds one thread's part of the last reading to the counts.
void counters_add_thread(const struct counters *counters, size_t thread, struct count *counts);
