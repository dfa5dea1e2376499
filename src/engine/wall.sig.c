#include "engine/wall.h"

#include "os/clock.h"

// With no signal there is no stack: the watcher takes back what it has left for one.
bool wall_stream_poll(struct stream *stream, const struct moment *moment, struct target target) {
    bool has_expired = timer_stream_poll(stream, moment, target);
    if (!wall_engine_of(stream->engine)->counts_running)
        stream->timer.expired = 0;
    return stream->timer.expired || (has_expired && atomic_load(&stream->watched->for_timer));
}

bool wall_stream_next(struct stream *stream, struct tick *tick, struct tick_words *words) {
    if (timer_stream_next(stream, tick, words)) {
        tick->leaf = MARKER_RUNNING;
        return true;
    }
    uint64_t queued = atomic_exchange(&stream->watched->for_timer, 0);
    if (queued)
        *tick = (struct tick){{queued, queued * timer_engine_of(stream->engine)->interval},
                              clock_now(stream->engine->capture->clock),
                              .leaf = MARKER_RUN_QUEUE};
    return queued > 0;
}
