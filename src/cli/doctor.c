#include "cli/doctor.h"

#include <linux/capability.h>
#include <stdarg.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "attach/delivery.h"
#include "attach/inside.h"
#include "attach/listener.h"
#include "base/log.h"
#include "cli/targets.h"
#include "os/process.h"
#include "perf/open.h"

// `remedy` is printed only for what is not well.
PRINTF_LIKE(4, 5) static bool report(bool is_well, const char *topic, const char *remedy, const char *format,
                                     ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *finding = nullptr;
    AUTO_TEXT struct text line = {};
    if (vasprintf(&finding, format, arguments) >= 0)
        style_add_line(&line, finding);
    va_end(arguments);
    printf("  %-3s %-18s %s\n", is_well ? "ok" : "no", topic, text_string(&line));
    if (!is_well && remedy)
        printf("%25s%s\n", "", remedy);
    return is_well;
}

static bool report_error(struct error *error, const char *topic, const char *remedy, const char *otherwise) {
    bool is_well = report(!error, topic, remedy, "%s", error ? error->message : otherwise);
    error_destroy(error);
    return is_well;
}

static void try_event(const char *topic, const char *text, const char *remedy) {
    CLEANUP(options_deinit) struct options options;
    CLEANUP(engine_choice_deinit) struct engine_choice choice = {};
    struct error *error = options_parse(&options, text);
    error = error ? error : engine_select(options.events, &options.engine, &choice);
    if (!error && choice.notice.bytes.count)
        error = error_create("%s", text_string(&choice.notice));
    if (error && strstr(error->message, "seccomp"))
        remedy = "docker run --cap-add PERFMON ...";
    report_error(error, topic, remedy, choice.metrics->mechanism);
    engine_destroy(choice.engine);
}

static long setting(const char *name, long absent) {
    process_setting(name, &absent);
    return absent;
}

static bool sees_kernel_symbols(void) {
    FILE *file = fopen("/proc/kallsyms", "re");
    bool sees = false;
    for (char line[256]; file && !sees && fgets(line, sizeof(line), file) && !strstr(line, " _etext");) {
        if (strstr(line, " T _stext")) {
            sees = strtoull(line, nullptr, 16) != 0;
            break;
        }
    }
    if (file)
        fclose(file);
    return sees;
}

static void examine_locked_memory(rlim_t limit, uint64_t capabilities, const char *remedy) {
    enum {
        PLENTY = 1000
    };
    long page = getpagesize(),
         allowance = setting("kernel/perf_event_mlock_kb", 0) * 1024 * sysconf(_SC_NPROCESSORS_ONLN);
    long threads = (allowance + (long)MIN(limit, 1UL << 40)) / (2 * page);
    if (limit == RLIM_INFINITY || capabilities >> CAP_IPC_LOCK & 1)
        report(true, "Locked memory", nullptr, "no limit");
    else
        report(threads >= PLENTY, "Locked memory", remedy, "kernel frames for about %ld threads", threads);
}

static void examine_machine(void) {
    struct utsname system;
    uname(&system);
    printf("This machine: Linux %s on %s, as uid %u\n", system.release, system.machine, geteuid());
    AUTO_TEXT struct text library = {};
    struct error *error = delivery_find_library(&library);
    report_error(error, "Agent", "make", text_string(&library));
    long paranoid = setting("kernel/perf_event_paranoid", -2);
    report(paranoid != -2, "perf events", nullptr,
           paranoid == -2 ? "this kernel has none" : "kernel.perf_event_paranoid=%ld", paranoid);
    try_event("Kernel stacks", "event=cpu",
              "sudo sysctl kernel.perf_event_paranoid=1    or, for one JVM: sudo hwagent --kernel PID");
    bool sees = sees_kernel_symbols();
    report(sees, "Kernel names", "sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1",
           sees ? "from /proc/kallsyms" : "/proc/kallsyms hides its addresses");
    try_event("Hardware counters", "event=instructions:u",
              paranoid > 2 && geteuid() != 0 ? "sudo sysctl kernel.perf_event_paranoid=2"
                                             : "on the host, for QEMU: -cpu host,pmu=on");
    try_event("Tracepoints", "event=sched:sched_switch", "sudo hwagent ...    for a JVM that runs as root");
    report(perf_can_trap(), "Signals", nullptr,
           perf_can_trap() ? "by sigtrap"
                           : "by O_ASYNC, which costs more; sigtrap needs Linux 6.1 and no debugger");
    CLEANUP(target_deinit) struct target_process self;
    struct rlimit locked = {};
    getrlimit(RLIMIT_MEMLOCK, &locked);
    if (!error_dismiss(target_open(&self, getpid())))
        examine_locked_memory(locked.rlim_cur, self.capabilities,
                              "sudo sysctl kernel.perf_event_mlock_kb=8192");
}

// Capabilities in a user namespace count for nothing here.
static void examine_rights(const struct target_process *jvm) {
    enum {
        PERFMON = 38,
        FILTERED = 2
    };
    char remedy[96];
    uint64_t capabilities = target_shares(jvm, "ns/user") ? jvm->capabilities : 0;
    bool is_privileged = capabilities >> PERFMON & 1 || capabilities >> CAP_SYS_ADMIN & 1;
    snprintf(remedy, sizeof(remedy), "sudo hwagent --kernel %d", jvm->pid);
    if (!is_privileged && setting("kernel/perf_event_paranoid", 2) > 1)
        report(false, "Kernel stacks", remedy, "it has no CAP_PERFMON, so cpu is sampled by timers");
    else if (jvm->seccomp == FILTERED)
        report(false, "Kernel stacks", remedy, "it has a seccomp filter, which may block perf_event_open");
    else
        report(true, "Kernel stacks", nullptr, "it may open perf events");
    AUTO_TEXT struct text limits = {};
    static const char label[] = "Max locked memory";
    const char *line = target_read(jvm, "limits", &limits) ? strstr(text_string(&limits), label) : nullptr;
    char *rest = nullptr;
    rlim_t limit = line ? strtoull(line + strlen(label), &rest, 10) : 0;
    snprintf(remedy, sizeof(remedy), "sudo prlimit --pid %d --memlock=unlimited", jvm->pid);
    if (line)
        examine_locked_memory(rest == line + strlen(label) ? RLIM_INFINITY : limit, capabilities, remedy);
}

static bool examine_delivery(const struct target_process *jvm) {
    AUTO_TEXT struct text library = {};
    if (jvm->has_agent)
        return report(true, "Agent", nullptr, "loaded");
    struct error *error = delivery_find_library(&library);
    if (error || delivery_is_needless(jvm, text_string(&library)))
        return report_error(error, "Agent", nullptr, "it can read the library");
    CLEANUP(delivery_deinit) struct delivery delivery;
    return report_error(delivery_init(&delivery, jvm, text_string(&library)), "Agent", nullptr,
                        "a copy of the library can be brought to it");
}

static bool examine_jvm(struct target_process *jvm) {
    AUTO_TEXT struct text program = {};
    char version[24];
    METRIC_SET(version, target_version(jvm) ? target_version(jvm) : "of unknown version");
    target_describe(jvm, 60, &program);
    printf("\nProcess %d: %s, %s%s, uid %u%s\n", jvm->pid, text_string(&program),
           jvm->has_hotspot ? "Java " : "no JVM seen", jvm->has_hotspot ? version : "", jvm->uid,
           jvm->can_see_memory && !target_shares(jvm, "ns/mnt") ? ", in a mount namespace of its own" : "");
    if (jvm->has_hotspot)
        examine_rights(jvm);
    bool is_open = false;
    struct error *error = jvm->has_hotspot ? inside_prepare(jvm) : nullptr;
    error = error ? error : listener_check(jvm, &is_open);
    if (!report_error(error, "Attach", nullptr,
                      is_open ? "its socket is open" : "it will open its socket when asked"))
        return false;
    bool is_exact = command_line_fit(&jvm->command, "-XX:+DebugNonSafepoints") != FIT_NONE;
    FOR_EACH_STRING (argument, &jvm->command.arguments)
        is_exact |= text_starts_with(argument, "-agentpath:") && strstr(argument, "hwagent");
    char remedy[64];
    snprintf(remedy, sizeof(remedy), "hwagent --precise %d", jvm->pid);
    report(is_exact, "Exact lines", remedy,
           is_exact ? "in all code" : "only in code that is compiled after the first attach");
    return examine_delivery(jvm);
}

bool doctor_examine(const struct arguments *arguments) {
    CLEANUP(targets_deinit) struct targets targets = {};
    if ((arguments->targets.count || arguments->all) && log_error(targets_choose(arguments, &targets)))
        return false;
    examine_machine();
    bool is_well = true;
    for (size_t i = 0; i < targets.all.count; i++) {
        fflush(nullptr);
        int status = -1;
        pid_t child = fork(); // it may take other ids
        if (child == 0)
            exit(examine_jvm(&targets.all.items[i]) ? EXIT_SUCCESS : EXIT_FAILURE);
        is_well &= child > 0 && waitpid(child, &status, 0) == child && status == 0;
    }
    return is_well;
}
