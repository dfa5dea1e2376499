// Some of the JVM's events, through a JVMTI environment that has only the capabilities they need.
//
// They come for as long as a recording exists, also while it is paused. So starting and stopping never wait
// for the JVM, and a profile has been written before anything does.
#pragma once

#include "java/java.h"

struct subscription_terms {
    const char *what; // the events, for a user
    jvmtiCapabilities capabilities;
    jvmtiEvent events[2]; // the second may be 0
    const void *callbacks;
    size_t callbacks_size;
};

// Call it on the thread that has loaded the agent, and subscription_close() whatever happens.
[[nodiscard]] struct error *subscription_open(struct java *java, const struct subscription_terms *terms,
                                              jvmtiEnv **out);

// Takes null. A callback may still be running afterwards.
void subscription_close(struct java *java, jvmtiEnv *jvmti);
