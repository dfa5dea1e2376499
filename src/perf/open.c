#include "perf/open.h"

#include <sys/ioctl.h>

#include "arch/arch.h"
#include "os/clock.h"
#include "os/process.h"

static int open_all(struct perf_counting *counting, const struct perf_plan *plan, pid_t tid, bool samples) {
    for (counting->count = 0; counting->count < plan->count; counting->count++) {
        struct perf_event_attr attr = plan->attrs[counting->count];
        attr.disabled = counting->count == 0;
        if (!samples)
            attr.sample_period = attr.freq = attr.sigtrap = attr.precise_ip = attr.sample_type = 0;
        counting->fds[counting->count] = perf_open(&attr, tid, counting->count ? counting->fds[0] : -1);
        if (counting->fds[counting->count] < 0)
            return errno;
    }
    return 0;
}

static bool set_filter(const struct perf_counting *counting, const struct perf_plan *plan) {
    return !plan->filter || ioctl(counting->fds[0], PERF_EVENT_IOC_SET_FILTER, plan->filter) == 0;
}

void perf_counting_stop(struct perf_counting *counting) {
    while (counting->count > 0)
        close(counting->fds[--counting->count]);
}

struct perf_plan perf_switch_plan(bool has_kernel_frames) {
    struct perf_event_attr attr = {
        PERF_TYPE_SOFTWARE,
        sizeof(attr),
        PERF_COUNT_SW_CONTEXT_SWITCHES,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER,
        .sample_regs_user = ARCH_PERF_REGISTERS,
        .exclude_callchain_user = 1,
        .exclude_callchain_kernel = !has_kernel_frames,
        .write_backward = 1,
        .watermark = 1,
        .wakeup_watermark = INT32_MAX,
    };
    return (struct perf_plan){{attr}, 1, .page_size = (size_t)getpagesize(), .pages = 1};
}

int perf_try(const struct perf_plan *plan, bool *takes_filter) {
    CLEANUP(perf_counting_stop) struct perf_counting counting;
    int code = open_all(&counting, plan, 0, true);
    if (takes_filter)
        *takes_filter = code != 0 || counting.count == 0 || set_filter(&counting, plan);
    return code;
}

bool perf_counting_start(struct perf_counting *counting, const struct perf_plan *plan) {
    return open_all(counting, plan, 0, false) == 0 && counting->count && set_filter(counting, plan) &&
           ioctl(counting->fds[0], PERF_EVENT_IOC_ENABLE, 0) == 0;
}

int perf_counting_open(struct perf_counting *counting, const struct perf_plan *plan, pid_t tid) {
    return open_all(counting, plan, tid, false);
}

// A group that has to wait for a counter gets its turn within a few ticks.
bool perf_try_running(const struct perf_plan *plan) {
    CLEANUP(perf_counting_stop) struct perf_counting counting;
    if (!perf_counting_start(&counting, plan))
        return false;
    struct perf_reading reading = {};
    for (uint64_t end = clock_now(CLOCK_THREAD_CPUTIME_ID) + 12 * clock_tick();
         !reading.times.running && clock_now(CLOCK_THREAD_CPUTIME_ID) < end;)
        perf_counting_read(&counting, &reading);
    return reading.times.running > 0;
}

// Before 6.1 such signals could stop for good, which no probe can find. A debugger stops at each SIGTRAP.
bool perf_can_trap(void) {
    return process_kernel_at_least(6, 1) && !process_is_traced();
}

void perf_warm_up(void) {
    struct perf_event_attr attr = {PERF_TYPE_SOFTWARE, sizeof(attr), PERF_COUNT_SW_DUMMY,
                                   .exclude_kernel = 1};
    close_pointee(&(int){perf_open(&attr, 0, -1)});
}
