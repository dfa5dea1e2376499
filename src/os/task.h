// What the kernel tells any user about another thread of the process. None of it wakes that thread.
#pragma once

#include <time.h>

#include "base/text.h"

enum {
    TASK_NAME_SIZE = 16
};

// The kernel's own encoding, which pthread_getcpuclockid() gives only for a pthread_t.
static inline clockid_t task_cpu_clock(pid_t tid) {
    enum {
        PER_THREAD = 4,
        SCHEDULER_TIME = 2
    };
    return (clockid_t)(~(unsigned)tid << 3 | PER_THREAD | SCHEDULER_TIME);
}

// Leaves the name as it is if the thread has ended.
void task_read_name(pid_t tid, char name[TASK_NAME_SIZE]);

// Has the calling thread woken when it asks to be, and not when a CPU happens to be free or another timer is
// due: those are not fair moments at which to look at other threads.
void task_be_punctual(void);

// Reading a file again costs a fraction of opening it, so a reader keeps files open, but only in a table of
// descriptors that the application does not share.
struct task_reader {
    size_t spare_descriptors;
};

// Gives the calling thread such a table, if the kernel can. It must then use no descriptor of the process's.
void task_reader_init(struct task_reader *reader);

enum task_file {
    TASK_SYSCALL,
    TASK_SCHEDSTAT,
    TASK_FILE_COUNT
};

// It belongs to one reader. All but the tid starts as zero.
struct task {
    pid_t tid;
    int open_files[TASK_FILE_COUNT]; // descriptors plus one
};

void task_close_files(struct task_reader *reader, struct task *task);

enum {
    TASK_NO_CALL = -1, // it is in a fault
    TASK_UNKNOWN_CALL = -2,
};

struct task_stop {
    enum {
        TASK_GONE,
        TASK_RUNNABLE, // on a CPU, or waiting for one
        TASK_BLOCKED,
    } kind;
    long call;        // the number of the system call in which it is blocked
    uintptr_t sp, pc; // or 0
};

// A process that is not dumpable, as after setuid or setcap, may not see its own threads' calls and
// registers.
struct task_stop task_read_stop(struct task_reader *reader, struct task *task);
// From the text of the file "syscall".
struct task_stop task_parse_stop(const char *text);
bool task_stops_are_whole(void);

// How long the thread has waited for a CPU, up to when it last got one. Returns false if that is not known.
bool task_read_queue_time(struct task_reader *reader, struct task *task, uint64_t *time);

// Appends the kernel's functions that a blocked thread is in, innermost first, each with a NUL. Only root
// may.
void task_read_kernel_stack(pid_t tid, struct text *names);
