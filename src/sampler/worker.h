// A thread of the profiler's own that sleeps between its rounds, until it is stopped.
#pragma once

#include <pthread.h>

#include "base/error.h"

struct worker {
    pthread_mutex_t mutex; // guards `is_running`, and whatever the owner says
    pthread_cond_t wake;
    pthread_t thread;
    bool is_running;
};

void worker_init(struct worker *worker);
void worker_deinit(struct worker *worker);

[[nodiscard]] struct error *worker_start(struct worker *worker, void *(*routine)(void *), void *argument);
// For the thread itself, with the mutex held. The time is on CLOCK_MONOTONIC. Returns false once it is to
// end.
bool worker_sleep_until(struct worker *worker, uint64_t time);
// The first only tells it to end, and the second also waits for that.
void worker_dismiss(struct worker *worker);
void worker_stop(struct worker *worker);
