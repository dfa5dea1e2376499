// Asks the running VM where the Java fields are that a signal handler reads.
#pragma once

#include "java/java.h"

// libjvm is a handle for dlsym(). Initialises no class that the VM has not.
[[nodiscard]] struct error *java_fields_learn(struct hotspot *vm, const struct java *java, JNIEnv *jni);
