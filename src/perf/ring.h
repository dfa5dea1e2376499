// The kernel's ring of records for one perf event. Safe in a signal handler; reading makes no system call.
#pragma once

#include "arch/arch.h"
#include "perf/plan.h"
#include "profile/metric.h"

// What every event of ours puts in a sample. It may add the pc, the data's address, latency and source, and
// in frequency mode the period; with a fixed period, that would make a software event overflow at each
// occurrence.
#define PERF_SAMPLE_FIELDS (PERF_SAMPLE_TIME | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN)

struct perf_ring {
    struct perf_event_mmap_page *page;
    const char *data;
    uint32_t size;   // of the data, a power of two
    uint64_t fields; // the event's sample_type
};

// A group's counters at one moment.
struct perf_reading {
    struct counter_times times;
    uint64_t values[PERF_MAX_GROUP];
};

// What memory a sample touched.
struct perf_access {
    uint64_t address, source; // a union perf_mem_data_src
};

struct perf_record {
    enum {
        PERF_OVERFLOW,
        PERF_LOST, // the reading is that of the overflow after them, or all zero
        PERF_THROTTLED
    } kind;
    uint32_t kernel_count;
    uint64_t lost;
    uint64_t pc, time, period, latency;
    struct perf_access access;
    struct perf_reading reading;
};

static inline uint64_t perf_ring_head(const struct perf_ring *ring) {
    return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

static inline void perf_ring_discard(struct perf_ring *ring) {
    __atomic_store_n(&ring->page->data_tail, perf_ring_head(ring), __ATOMIC_RELEASE);
}

// Where a thread last left its CPU. The ring is that of perf_switch_plan().
struct perf_switch {
    uint32_t kernel_count;
    uint64_t kernel[PERF_MAX_KERNEL_FRAMES];
    ucontext_t context;
};

// Returns false if it never has. The result is true only if the thread does not run meanwhile.
bool perf_ring_last_switch(const struct perf_ring *ring, struct perf_switch *last);

// Takes the next record, with its kernel frames innermost first. Returns false if there is none.
bool perf_ring_take(struct perf_ring *ring, struct perf_record *record,
                    uint64_t kernel[PERF_MAX_KERNEL_FRAMES]);
