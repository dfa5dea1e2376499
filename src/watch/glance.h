// Takes the stack of another thread that is not on a CPU, without disturbing it.
//
// Its registers are those of its last switch, if a perf event has noted that. Otherwise the kernel tells the
// sp and pc of a thread that is blocked, and the JVM where the Java frames of one are that has left them.
#pragma once

#include "sampler/capture.h"

// The room that it works in.
struct glance {
    struct capture *capture;
    bool asks_for_kernel_stacks; // of threads that have not been switched since their event was opened
    struct trace trace;
    struct perf_switch last_switch;
    struct text kernel_names;
};

[[nodiscard]] struct error *glance_init(struct glance *glance, struct capture *capture,
                                        bool asks_for_kernel_stacks);
void glance_deinit(struct glance *glance);

struct subject {
    pid_t tid;
    uintptr_t java_thread;            // or 0
    const struct perf_ring *switches; // or null
    char task_name[TASK_NAME_SIZE];
    unsigned glances;
};

// Returns a sample with no amount, which the caller frees, and which is true only if the thread has not run
// since `stop` was read. Null if there is no way into the stack of a thread that is not blocked.
struct sample *glance_take(struct glance *glance, struct subject *subject, const struct task_stop *stop);
