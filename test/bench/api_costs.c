// Times the calls that only the C API has, or that cost otherwise there, and prints nanoseconds for each.
#include <hwagent.h>
#include <stdio.h>
#include <time.h>

#define TIME(name, calls, statement)                                                                         \
    do {                                                                                                     \
        double start = now();                                                                                \
        for (int call = 0; call < (calls); call++) {                                                         \
            statement;                                                                                       \
        }                                                                                                    \
        printf(name "=%.1f\n", (now() - start) / (calls));                                                   \
    } while (0)

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void ignore(hwagent_alarm *alarm, uint64_t overshoot, void *context) {
}

int main(void) {
    hwagent_label outer;
    hwagent_counters *counters;
    hwagent_alarm *alarm;
    hwagent_count count;
    if (hwagent_counters_for_current_thread((const char *[]){"page-faults"}, 1, &counters) ||
        hwagent_counters_start(counters) || hwagent_alarm_create("page-faults", ignore, nullptr, &alarm))
        return 1;
    TIME("label", 2000000, hwagent_label_set("tenant", "tenant-1", &outer); hwagent_label_close(outer));
    TIME("read", 200000, hwagent_counters_read(counters, &count));
    TIME("arm", 20000, hwagent_alarm_arm(alarm, 1000000));
    return 0;
}
