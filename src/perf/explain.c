// Why the kernel refuses an event. Its errno values say little, so some causes are found by trying again.
#include <time.h>

#include "os/process.h"
#include "perf/open.h"

// The kernel looks at its argument before it asks who may do what, so any other answer is a filter's.
static bool is_filtered(void) {
    return perf_open(nullptr, 0, -1) < 0 && errno != EFAULT && errno != EACCES;
}

static struct error *explain_refusal(const char *name, const struct perf_event_attr *attr, int code) {
    long paranoid, highest_allowed = attr->exclude_kernel ? 2 : 1;
    bool has_perf = process_setting("kernel/perf_event_paranoid", &paranoid);
    if (code == ENOSYS && !has_perf)
        return error_create("%s needs perf events, which this kernel does not have", name);
    if (is_filtered())
        return error_create(
            "%s needs perf_event_open, which a seccomp filter blocks; in a container, add CAP_PERFMON "
            "or allow the call",
            name);
    if (has_perf && paranoid > highest_allowed)
        return error_create("%s is not permitted%s at kernel.perf_event_paranoid=%ld; set that to %ld, or "
                            "run with CAP_PERFMON",
                            name, attr->exclude_kernel ? "" : " in kernel mode", paranoid, highest_allowed);
    return error_from_code(code, "%s is refused, perhaps by a security module; run with CAP_PERFMON", name);
}

static bool opens(struct perf_event_attr attr) {
    AUTO_CLOSE int fd = perf_open(&attr, 0, -1);
    return fd >= 0;
}

static struct error *of_form(struct error *error) {
    if (error != &error_no_memory)
        error->code = ERROR_OF_FORM;
    return error;
}

// Null if the event is refused in every form.
static struct error *explain_by_trying(const char *name, const struct perf_event_attr *refused) {
    struct perf_event_attr attr = *refused;
    attr.disabled = 1;
    attr.precise_ip = 0;
    if (refused->precise_ip && opens(attr))
        return of_form(error_create(
            "%s cannot be that precise on this PMU: give fewer p, or P for as many as work", name));
    attr.clockid = CLOCK_MONOTONIC;
    if (refused->clockid != CLOCK_MONOTONIC && opens(attr))
        return of_form(
            error_create("%s cannot have that clock: give clock=monotonic or clock=monotonic_raw", name));
    attr.sample_period = attr.freq = attr.sigtrap = attr.sample_type = 0;
    if (refused->sample_period && opens(attr))
        return error_create("%s can be counted here but not sampled: give counters=%s after another event",
                            name, name);
    attr.exclude_user = attr.exclude_kernel = attr.exclude_hv = 0;
    return opens(attr)
               ? error_create("%s cannot tell user mode from kernel mode, and must be counted in both", name)
               : nullptr;
}

struct error *perf_explain(const struct event *event, const struct perf_event_attr *attr, int code) {
    const char *name = event->name;
    long rate;
    if ((code == EACCES || code == EPERM) && event->kind == EVENT_PROBE && !is_filtered())
        return error_create("%s needs root or CAP_SYS_ADMIN", name);
    if (code == EACCES || code == EPERM || code == ENOSYS)
        return explain_refusal(name, attr, code);
    if (attr->freq && process_setting("kernel/perf_event_max_sample_rate", &rate) &&
        attr->sample_freq > (uint64_t)rate)
        return error_create(
            "%s cannot be sampled that often: lower freq to kernel.perf_event_max_sample_rate=%ld", name,
            rate);
    if (event->kind == EVENT_PROBE)
        return error_from_code(code, "%s is no place where the kernel can put a probe", name);
    if (event->kind == EVENT_BREAKPOINT && code == ENOSPC)
        return error_create("%s needs a debug register, and none is free", name);
    if (event->kind == EVENT_BREAKPOINT && code == EINVAL)
        return error_create("%s cannot be watched: its address must be a multiple of its length, and x86 "
                            "cannot watch reads alone",
                            name);
    struct error *error = code == ENOENT && !attr->precise_ip ? nullptr : explain_by_trying(name, attr);
    if (error)
        return error;
    if (event->kind == EVENT_HARDWARE &&
        (code == ENOENT || code == ENODEV || code == EOPNOTSUPP || code == EINVAL))
        return error_create("%s has no hardware counter on this machine; in a virtual machine, the host must "
                            "pass the PMU through",
                            name);
    return error_from_code(code, "%s cannot be opened", name);
}
