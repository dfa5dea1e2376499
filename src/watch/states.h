// Why a thread is not running.
#pragma once

#include "os/task.h"
#include "unwind/walk.h"

// Of a blocked thread with this stack. java_thread is 0 if it is not one.
enum marker state_of_blocked(const struct locator *locator, const struct trace *trace, uintptr_t java_thread,
                             const struct task_stop *stop);

// A virtual thread also parks to sleep and to wait for a socket.
enum marker state_of_parked(const struct locator *locator, const struct trace *trace);
