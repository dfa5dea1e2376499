// Uses the C API with no JVM, and prints what it finds. Args: faults, or hardware.
#include <hwagent.h>
#include <inttypes.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    STEPS = 3,
    SLOT = 1 << 16,
    SPINS = 3000000,
};

static void must(hwagent_error *error) {
    if (error) {
        fprintf(stderr, "%s\n", hwagent_error_message(error));
        exit(1);
    }
}

static struct {
    volatile uint64_t progress, calls;
    uint64_t distances[STEPS + 1], reached[STEPS], overshoots[STEPS];
} budget;

static void on_alarm(hwagent_alarm *alarm, uint64_t overshoot, void *context) {
    budget.reached[budget.calls % STEPS] = budget.progress;
    budget.overshoots[budget.calls % STEPS] = overshoot;
    hwagent_alarm_arm(alarm, budget.distances[++budget.calls % (STEPS + 1)]);
}

static void touch(uint64_t pages) {
    char *memory = mmap(nullptr, pages * SLOT, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, pages * SLOT, MADV_NOHUGEPAGE);
    for (budget.progress = 0; budget.progress < pages; budget.progress++)
        *(volatile char *)(memory + budget.progress * SLOT) = 1;
    munmap(memory, pages * SLOT);
}

__attribute__((noinline)) static void spin(uint64_t rounds) {
    for (budget.progress = 0; budget.progress < rounds; budget.progress++)
        continue;
}

// The distances are one, two and three times `unit`. The first run only brings in the pages that it needs
// itself.
static void try_alarm(const char *event, uint64_t unit, void (*work)(uint64_t), uint64_t amount) {
    hwagent_alarm *alarm;
    must(hwagent_alarm_create(event, on_alarm, nullptr, &alarm));
    for (int run = 0; run < 2; run++) {
        budget.calls = 0;
        for (uint64_t i = 0; i < STEPS; i++)
            budget.distances[i] = unit * (i + 1);
        hwagent_alarm_arm(alarm, unit / 2);
        hwagent_alarm_arm(alarm, unit);
        work(amount);
    }
    hwagent_alarm_arm(alarm, unit);
    hwagent_alarm_arm(alarm, 0);
    work(amount);
    hwagent_alarm_close(alarm);
    printf("calls=%" PRIu64 "\n", budget.calls);
    for (int i = 0; i < STEPS; i++)
        printf("reached%d=%" PRIu64 " overshoot%d=%" PRIu64 "\n", i, budget.reached[i], i,
               budget.overshoots[i]);
}

static void print(const char *name, hwagent_count count) {
    printf("%sValue=%" PRIu64 " %sEstimate=%" PRIu64 " %sEnabled=%" PRIu64 " %sRunning=%" PRIu64 "\n", name,
           count.value, name, count.estimate, name, count.time_enabled, name, count.time_running);
}

// More events than any PMU has counters, over two periods.
static void take_turns(void) {
    const char *events[32];
    hwagent_count counts[32];
    hwagent_counters *counters;
    for (int i = 0; i < 32; i++)
        events[i] = "instructions:u";
    must(hwagent_counters_for_current_thread(events, 32, &counters));
    for (int period = 0; period < 2; period++) {
        must(hwagent_counters_start(counters));
        spin(20 * (uint64_t)SPINS);
        must(hwagent_counters_stop(counters));
        spin(5 * (uint64_t)SPINS);
        must(hwagent_counters_read(counters, counts));
        print(period ? "twice" : "once", counts[0]);
    }
    hwagent_counters_close(counters);
}

// From here on, any system call but the last two kills the process.
static void forbid_system_calls(void) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){5, filter}))
        exit(1);
}

static void read_own(void) {
    hwagent_counters *counters;
    hwagent_count counts[2];
    must(hwagent_counters_for_current_thread((const char *[]){"instructions:u", "cycles:u"}, 2, &counters));
    must(hwagent_counters_start(counters));
    spin(SPINS);
    must(hwagent_counters_stop(counters));
    must(hwagent_counters_read(counters, counts));
    print("asked", counts[0]);
    must(hwagent_counters_reset(counters));
    must(hwagent_counters_start(counters));
    forbid_system_calls();
    spin(SPINS);
    must(hwagent_counters_read(counters, counts));
    print("direct", counts[0]);
}

int main(int count, char **words) {
    setlinebuf(stdout);
    if (count > 1 && strcmp(words[1], "hardware") == 0) {
        try_alarm("instructions:u", SPINS / 2, spin, SPINS);
        take_turns();
        read_own();
        _exit(0);
    }
    try_alarm("page-faults", 100, touch, 1000);
    hwagent_label outer;
    must(hwagent_label_set("works", "without a JVM", &outer));
    hwagent_label_close(outer);
    hwagent_error *error = hwagent_start(nullptr);
    printf("start: %s\n", error ? hwagent_error_message(error) : "accepted");
    hwagent_error_free(error);
    return 0;
}
