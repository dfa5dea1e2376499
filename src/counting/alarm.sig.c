#include "counting/alarm.h"

#include <sys/ioctl.h>

#include "os/process.h"

struct alarms alarms;

static bool halt(const struct hwagent_alarm *alarm, uint64_t *count) {
    struct perf_reading reading = {};
    bool has_read = ioctl(alarm->open.fds[0], PERF_EVENT_IOC_DISABLE, 0) == 0 &&
                    perf_counting_read(&alarm->open, &reading);
    *count = reading.values[0];
    return has_read;
}

static bool run_for(const struct hwagent_alarm *alarm, uint64_t distance) {
    return ioctl(alarm->open.fds[0], PERF_EVENT_IOC_PERIOD, &distance) == 0 &&
           ioctl(alarm->open.fds[0], PERF_EVENT_IOC_ENABLE, 0) == 0;
}

int alarm_arm(struct hwagent_alarm *alarm, uint64_t distance) {
    uint64_t count;
    atomic_store(&alarm->is_armed, false);
    if (!halt(alarm, &count))
        return errno;
    alarm->goal = count + distance;
    atomic_store(&alarm->is_armed, distance > 0);
    return !distance || run_for(alarm, distance) ? 0 : errno;
}

// The signal may be that of another alarm, or be left over from an earlier arming.
static void check(struct hwagent_alarm *alarm, bool has_overflowed) {
    struct perf_reading reading;
    uint64_t count;
    if (!perf_counting_read(&alarm->open, &reading) || (reading.values[0] < alarm->goal && !has_overflowed) ||
        !halt(alarm, &count))
        return;
    if (count < alarm->goal) {
        run_for(alarm, alarm->goal - count);
        return;
    }
    atomic_store(&alarm->is_armed, false);
    alarm->callback(alarm, count - alarm->goal, alarm->context);
}

bool alarm_signal(int number, siginfo_t *info, ucontext_t *context) {
    (void)number, (void)context;
    pid_t tid = process_own_tid();
    bool is_from_fd = signal_is_from_fd(info), is_ours = false;
    for (struct hwagent_alarm *alarm = alarms.all; alarm < alarms.all + atomic_load(&alarms.used); alarm++) {
        if (atomic_load(&alarm->tid) != tid)
            continue;
        bool has_overflowed = is_from_fd && alarm->open.count && info->si_fd == alarm->open.fds[0];
        is_ours |= has_overflowed;
        if (atomic_load(&alarm->is_armed))
            check(alarm, has_overflowed);
    }
    return is_ours;
}
