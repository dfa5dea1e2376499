// The perf engine: one free-running group of perf events for each thread, or on a hybrid CPU one for each
// type of core. Such a group, with what is known of it, is a lane.
//
// Without rings descriptors must stay open, so only a few threads get one, and nothing is read with a sample.
#pragma once

#include <stdatomic.h>

#include "event/event.h"
#include "perf/tally.h"
#include "sampler/engine.h"

struct perf_setup {
    struct perf_plan plans[MAX_CORE_TYPES]; // these differ only in the events' codes
    size_t lane_count;
    size_t member_count;   // of the events after the first, those that are metrics
    size_t weighed_by;     // the event whose count is a sample's weight, if `weighs_by_count`
    bool weighs_by_count;  // and not by the interval
    bool is_shared;        // time in which no lane runs is lost to multiplexing
    bool drops_own_events; // those that come while the handler runs
    uint64_t interval;     // or 0 in frequency mode
    uint64_t shortest_period;
    // How often sampling raises the event outside the handler: for any signal, and again for one of its own.
    uint64_t raised_by_signal, raised_by_sample;
};

static inline uint64_t perf_setup_raised(const struct perf_setup *setup) {
    return setup->raised_by_signal + setup->raised_by_sample;
}

struct perf_engine {
    struct engine engine;
    struct perf_setup setup;
    _Atomic uint64_t random;
    long budget; // of mappings, or without rings of descriptors, for all engines together
};

struct lane {
    struct perf_group group;
    struct tally tally;
    uint64_t worth; // of an overflow, in the application's events; at first a random part of the interval
    int64_t credit; // towards the next sample
    uint64_t span;  // what the overflows since the last sample were worth
    bool has_fired, is_settled;
    uint32_t signals; // not yet reported, if it has no ring

    // As the signal came.
    uint64_t head_before;
    uintptr_t pc;
    uint64_t thread_state; // a hash of its registers
    bool is_put_off;       // the records are left for the next signal
    bool has_counters;
    uint64_t counters[PERF_MAX_GROUP];

    uint64_t own_events[PERF_MAX_GROUP]; // not yet reported
};

[[nodiscard]] struct error *perf_engine_create(const struct perf_setup *setup, struct engine **engine);

// With a first period, or with 0 for the lasting one.
bool perf_lane_open(const struct perf_setup *setup, struct stream *stream, size_t number,
                    struct target target, uint64_t first_period);

bool perf_stream_poll(struct stream *stream, const struct moment *moment, struct target target);
bool perf_stream_next(struct stream *stream, struct tick *tick, struct tick_words *words);
bool perf_stream_settle(struct stream *stream, struct target target);
void perf_stream_leave(struct stream *stream);

static inline struct perf_engine *perf_engine_of(struct engine *engine) {
    return CONTAINER_OF(engine, struct perf_engine, engine);
}
