// A call on a thread when a counter of that thread's has advanced so far.
//
// It comes by SIGIO, which sampling does not use: the kernel would merge it with a sample's signal.
#pragma once

#include <stdatomic.h>

#include "os/signals.h"
#include "perf/open.h"

enum {
    MAX_ALARMS = 4096
};

struct hwagent_alarm;

typedef void alarm_callback(struct hwagent_alarm *alarm, uint64_t overshoot, void *context);

// Never freed, only reused. It belongs to one thread, and to that thread's signal handler.
struct hwagent_alarm {
    _Atomic pid_t tid; // 0 if it is free
    atomic_bool is_armed;
    struct perf_counting open;
    uint64_t goal; // of the count
    alarm_callback *callback;
    void *context;
};

// For the calling thread. It is not armed yet.
[[nodiscard]] struct error *alarm_create(const char *event, alarm_callback *callback, void *context,
                                         struct hwagent_alarm **out);
void alarm_destroy(struct hwagent_alarm *alarm);

// The rest is safe in a signal handler.

// Returns 0 or the errno value. With a distance of 0 it only disarms.
int alarm_arm(struct hwagent_alarm *alarm, uint64_t distance);

extern struct alarms {
    struct hwagent_alarm *all;
    atomic_uint used;
} alarms;

signal_filter alarm_signal;
