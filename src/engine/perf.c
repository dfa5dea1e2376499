#include "engine/perf.h"

#include "base/hash.h"
#include "os/clock.h"
#include "perf/allowance.h"

static long take(const struct perf_setup *setup, long threads) {
    return perf_take(setup->plans, threads * (long)setup->lane_count);
}

static void release(struct perf_engine *engine, struct stream *stream) {
    for (size_t i = 0; stream->lanes && i < engine->setup.lane_count; i++)
        perf_group_close(&stream->lanes[i].group, &engine->setup.plans[i]);
    free(stream->lanes);
    take(&engine->setup, -1);
}

static void disarm(struct stream *stream) {
    release(perf_engine_of(stream->engine), stream);
}

// The first period is a random part of the interval. So a thread that lives for a tenth of an interval has
// one chance in ten of a sample, and short threads get their true share.
static uint64_t first_period(struct perf_engine *engine) {
    const struct perf_setup *setup = &engine->setup;
    // Without rings, a signal does not say which lane it is from.
    if (!setup->interval || (setup->lane_count > 1 && !setup->plans[0].pages))
        return 0;
    uint64_t state = atomic_fetch_add(&engine->random, HASH_MULTIPLIER);
    uint64_t first = 1 + random_next(&state) % setup->interval;
    return MAX(first, MIN(setup->shortest_period, setup->interval));
}

static bool arm(struct engine *base, struct stream *stream, struct target target) {
    struct perf_engine *engine = perf_engine_of(base);
    const struct perf_setup *setup = &engine->setup;
    *stream = (struct stream){};
    bool opened =
        take(setup, 1) <= engine->budget && (stream->lanes = calloc(setup->lane_count, sizeof(struct lane)));
    for (size_t i = 0; opened && i < setup->lane_count; i++) {
        uint64_t first = first_period(engine);
        // No sample comes before the first period, so all of that is the application's.
        stream->lanes[i].credit = first ? (int64_t)(setup->interval - first + perf_setup_raised(setup)) : 0;
        opened = perf_lane_open(setup, stream, i, target, first);
    }
    if (!opened)
        release(engine, stream);
    return opened;
}

static void destroy(struct engine *engine) {
    free(perf_engine_of(engine));
}

struct error *perf_engine_create(const struct perf_setup *setup, struct engine **out) {
    static const struct engine_ops ops = {
        arm, disarm, perf_stream_poll, perf_stream_next, perf_stream_settle, perf_stream_leave};
    struct perf_engine *engine = malloc(sizeof(*engine));
    if (!engine)
        return &error_no_memory;
    int signal = setup->plans[0].signal;
    *engine = (struct perf_engine){
        .engine = {.ops = &ops, .signal = signal, .signals_by_fd = signal != SIGTRAP, .destroy = destroy},
        .setup = *setup,
        .random = clock_now(CLOCK_REALTIME),
        .budget = perf_allowance(setup->plans),
    };
    *out = &engine->engine;
    return nullptr;
}
