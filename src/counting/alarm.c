#include "counting/alarm.h"

#include <pthread.h>

#include "engine/counted.h"
#include "os/process.h"
#include "perf/group.h"

static struct hwagent_alarm *take_free(void) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    if (!alarms.all)
        alarms.all = process_reserve(MAX_ALARMS * sizeof(*alarms.all));
    unsigned place = 0;
    while (alarms.all && place < MAX_ALARMS && atomic_load(&alarms.all[place].tid))
        place++;
    struct hwagent_alarm *alarm = alarms.all && place < MAX_ALARMS ? &alarms.all[place] : nullptr;
    if (alarm) {
        atomic_store(&alarm->tid, process_own_tid());
        atomic_store(&alarms.used, MAX(atomic_load(&alarms.used), place + 1));
    }
    pthread_mutex_unlock(&mutex);
    return alarm;
}

static struct error *open_event(struct hwagent_alarm *alarm, const char *name) {
    CLEANUP(counted_deinit) struct counted counted = {};
    TRY(counted_add(&counted, name));
    TRY(counted_finish(&counted));
    if (counted.groups.items->lane_count > 1)
        return error_create(
            "%s is counted apart on each type of core, and an alarm has one counter; name one type, as "
            "in cpu_core/instructions/",
            name);
    struct perf_event_attr attr = counted.groups.items->plans->attrs[0];
    attr.config &= ~event_code(counted.events[0], 0)->counting_bits;
    attr.sample_period = INT32_MAX;
    attr.disabled = 1;
    int fd = perf_open(&attr, 0, -1);
    if (fd < 0)
        return perf_explain(counted.events[0], &attr, errno);
    alarm->open = (struct perf_counting){{fd}, 1};
    return perf_direct_signals(fd, SIGIO, process_own_tid())
               ? nullptr
               : error_from_code(errno, "cannot direct the signal");
}

struct error *alarm_create(const char *event, alarm_callback *callback, void *context,
                           struct hwagent_alarm **out) {
    TRY(signals_claim(SIGIO, alarm_signal));
    struct hwagent_alarm *alarm = take_free();
    if (!alarm)
        return error_create("there are %d alarms already, which is the most", MAX_ALARMS);
    alarm->callback = callback;
    alarm->context = context;
    struct error *error = open_event(alarm, event);
    if (error)
        alarm_destroy(alarm);
    else
        *out = alarm;
    return error;
}

// A signal that is on its way comes before the first system call returns, while the descriptor is still
// known.
void alarm_destroy(struct hwagent_alarm *alarm) {
    if (alarm->open.count)
        alarm_arm(alarm, 0);
    perf_counting_stop(&alarm->open);
    atomic_store(&alarm->tid, 0);
}
