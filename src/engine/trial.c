#include "engine/trial.h"

#include <linux/hw_breakpoint.h>
#include <sys/mman.h>

#include "os/process.h"
#include "perf/group.h"
#include "perf/open.h"

enum {
    ROUNDS = 4,
    SIGNALS = 8
};

// An event of the calling thread in user mode, with no ring. It signals as `like` does, or not at all.
struct source {
    struct perf_plan plan;
    struct perf_group group;
};

static bool source_open(struct source *source, struct perf_event_attr attr, const struct perf_plan *like,
                        uint64_t period) {
    attr.size = sizeof(attr);
    attr.exclude_kernel = attr.exclude_hv = 1;
    attr.sigtrap = attr.remove_on_exec = like && like->attrs[0].sigtrap;
    *source = (struct source){{.attrs = {attr}, .count = 1, .signal = like ? like->signal : 0}};
    struct error *error = like ? signals_claim(like->signal, trial_signal) : nullptr;
    bool opened = !error && perf_group_open(&source->group, &source->plan,
                                            (struct target){process_own_tid(), &trial}, period);
    error_destroy(error);
    trial.fd = source->group.fd;
    return opened;
}

static void source_close(struct source *source) {
    perf_group_close(&source->group, &source->plan);
    trial.fd = -1;
}

// Page faults overflow an event with no system call and no interrupt, which would be counted as well.
static uint64_t count_during_faults(const struct perf_counting *counting, const struct perf_plan *like) {
    size_t page = (size_t)getpagesize();
    volatile char *memory = process_reserve(SIGNALS * page);
    CLEANUP(source_close) struct source source;
    struct perf_reading before, after;
    bool opened = source_open(
        &source, (struct perf_event_attr){PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS}, like, 1);
    perf_counting_read(counting, &before);
    for (size_t i = 0; opened && memory && i < SIGNALS; i++)
        memory[i * page] = 1;
    perf_counting_read(counting, &after);
    if (memory)
        munmap((void *)memory, SIGNALS * page);
    return after.values[0] - before.values[0];
}

uint64_t trial_events_per_signal(const struct perf_plan *plan) {
    CLEANUP(perf_counting_stop) struct perf_counting counting;
    if (!perf_counting_start(&counting, plan))
        return 0;
    uint64_t quiet = UINT64_MAX, signalled = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t without = count_during_faults(&counting, nullptr),
                 with = count_during_faults(&counting, plan);
        quiet = MIN(quiet, without);
        signalled = MIN(signalled, with);
    }
    return signalled > quiet ? (signalled - quiet + SIGNALS / 2) / SIGNALS : 0;
}

bool trial_breakpoints_repeat(const struct perf_plan *plan) {
    static volatile uint64_t watched;
    struct perf_event_attr attr = {PERF_TYPE_BREAKPOINT, .bp_type = HW_BREAKPOINT_W,
                                   .bp_addr = (uintptr_t)&watched, .bp_len = sizeof(watched)};
    CLEANUP(source_close) struct source source;
    if (!source_open(&source, attr, plan, 2))
        return false;
    for (uint64_t i = 0; i < SIGNALS; i++)
        watched = i;
    uint64_t hits;
    return read(source.group.fd, &hits, sizeof(hits)) == sizeof(hits) && hits > SIGNALS;
}
