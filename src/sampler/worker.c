#include "sampler/worker.h"

#include "os/clock.h"
#include "sampler/threads.h"

void worker_init(struct worker *worker) {
    *worker = (struct worker){PTHREAD_MUTEX_INITIALIZER};
    clock_init_condition(&worker->wake);
}

void worker_deinit(struct worker *worker) {
    pthread_cond_destroy(&worker->wake);
}

struct error *worker_start(struct worker *worker, void *(*routine)(void *), void *argument) {
    worker->is_running = true;
    struct error *error = threads_start_own(&worker->thread, routine, argument);
    if (error)
        worker->is_running = false;
    return error;
}

bool worker_sleep_until(struct worker *worker, uint64_t time) {
    struct timespec until = clock_timespec(time);
    while (worker->is_running && pthread_cond_timedwait(&worker->wake, &worker->mutex, &until) == 0)
        continue;
    return worker->is_running;
}

void worker_dismiss(struct worker *worker) {
    pthread_mutex_lock(&worker->mutex);
    worker->is_running = false;
    pthread_cond_signal(&worker->wake);
    pthread_mutex_unlock(&worker->mutex);
}

void worker_stop(struct worker *worker) {
    worker_dismiss(worker);
    pthread_join(worker->thread, nullptr);
}
