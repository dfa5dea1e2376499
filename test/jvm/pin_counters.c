// Holds some of the first CPU's counters, as the NMI watchdog does, until its input ends. Argument: how many.
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int count, char **arguments) {
    struct perf_event_attr attr = {.size = sizeof(attr), .config = PERF_COUNT_HW_INSTRUCTIONS, .pinned = 1};
    for (long left = count > 1 ? strtol(arguments[1], nullptr, 10) : 0; left > 0; left--) {
        if (syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0) < 0)
            return 1;
    }
    puts("pinned");
    fflush(stdout);
    return getchar() != EOF;
}
