// The engine of time spent waiting for locks.
//
// JVMTI tells of contended monitors. A thread that parks on a lock of java.util.concurrent is seen where the
// JVM calls the C library to wait, which takes no change to any class or method. A virtual thread that does
// is seen by watch/parked.h.
//
// A thread takes its stack before it waits, so that it does nothing slow while it has the lock.
#pragma once

#include "engine/select.h"

[[nodiscard]] struct error *lock_select(const struct engine_settings *settings, struct engine_choice *choice);
