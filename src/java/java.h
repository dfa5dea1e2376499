// Calling into the JVM, by JNI and JVMTI, from whichever thread has to.
//
// A call may wait for a safepoint, and once the JVM has halted it never returns. So hold no thread meanwhile,
// and no lock that ending a recording needs.
#pragma once

#include <jvmti.h>

#include "hotspot/hotspot.h"

enum java_phase {
    JAVA_STARTING,
    JAVA_LIVE,
    JAVA_DYING, // it has announced its death, and has stopped its concurrent collectors
    JAVA_GONE,  // the process is exiting without that
};

struct java {
    JavaVM *machine;
    const struct hotspot *vm;
    void *libjvm;
    pid_t loader; // the thread that has loaded the agent at the launch, or 0
    _Atomic enum java_phase phase;
    jobject group;       // for our threads, so that the application does not count them among its own
    atomic_uint joining; // threads of ours; a debugger that has suspended the JVM holds them there
    _Atomic uint32_t forced_begun, forced_ended; // collections
};

// The JVM has started, and the calling thread is one of its own.
void java_go_live(struct java *java, jvmtiEnv *jvmti, JNIEnv *jni);

struct java_visit {
    struct java *java;
    JNIEnv *jni; // null while the agent is being loaded at the launch
    bool has_attached;
};

// Lets the calling thread use JVMTI until java_leave(), which is to be called whatever happens.
[[nodiscard]] struct error *java_enter(struct java *java, struct java_visit *visit);
void java_leave(struct java_visit *visit);

// Clears any exception, and returns whether there was one.
static inline bool java_failed(JNIEnv *jni) {
    bool thrown = (*jni)->ExceptionCheck(jni);
    if (thrown)
        (*jni)->ExceptionClear(jni);
    return thrown;
}

// Unlike FindClass, this runs no Java code, and does not initialise the class.
jclass java_boot_class(const struct java *java, JNIEnv *jni, const char *name);

// Where the object of a local reference is just now, or 0.
static inline uintptr_t java_address(jobject local) {
    return local ? peek((uintptr_t)local) : 0;
}

// The Klass of the object of a local reference.
uintptr_t java_class_of(const struct java *java, JNIEnv *jni, jobject local);

// Has the JVM collect all its garbage, and waits for that. Returns false if it cannot, or starts to die
// meanwhile.
bool java_collect_garbage(struct java *java);

// An object that is made after so many collections have begun has been looked at when more than that have
// ended. Of a concurrent collector's only ours are counted: its own figure may be missing, or may have cycles
// that leave weak references alone.
uint32_t java_collections(const struct java *java, bool only_ended);
