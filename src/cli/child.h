// A command that the tool runs, and whose signals and exit status it makes its own.
#pragma once

#include <signal.h>

#include "base/error.h"

struct child {
    pid_t pid;
    int signals; // readable when there is one for child_take_signal()
};

// As fork() does, returns twice: `pid` is 0 in the child. Close `signals` whatever happens.
[[nodiscard]] struct error *child_fork(struct child *child);
_Noreturn void child_become(char **words);

// Passes a signal on. Returns true, with the wait status, if it was that of the child's end.
bool child_take_signal(const struct child *child, int *status);

// Dies of the signal that has killed the child, or returns its exit status.
int child_follow(int status);
