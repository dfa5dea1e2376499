// Some of the JVM's events, through a JVMTI environment that has only the capabilities they need, and has
// them only while a recording does.
#pragma once

#include "java/java.h"

struct subscription {
    struct java *java;
    jvmtiEnv *jvmti;      // NULL until it is open
    jvmtiEvent events[2]; // the second may be 0
};

// `what` names the events for a user. Call subscription_close() whatever happens.
MUST_USE struct error *subscription_open(struct subscription *subscription, const char *what,
                                         jvmtiCapabilities capabilities, const void *callbacks,
                                         size_t callbacks_size);
void subscription_close(struct subscription *subscription);

// A callback may still be running afterwards.
MUST_USE struct error *subscription_switch(struct subscription *subscription, bool is_on);
