// Working among a target's files without being led astray by it.
//
// A path is walked from the target's root or working folder, one name at a time, and never through a symbolic
// link. Whatever changes anything is done with the target's ids and no capabilities, so it is nothing that
// the target could not have done itself.
#pragma once

#include "attach/target.h"

// An O_PATH descriptor, or -1 with errno set: ELOOP for a link.
int inside_open(const struct target_process *target, const char *path);

// Appends a regular file of at most a few megabytes. With `is_its_own`, the target's user must own it.
bool inside_read(const struct target_process *target, const char *path, bool is_its_own, struct text *out);

// A path that leads to exactly what a descriptor stands for.
struct fd_path {
    char text[32];
};

struct fd_path fd_path(int fd);

// Gets the right to take the target's ids, if that means joining a user namespace that we own; then the
// target is read anew. The process stays in that namespace.
[[nodiscard]] struct error *inside_prepare(struct target_process *target);

struct identity {
    uid_t uid;
    gid_t gid;
    bool is_assumed;
};

// Takes the target's effective ids until inside_leave(). The real ids stay ours, which keeps the target from
// signalling or tracing us. Supplementary groups are dropped for good.
[[nodiscard]] struct error *inside_enter(const struct target_process *target, struct identity *own);
void inside_leave(struct identity *own);
#define AUTO_LEAVE CLEANUP(inside_leave)
