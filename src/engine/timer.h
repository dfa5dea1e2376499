// The timer engine: one POSIX timer on each thread's CPU clock.
//
// It needs no permission, descriptor or locked memory, and counts system time too. It gives no kernel
// frames, and the kernel looks at these timers only on its scheduler tick.
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "sampler/engine.h"

struct timer_engine {
    struct engine engine;
    uint64_t interval, tick;
    _Atomic uint64_t random;
};

// The interval that such an engine really has, when asked for this one.
uint64_t timer_engine_interval(uint64_t wanted);

[[nodiscard]] struct error *timer_engine_create(uint64_t interval, int signal, struct engine **engine);

// For an engine that is built on this one. With an interval below the tick, a signal brings several samples.
void timer_engine_init(struct timer_engine *engine, const struct engine_ops *ops, uint64_t interval,
                       int signal);

bool timer_stream_arm(struct engine *base, struct stream *stream, struct target target);
void timer_stream_disarm(struct stream *stream);
bool timer_stream_poll(struct stream *stream, const struct moment *moment, struct target target);
bool timer_stream_next(struct stream *stream, struct tick *tick, struct tick_words *words);

static inline struct timer_engine *timer_engine_of(struct engine *engine) {
    return CONTAINER_OF(engine, struct timer_engine, engine);
}
