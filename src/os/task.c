#include "os/task.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "os/process.h"

enum {
    LONGEST_LINE = 256
};

static int open_file(pid_t tid, const char *name) {
    char path[64];
    snprintf(path, sizeof(path), "/proc/self/task/%d/%s", tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static bool read_line(int fd, char line[LONGEST_LINE]) {
    ssize_t length = fd < 0 ? 0 : pread(fd, line, LONGEST_LINE - 1, 0);
    line[MAX(length, 0)] = '\0';
    return length > 0;
}

void task_read_name(pid_t tid, char name[TASK_NAME_SIZE]) {
    AUTO_CLOSE int fd = open_file(tid, "comm");
    char line[LONGEST_LINE];
    if (read_line(fd, line))
        snprintf(name, TASK_NAME_SIZE, "%.*s", (int)MIN(strlen(line), TASK_NAME_SIZE) - 1, line);
}

// From Linux 6.12 on, a thread that asks for short turns gets them sooner. It gets no more time.
void task_be_punctual(void) {
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } scheduling;
    prctl(PR_SET_TIMERSLACK, 1);
    if (syscall(SYS_sched_getattr, 0, &scheduling, sizeof(scheduling), 0) == 0 &&
        scheduling.policy == SCHED_OTHER) {
        scheduling.runtime = 100 * NS_PER_US;
        syscall(SYS_sched_setattr, 0, &scheduling, 0);
    }
}

// Unlike unshare(), this makes no copy of the application's descriptors, not even for a moment.
void task_reader_init(struct task_reader *reader) {
    enum {
        CLOSE_RANGE = 436, // on both CPUs; Linux 5.9
        UNSHARE = 2,
        MOST_KEPT = 2048,
    };
    struct rlimit limit = {};
    getrlimit(RLIMIT_NOFILE, &limit);
    bool has_table = syscall(CLOSE_RANGE, 0, UINT_MAX, UNSHARE) == 0;
    reader->spare_descriptors = has_table ? MIN(limit.rlim_cur / 2, MOST_KEPT) : 0;
}

static bool read_kept(struct task_reader *reader, struct task *task, enum task_file file,
                      char line[LONGEST_LINE]) {
    static const char *const names[] = {[TASK_SYSCALL] = "syscall", [TASK_SCHEDSTAT] = "schedstat"};
    int *kept = &task->open_files[file];
    AUTO_CLOSE int fd = *kept ? -1 : open_file(task->tid, names[file]);
    if (fd >= 0 && reader->spare_descriptors) {
        reader->spare_descriptors--;
        *kept = fd + 1;
        fd = -1;
    }
    return read_line(*kept ? *kept - 1 : fd, line);
}

void task_close_files(struct task_reader *reader, struct task *task) {
    for (int *kept = task->open_files; kept < task->open_files + TASK_FILE_COUNT; kept++) {
        reader->spare_descriptors += *kept != 0;
        close_pointee(&(int){*kept - 1});
        *kept = 0;
    }
}

// It is "running", or the call's number, its arguments if there is a call, sp and pc.
struct task_stop task_parse_stop(const char *text) {
    char *rest;
    struct task_stop stop = {TASK_BLOCKED, strtol(text, &rest, 10)};
    if (rest == text)
        return (struct task_stop){text_starts_with(text, "running") ? TASK_RUNNABLE : TASK_GONE};
    const char *pc = strrchr(rest, ' '), *sp = pc ? memrchr(rest, ' ', (size_t)(pc - rest)) : nullptr;
    stop.call = MAX(stop.call, TASK_NO_CALL);
    stop.sp = sp ? strtoull(sp, nullptr, 16) : 0;
    stop.pc = sp ? strtoull(pc, nullptr, 16) : 0;
    return stop.sp ? stop : (struct task_stop){TASK_GONE};
}

struct task_stop task_read_stop(struct task_reader *reader, struct task *task) {
    char line[LONGEST_LINE];
    if (read_kept(reader, task, TASK_SYSCALL, line))
        return task_parse_stop(line);
    AUTO_CLOSE int fd = open_file(task->tid, "stat");
    const char *name_end = read_line(fd, line) ? strrchr(line, ')') : nullptr;
    if (!name_end || !name_end[1] || strchr("ZX", name_end[2]))
        return (struct task_stop){TASK_GONE};
    return (struct task_stop){name_end[2] == 'R' ? TASK_RUNNABLE : TASK_BLOCKED, TASK_UNKNOWN_CALL};
}

bool task_stops_are_whole(void) {
    char line[LONGEST_LINE];
    AUTO_CLOSE int fd = open_file(process_own_tid(), "syscall");
    return read_line(fd, line);
}

// The time on a CPU, the time in a run queue, and the number of turns: all 0 if the kernel does not count.
bool task_read_queue_time(struct task_reader *reader, struct task *task, uint64_t *time) {
    char line[LONGEST_LINE],
        *rest = read_kept(reader, task, TASK_SCHEDSTAT, line) ? strchr(line, ' ') : nullptr;
    *time = rest ? strtoull(rest, &rest, 10) : 0;
    return rest && strtoull(rest, nullptr, 10) > 0;
}

// Each line is like "[<0>] futex_wait+0x79/0x120".
void task_read_kernel_stack(pid_t tid, struct text *names) {
    AUTO_CLOSE int fd = open_file(tid, "stack");
    AUTO_TEXT struct text lines = {};
    if (!process_read_all(fd, SIZE_MAX, &lines))
        return;
    for (const char *at = text_string(&lines); (at = strstr(at, ">] "));) {
        at += strlen(">] ");
        text_append(names, at, strcspn(at, "+\n"));
        text_append(names, "", 1);
    }
}
