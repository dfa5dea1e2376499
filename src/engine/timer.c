#include "engine/timer.h"

#include <sys/syscall.h>

#include "base/hash.h"
#include "os/clock.h"
#include "os/task.h"

void timer_stream_disarm(struct stream *stream) {
    syscall(SYS_timer_delete, stream->timer.id);
}

bool timer_stream_arm(struct engine *base, struct stream *stream, struct target target) {
    struct timer_engine *engine = timer_engine_of(base);
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = base->signal, .sigev_value.sival_ptr = target.cookie};
    event._sigev_un._tid = target.tid;
    *stream = (struct stream){};
    if (syscall(SYS_timer_create, task_cpu_clock(target.tid), &event, &stream->timer.id) != 0)
        return false;
    // Each of the thread's first ticks must have the same chance of being its first sample, even if it ends
    // before the next. So the timer is due just after a random whole number of ticks.
    uint64_t state = atomic_fetch_add(&engine->random, HASH_MULTIPLIER);
    uint64_t first = random_next(&state) % engine->interval / engine->tick * engine->tick + 1;
    struct itimerspec times = {clock_timespec(engine->interval), clock_timespec(first)};
    if (syscall(SYS_timer_settime, stream->timer.id, 0, &times, nullptr) == 0)
        return true;
    timer_stream_disarm(stream);
    return false;
}

static void destroy(struct engine *engine) {
    free(timer_engine_of(engine));
}

uint64_t timer_engine_interval(uint64_t wanted) {
    return MAX(wanted, clock_tick());
}

void timer_engine_init(struct timer_engine *engine, const struct engine_ops *ops, uint64_t interval,
                       int signal) {
    *engine = (struct timer_engine){
        .engine = {.ops = ops, .signal = signal, .destroy = destroy},
        .interval = interval,
        .tick = clock_tick(),
        .random = clock_now(CLOCK_REALTIME),
    };
}

struct error *timer_engine_create(uint64_t interval, int signal, struct engine **out) {
    static const struct engine_ops ops = {timer_stream_arm, timer_stream_disarm, timer_stream_poll,
                                          timer_stream_next};
    struct timer_engine *engine = malloc(sizeof(*engine));
    if (!engine)
        return &error_no_memory;
    timer_engine_init(engine, &ops, timer_engine_interval(interval), signal);
    *out = &engine->engine;
    return nullptr;
}
