// Clocks, in nanoseconds.
#pragma once

#include <pthread.h>
#include <time.h>

#include "base/util.h"

static inline uint64_t clock_ns(struct timespec time) {
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static inline struct timespec clock_timespec(uint64_t ns) {
    return (struct timespec){(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
}

static inline uint64_t clock_now(clockid_t clock) {
    struct timespec time;
    return clock_gettime(clock, &time) == 0 ? clock_ns(time) : 0;
}

static inline void clock_sleep(uint64_t ns) {
    struct timespec time = clock_timespec(ns);
    nanosleep(&time, nullptr);
}

// A condition variable whose deadlines are on CLOCK_MONOTONIC.
static inline void clock_init_condition(pthread_cond_t *condition) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &monotonic);
}

// The period of the scheduler's tick, which is when the kernel looks at CPU timers.
static inline uint64_t clock_tick(void) {
    struct timespec time;
    return clock_getres(CLOCK_MONOTONIC_COARSE, &time) == 0 ? clock_ns(time) : 10 * NS_PER_MS;
}
