// An agent whose handler does nothing: what the kernel alone takes to bring a signal at each interval.
// Its option is the interval in nanoseconds.
#include <jni.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, const char *options, void *reserved);

static void ignore(int number) {
    (void)number;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, const char *options, void *reserved) {
    (void)vm, (void)reserved;
    struct perf_event_attr attr = {
        .size = sizeof(attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = strtoull(options, nullptr, 10),
        .sigtrap = 1,
        .remove_on_exec = 1,
        .inherit = 1,
        .inherit_thread = 1,
    };
    struct sigaction action = {.sa_handler = ignore, .sa_flags = SA_RESTART};
    sigaction(SIGTRAP, &action, nullptr);
    return syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC) < 0 ? JNI_ERR : JNI_OK;
}
