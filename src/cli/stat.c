#include "cli/stat.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/log.h"
#include "cli/child.h"
#include "cli/stat_report.h"
#include "cli/targets.h"
#include "cli/terminal.h"
#include "format/output.h"
#include "os/atomic_file.h"
#include "os/clock.h"
#include "os/process.h"

static void report_deinit(struct stat_report *report) {
    counters_deinit(&report->counters);
    text_deinit(&report->subject);
    text_deinit(&report->refusals);
    text_deinit(&report->thread_names);
}

// An event that the user has not asked for is only left out.
static struct error *choose_events(const struct arguments *arguments, struct stat_report *report) {
    static const char *const usual[] = {"task-clock", "context-switches", "cpu-migrations", "page-faults",
                                        "cycles",     "instructions",     "branches",       "branch-misses"};
    struct counted *counted = &report->counters.counted;
    FOR_EACH_STRING (name, &arguments->stat.events)
        TRY(counted_add(counted, name));
    for (size_t i = 0; !arguments->stat.events.bytes.count && i < ARRAY_SIZE(usual); i++) {
        struct error *error = counted_add(counted, usual[i]);
        if (error && !counted->count)
            return error;
        if (error)
            text_format(&report->refusals, "%s%c%s%c", usual[i], 0, error->message, 0);
        error_destroy(error);
    }
    return counted_finish(counted);
}

// The child waits until its counters are open, and gives up if the pipe closes first.
static struct error *count_command(char **words, struct stat_report *report, int *status) {
    int gate[2];
    struct child child = {.signals = -1};
    if (pipe2(gate, O_CLOEXEC) != 0)
        return error_from_code(errno, "cannot make a pipe");
    struct error *error = child_fork(&child);
    AUTO_CLOSE int signals = child.signals;
    if (!error && child.pid == 0) {
        close(gate[1]);
        if (read(gate[0], &(char){}, 1) != 1)
            _exit(EXIT_FAILURE);
        child_become(words);
    }
    error = error ? error : counters_open_threads(&report->counters, &child.pid, 1, COUNT_NEW_PROGRAM);
    uint64_t start = clock_now(CLOCK_MONOTONIC);
    if (!error && write(gate[1], "", 1) != 1)
        error = error_from_code(errno, "cannot start %s", words[0]);
    close(gate[0]);
    close(gate[1]);
    while (!error &&
           !(poll(&(struct pollfd){signals, POLLIN}, 1, -1) > 0 && child_take_signal(&child, status)))
        continue;
    report->elapsed = clock_now(CLOCK_MONOTONIC) - start;
    for (char **word = words; *word; word++)
        text_format(&report->subject, "%s%s", word == words ? "" : " ", *word);
    return error;
}

// A number may be any process, and a name is a JVM's.
static struct error *find_process(const struct arguments *arguments, pid_t *pid) {
    const char *word = arguments->targets.items[0];
    if (!word[strspn(word, "0123456789")] && strlen(word) < 10) {
        *pid = (pid_t)strtol(word, nullptr, 10);
        return nullptr;
    }
    CLEANUP(targets_deinit) struct targets targets = {};
    TRY(targets_choose(arguments, &targets));
    *pid = targets.all.items->pid;
    return nullptr;
}

static void read_thread_names(pid_t pid, struct stat_report *report) {
    for (size_t i = 0; i < report->counters.threads.count; i++) {
        char path[64];
        AUTO_TEXT struct text name = {};
        snprintf(path, sizeof(path), "/proc/%d/task/%d/comm", pid, report->counters.threads.items[i].tid);
        process_read_file(path, &name);
        text_format(&report->thread_names, "%.*s%c", (int)MAX(name.bytes.count, 1) - 1, text_string(&name),
                    0);
    }
}

// A process that has ended but has not been waited for still has a folder.
static bool has_ended(pid_t pid) {
    char path[64];
    AUTO_TEXT struct text status = {};
    snprintf(path, sizeof(path), "/proc/%d/status", pid);
    return !process_read_file(path, &status) ||
           (*status_field(&status, "State:") == 'Z' && status_last_number(&status, "Threads:", 1) == 1);
}

static struct error *count_process(const struct arguments *arguments, struct stat_report *report) {
    enum {
        LOOK_EVERY = 20 // ms
    };
    pid_t pid;
    struct rlimit descriptors;
    TRY(find_process(arguments, &pid));
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors.rlim_max, descriptors.rlim_max});
    AUTO_CLOSE int signals = terminal_catch((const int[]){SIGINT, SIGTERM, SIGHUP, 0}, nullptr);
    TRY(counters_open_process(&report->counters, pid));
    if (arguments->options.style.threads)
        read_thread_names(pid, report);
    text_format(&report->subject, "process %d", pid);
    uint64_t start = clock_now(CLOCK_MONOTONIC), timeout = arguments->options.timeout;
    TRY(counters_start(&report->counters));
    if (!timeout)
        log_info("counting process %d until it ends; Ctrl-C stops early", pid);
    for (uint64_t passed = 0; (!timeout || passed < timeout) && !has_ended(pid);
         passed = clock_now(CLOCK_MONOTONIC) - start) {
        struct timespec wait =
            clock_timespec(MIN(timeout ? timeout - passed : UINT64_MAX, LOOK_EVERY * NS_PER_MS));
        if (ppoll(&(struct pollfd){signals, POLLIN}, 1, &wait, nullptr) > 0)
            break;
    }
    report->elapsed = clock_now(CLOCK_MONOTONIC) - start;
    return counters_stop(&report->counters);
}

static struct error *count_and_report(const struct arguments *arguments, int *status) {
    CLEANUP(report_deinit) struct stat_report report = {};
    const char *path = arguments->stat.file;
    TRY(path ? atomic_file_check(path) : nullptr);
    TRY(choose_events(arguments, &report));
    TRY(arguments->program ? count_command(arguments->program, &report, status)
                           : count_process(arguments, &report));
    TRY(counters_read(&report.counters, (struct count[MAX_COUNTED]){}));
    // The standard output may be the command's.
    if (!path)
        return stat_report_write(&report, arguments->stat.as_json, arguments->program ? stderr : stdout);
    CLEANUP(atomic_file_deinit) struct atomic_file file;
    TRY(atomic_file_open(&file, path));
    TRY(stat_report_write(&report, arguments->stat.as_json || text_same_word(path_ending(path), ".json"),
                          file.stream));
    return atomic_file_commit(&file);
}

int stat_run(const struct arguments *arguments) {
    int status = 0;
    bool has_failed = log_error(count_and_report(arguments, &status));
    return status ? child_follow(status) : has_failed;
}
