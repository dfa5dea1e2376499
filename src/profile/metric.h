// A metric is one thing measured: a column of the profile, and the facts about how well it was measured.
#pragma once

#include "base/util.h"

enum {
    MAX_METRICS = 16,
    METRIC_NAME_SIZE = 128,
    MECHANISM_SIZE = 64,
    CAUSE_SIZE = 24,
    MAX_BROKEN_CAUSES = 16
};

enum unit {
    UNIT_EVENTS,
    UNIT_NANOSECONDS,
    UNIT_BYTES,
};

struct amount {
    uint64_t samples, weight;
};

static inline void amount_add(struct amount *sum, struct amount amount) {
    sum->samples += amount.samples;
    sum->weight += amount.weight;
}

// How long a counter was meant to count and how long it did, in nanoseconds.
struct counter_times {
    uint64_t enabled, running;
};

// A metric is sampled, or else it is read with each sample of the sampled one before it.
struct metric {
    char name[METRIC_NAME_SIZE];
    enum unit unit;
    uint64_t interval, frequency;   // one of them is zero, or both in a merge of different rates
    char mechanism[MECHANISM_SIZE]; // empty if a file has told nothing but the numbers
    bool is_cpu_time, is_hardware;
    uint8_t after_leader; // how far after the sampled one it comes, or 0
    bool in_user, in_kernel;
    char generic_name[METRIC_NAME_SIZE]; // says what it counts, if that is known
    char filter[METRIC_NAME_SIZE];

    struct amount total;
    struct amount left_out; // of a stored profile, by `include` and `exclude`. The figures below count it
    uint64_t sample_weight; // of every sample, or 0 if they differ
    uint64_t lost;          // samples, which total includes
    uint64_t over_limit;    // samples whose stacks did not fit in the memory limit
    uint64_t unsplit;       // samples in code that has no records between its safepoints
    uint64_t throttled;     // times
    struct counter_times times;
    uint64_t cpu_time;     // in which its weight was counted, in nanoseconds, if that is known
    uint64_t direct_reads; // samples in which the handler read the counters itself
    uint64_t own_events;   // that the handler caused, and that the weights leave out
    struct {
        char cause[CAUSE_SIZE];
        uint64_t samples;
    } broken[MAX_BROKEN_CAUSES];

    char fallback[MECHANISM_SIZE]; // the mechanism of the threads that could not have the first
    uint64_t fallback_threads;     // how many those are
    uint64_t unsampled_threads;    // had no mechanism at all
    uint64_t displaced;            // times that another handler had the signal for a moment
    char failure[MECHANISM_SIZE];  // why the recording was aborted, or empty
};

// Copies as much as fits, with '_' for whatever is not printable ASCII.
static inline void metric_copy_within(char *out, size_t size, const char *text) {
    size_t length = 0;
    for (; length < size - 1 && text[length]; length++)
        out[length] = (char)(in_range((uint8_t)text[length], ' ', 0x7f) ? text[length] : '_');
    out[length] = '\0';
}

static inline void metric_copy_text(char out[METRIC_NAME_SIZE], const char *text) {
    metric_copy_within(out, METRIC_NAME_SIZE, text);
}

#define METRIC_SET(array, text) metric_copy_within(array, sizeof(array), text)
