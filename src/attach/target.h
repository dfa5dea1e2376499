// Another process, which may be a JVM, as /proc shows it. Reading it changes nothing in it.
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "os/command_line.h"

struct target_process {
    pid_t pid, inner_pid; // the second is in its own namespace
    int proc;             // its folder, which can never come to be another process's

    pid_t parent;
    char name[16], state;
    uid_t uid; // the effective ones, as we see them
    gid_t gid;
    long threads, seccomp;
    uint64_t caught_signals, capabilities;
    uint64_t age; // nanoseconds

    bool can_see_memory; // the next four come from its mappings
    bool has_hotspot, has_openj9, has_launcher, has_agent;
    bool is_old_layout;      // its libjvm is where JDK 8 keeps it
    struct text hsperf_file; // in its /tmp, or empty

    struct text hsperf; // the content of that
    struct command_line command;
};

// Call target_deinit() whatever happens.
[[nodiscard]] struct error *target_open(struct target_process *target, pid_t pid);
// Reads everything again. Fails if the process has ended.
[[nodiscard]] struct error *target_refresh(struct target_process *target);
void target_deinit(struct target_process *target);

static inline bool target_looks_like_jvm(const struct target_process *target) {
    return target->can_see_memory ? target->has_hotspot : __builtin_strcmp(target->name, "java") == 0;
}

// Appends a file of its /proc folder.
bool target_read(const struct target_process *target, const char *name, struct text *out);

// A namespace ("ns/mnt") or folder ("root") of its is the same as ours.
bool target_shares(const struct target_process *target, const char *what);

// It sees the files that we see, and would write them as we would.
bool target_shares_files(const struct target_process *target);

// The version that the JVM has published, or null.
const char *target_version(const struct target_process *target);
