// A thread of the profiler's that samples the virtual threads which are on no carrier. It joins the JVM, as a
// daemon, only once there is a virtual thread.
#pragma once

#include "java/java.h"
#include "sampler/engine.h"

struct parked;

struct parked_settings {
    struct java *java;
    const struct engine *engine;
    uint64_t interval;
    bool only_locks; // and then a sample ends with the lock's class, and not with the state
};

// *out stays null on a JDK without virtual threads.
[[nodiscard]] struct error *parked_start(struct parked_settings settings, struct parked **out);

// These two take null.

// Waits for a walk that is under way.
void parked_flush(struct parked *parked);
// No sample comes afterwards. If the JVM is holding the thread up, that ends by itself later.
void parked_stop(struct parked *parked);
