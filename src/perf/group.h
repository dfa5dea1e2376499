// One thread's open group of events. Safe in a signal handler.
//
// Each event is mapped and its descriptor closed: the mapping keeps it alive, and takes nothing from the
// application. A member's mapping is only its header page.
#pragma once

#include "perf/ring.h"

struct perf_group {
    struct perf_ring ring;
    struct perf_event_mmap_page *pages[PERF_MAX_GROUP]; // the first is the ring's
    int fd;                                             // open only if the plan has no ring
    bool is_open;
};

// Who gets the signals, and what they carry if they can.
struct target {
    pid_t tid;
    void *cookie;
};

// Opens the group with this period or frequency and starts it. If the group is open already, that is closed
// once the kernel has accepted the new one, so the result may be false with either or with none.
bool perf_group_open(struct perf_group *group, const struct perf_plan *plan, struct target target,
                     uint64_t period);
void perf_group_close(struct perf_group *group, const struct perf_plan *plan);

// Reads the hardware counters of a group of the calling thread, with no system call. Returns false if the
// kernel does not allow that, or if the group is not on the PMU just now.
bool perf_group_read(const struct perf_group *group, const struct perf_plan *plan,
                     uint64_t values[PERF_MAX_GROUP]);

// The same for one event. `times` may be null.
bool perf_page_read(const volatile struct perf_event_mmap_page *page, uint64_t *value,
                    struct counter_times *times);

// Has an event's overflows sent to a thread, by O_ASYNC.
bool perf_direct_signals(int fd, int signal, pid_t tid);

// How long the group had been on its PMU when it last came or left.
uint64_t perf_group_time_running(const struct perf_group *group);
