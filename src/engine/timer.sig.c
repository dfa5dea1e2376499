#include "engine/timer.h"

#include "os/clock.h"
#include "sampler/capture.h"

bool timer_stream_poll(struct stream *stream, const struct moment *moment, struct target target) {
    const siginfo_t *info = moment->info;
    if (info && info->si_code == SI_TIMER && signal_cookie(info) == target.cookie)
        stream->timer.expired += 1 + (uint32_t)info->si_overrun;
    return stream->timer.expired > 0;
}

bool timer_stream_next(struct stream *stream, struct tick *tick, struct tick_words *words) {
    (void)words;
    uint64_t expired = stream->timer.expired;
    stream->timer.expired = 0;
    const struct timer_engine *engine = timer_engine_of(stream->engine);
    if (expired)
        *tick = (struct tick){.amount = {expired, expired * engine->interval},
                              .time = clock_now(stream->engine->capture->clock)};
    return expired > 0;
}
