// The engine of wall-clock and of off-CPU time.
//
// The watcher samples the threads that are not on a CPU. Those that are sample themselves, by timers on their
// CPU clocks, whose signals never find a thread asleep. For off-CPU time such a timer only supplies a stack
// for time in the run queue, and only where perf cannot.
#pragma once

#include "engine/select.h"
#include "engine/timer.h"
#include "watch/parked.h"
#include "watch/watcher.h"

struct wall_engine {
    struct timer_engine timers;
    bool counts_running;
    struct java *java;
    struct watcher watcher;
    struct parked *parked;
};

[[nodiscard]] struct error *wall_select(const struct event_request *request,
                                        const struct engine_settings *settings, struct engine_choice *choice);

bool wall_stream_poll(struct stream *stream, const struct moment *moment, struct target target);
bool wall_stream_next(struct stream *stream, struct tick *tick, struct tick_words *words);

static inline struct wall_engine *wall_engine_of(struct engine *engine) {
    return CONTAINER_OF(engine, struct wall_engine, timers.engine);
}
