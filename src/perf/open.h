// Opening perf events, and saying why one will not open.
#pragma once

#include <errno.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "event/event.h"
#include "perf/loan.h"
#include "perf/ring.h"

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
// `takes_filter` may be null.
int perf_try(const struct perf_plan *plan, bool *takes_filter);

// Whether the events, which can be opened, also get onto the PMU together on the calling thread's core.
bool perf_try_running(const struct perf_plan *plan);

// A group that counts, and does not sample.
struct perf_counting {
    int fds[PERF_MAX_GROUP];
    size_t count;
};

// Opens it for a thread, not started. Returns 0 or the errno value. Call perf_counting_stop() whatever
// happens.
int perf_counting_open(struct perf_counting *counting, const struct perf_plan *plan, pid_t tid);
// The same for the calling thread, and starts it. Returns false if that fails.
bool perf_counting_start(struct perf_counting *counting, const struct perf_plan *plan);
void perf_counting_stop(struct perf_counting *counting);
// With one system call. Safe in a signal handler.
static inline bool perf_counting_read(const struct perf_counting *counting, struct perf_reading *reading) {
    struct {
        uint64_t count;
        struct perf_reading reading;
    } group = {};
    bool has_read = syscall(SYS_read, counting->fds[0], &group, sizeof(group)) > 0;
    *reading = group.reading;
    return has_read;
}

// Unless a thread has had an event in the last second, the first to open one waits some milliseconds for the
// kernel to patch its scheduler. This takes that wait, so that another process has less of it.
void perf_warm_up(void);

// Whether overflows can come as SIGTRAP, which is cheaper than O_ASYNC and never interrupts a system call.
bool perf_can_trap(void);

enum {
    ERROR_OF_FORM = -1 // the code of an explanation, if the event would open with other modifiers or options
};

// The cause and the remedy, for the errno value that an event gave when it was opened alone.
[[nodiscard]] struct error *perf_explain(const struct event *event, const struct perf_event_attr *attr,
                                         int code);
