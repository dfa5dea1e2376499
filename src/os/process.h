// What the kernel says about this process and about itself.
#pragma once

#include <sys/syscall.h>
#include <sys/types.h>

#include "base/text.h"

// Safe in a signal handler.
static inline pid_t process_own_tid(void) {
    return (pid_t)syscall(SYS_gettid);
}

// Appends a small file to out.
bool process_read_file(const char *path, struct text *out);

// The same from a descriptor, which may be -1. Fails once there is more than `limit`.
bool process_read_all(int fd, size_t limit, struct text *out);

// Visits the names in a folder, in order, but not those that start with a dot. `at` is as for openat().
void process_each_file(int at, const char *path, void (*visit)(const char *name, void *context),
                       void *context);

// The value of /proc/sys/NAME.
bool process_setting(const char *name, long *value);

// What follows a label such as "State:" in the text of a status file, or "".
const char *status_field(const struct text *status, const char *label);
// The last number in that line, or `absent`.
long status_last_number(const struct text *status, const char *label, long absent);

bool process_kernel_at_least(unsigned major, unsigned minor);
bool process_is_traced(void);
bool process_has_thread(pid_t tid);
size_t process_thread_count(void);

// Returns false if the threads cannot be listed.
bool process_each_thread(void (*visit)(pid_t tid, void *context), void *context);

// A number that nobody can guess. Returns false with errno set.
bool process_secret(uint64_t *secret);

// Zeroed memory that costs nothing until it is touched, or null. Release it with munmap().
void *process_reserve(size_t size);
