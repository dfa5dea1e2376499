// Opening perf events, and saying why one will not open.
#pragma once

#include <errno.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "event/event.h"
#include "perf/loan.h"
#include "perf/plan.h"

// For one thread. `leader` is -1 for a new group. Returns a descriptor, or -1 with errno set. Safe in a
// signal handler.
static inline int perf_open(const struct perf_event_attr *attr, pid_t tid, int leader) {
    int fd = (int)syscall(SYS_perf_event_open, attr, tid, -1, leader, PERF_FLAG_FD_CLOEXEC);
    bool is_forbidden = fd < 0 && (errno == EACCES || errno == EPERM || errno == ENOSYS);
    return is_forbidden && attr ? loan_open(attr, tid, leader) : fd;
}

// An event that notes the registers and the kernel frames with which its thread leaves a CPU, over the older
// notes. It sends no signal.
struct perf_plan perf_switch_plan(bool has_kernel_frames);

// Opens the plan's events for the calling thread, not started, and closes them. Returns 0 or the errno value.
// `takes_filter` may be NULL.
int perf_try(const struct perf_plan *plan, bool *takes_filter);

// Whether the events, which can be opened, also get onto the PMU together on the calling thread's core.
bool perf_try_running(const struct perf_plan *plan);

// Opens the plan's events for the calling thread and starts them, to count and not to sample. Returns false
// if that fails. Call perf_counting_stop() whatever happens.
struct perf_counting {
    int fds[PERF_MAX_GROUP];
    size_t count;
};

bool perf_counting_start(struct perf_counting *counting, const struct perf_plan *plan);
void perf_counting_stop(struct perf_counting *counting);
// Returns the first event's count.
uint64_t perf_counting_read(const struct perf_counting *counting, struct counter_times *times);

// Unless a thread has had an event in the last second, the first to open one waits some milliseconds for the
// kernel to patch its scheduler. This takes that wait, so that another process has less of it.
void perf_warm_up(void);

// Whether overflows can come as SIGTRAP, which is cheaper than O_ASYNC and never interrupts a system call.
bool perf_can_trap(void);

enum {
    ERROR_OF_FORM = -1 // the code of an explanation, if the event would open with other modifiers or options
};

// The cause and the remedy, for the errno value that an event gave when it was opened alone.
MUST_USE struct error *perf_explain(const struct event *event, const struct perf_event_attr *attr, int code);
