// Chooses the best mechanism that this machine and this user have for an event and its counters.
#pragma once

#include "base/text.h"
#include "event/event.h"
#include "java/java.h"
#include "sampler/engine.h"

enum {
    MAX_COUNTERS = PERF_MAX_GROUP - 1
};

struct event_request {
    struct event *event, *counters[MAX_COUNTERS];
    size_t counter_count;
    uint64_t interval, frequency; // one of them is zero
    const char *filter;           // or null
};

struct engine_settings {
    bool user_only, kernel_only, no_kernel_frames, data_addresses;
    uint64_t pages;
    int signal; // 0 for the best
    clockid_t clock;
    struct java *java; // null outside a JVM
};

static inline int engine_timer_signal(const struct engine_settings *settings) {
    return settings->signal && settings->signal != SIGTRAP ? settings->signal : SIGPROF;
}

struct engine_choice {
    struct engine *engine;                     // the caller's to destroy
    struct metric metrics[PERF_MAX_GROUP + 1]; // what will really be measured
    struct text notice;                        // why that is not quite what was asked for
    struct error *omissions[MAX_COUNTERS];     // why a counter is left out, or null
    bool is_mistake;                           // the failure is the request's, and not the machine's
};

// Fails, with the cause and the remedy, if nothing can stand in for the event. The request must outlive the
// engine. Call engine_choice_deinit() whatever happens.
[[nodiscard]] struct error *engine_select(const struct event_request *request,
                                          const struct engine_settings *settings,
                                          struct engine_choice *choice);
void engine_choice_deinit(struct engine_choice *choice);

// Fails if this JVM cannot give an event that is not perf's.
[[nodiscard]] struct error *engine_check_jvm(const struct event *event,
                                             const struct engine_settings *settings);

// With its fallbacks.
void engine_destroy(struct engine *engine);
