// What is opened for each thread: a group of perf events, of which the first samples and the rest are read
// with it.
#pragma once

#include <linux/perf_event.h>

#include "base/util.h"

enum {
    PERF_MAX_GROUP = 8,
    PERF_MAX_KERNEL_FRAMES = 127
};

// The kernel must be told how a group is read, and what its samples hold, in each of its events.
#define PERF_READ_FIELDS (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_GROUP)

struct perf_plan {
    struct perf_event_attr attrs[PERF_MAX_GROUP];
    size_t count;
    unsigned hardware;  // a bit for each event that a core counts
    const char *filter; // for a tracepoint, or null
    int signal;         // by O_ASYNC, unless the first event has sigtrap
    size_t page_size;
    size_t pages; // of the ring; with none, the group is one event and keeps its descriptor
};
