// Whether a process can be asked to open its attach socket. The request is SIGQUIT, which kills anything but
// a JVM that is ready for it, and makes a JVM that will not listen print all its stacks.
#pragma once

#include "attach/target.h"

// These fail with the cause and the remedy. The code is EAGAIN if that may pass in a moment.

// It is a HotSpot JVM that is running.
[[nodiscard]] struct error *readiness_of_jvm(const struct target_process *target);
// Such a JVM, with no socket, would answer the signal by opening one.
[[nodiscard]] struct error *readiness_for_signal(const struct target_process *target);
