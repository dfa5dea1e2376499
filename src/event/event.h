// Events as people spell them for perf, turned into what perf_event_open() wants. This module opens nothing.
#pragma once

#include "base/error.h"

#include "profile/metric.h"

enum {
    // Nanoseconds. A sample costs several microseconds, and the thread must have time left to run.
    SHORTEST_TIME_INTERVAL = 50000,
    // 9 ms and a golden section of one: it spreads quickly over a cycle of any round number of milliseconds.
    USUAL_TIME_INTERVAL = 9618041,
    MAX_CORE_TYPES = 3,
    PRECISE_AS_POSSIBLE = 4,
};

enum event_kind {
    EVENT_UNKNOWN,
    EVENT_CLOCK,    // CPU time
    EVENT_SOFTWARE, // counted by the kernel
    EVENT_HARDWARE, // counted by a core
    EVENT_DEVICE,   // counted by any other PMU
    EVENT_TRACEPOINT,
    EVENT_BREAKPOINT,
    EVENT_PROBE,
    // These are not perf's.
    EVENT_WALL,
    EVENT_OFF_CPU,
    EVENT_LOCK,
    EVENT_ALLOC,
    EVENT_LIVE,
};

// The fields of perf_event_attr that say what is counted.
struct event_code {
    uint32_t type, breakpoint_type;
    uint64_t config, config1, config2;
    uint64_t counting_bits; // belong in config too, but the kernel refuses them for an event that samples
};

// A hybrid CPU has a PMU for each type of core. Any other has one type.
struct core_types {
    uint8_t count, mask; // the mask has a bit for each type that can count the event; both are 0 if any can
};

struct event {
    char name[METRIC_NAME_SIZE];
    char generic_name[METRIC_NAME_SIZE]; // if it has one
    enum event_kind kind;
    struct core_types cores;
    struct event_code codes[MAX_CORE_TYPES];
    uint64_t default_interval, shortest_interval;

    bool chooses_modes; // and then these say which
    bool in_user, in_kernel, in_hypervisor;
    bool needs_kernel; // it never occurs in user mode
    bool has_address;  // a sample can say what memory was touched
    uint8_t precision; // the number of "p" modifiers, or PRECISE_AS_POSSIBLE

    char *probed;          // the file or the kernel function, which config1 points to
    struct error *absence; // why this machine cannot give the event, which is spelled well
};

// Fails if the text is no event. One that only this machine lacks is not a failure: it has an `absence`.
// `root` comes before /sys and /proc, and is empty but in tests.
[[nodiscard]] struct error *event_parse(const char *root, const char *text, struct event **event);
void event_destroy(struct event *event);

// Whether the text is the name of an event that every Linux knows.
bool event_is_generic(const char *text);

// Whether the samples of the event with this generic name, which may be empty, can have kernel frames.
bool event_can_show_kernel(const char *generic_name);

// Whether a text is a run of modifiers, such as "uk". It may be empty.
bool event_is_modifiers(const char *text, size_t length);

static inline bool event_is_perfs(const struct event *event) {
    return event->kind < EVENT_WALL;
}

static inline enum unit event_unit(const struct event *event) {
    if (event_is_perfs(event))
        return event->kind == EVENT_CLOCK ? UNIT_NANOSECONDS : UNIT_EVENTS;
    return event->kind < EVENT_ALLOC ? UNIT_NANOSECONDS : UNIT_BYTES;
}

static inline bool event_is_from_pmu(const struct event *event) {
    return event->kind == EVENT_HARDWARE || event->kind == EVENT_DEVICE;
}

static inline const struct event_code *event_code(const struct event *event, size_t core_type) {
    return &event->codes[event->cores.count ? core_type : 0];
}

struct event_visitor {
    // Starts a family of events. `absence` is why none can be listed, or null.
    void (*begin)(void *context, const char *title, const struct error *absence);
    void (*visit)(void *context, const char *description, const struct event *event);
    void *context;
};

// Visits the events that have names here.
void event_each(const char *root, const struct event_visitor *visitor);
