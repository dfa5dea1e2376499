// What the APIs need of the agent.
#pragma once

#include "recording/recorder.h"

// Carries out a command on the calling thread, which need not be the JVM's. The options are parsed already,
// and the answer is appended to.
[[nodiscard]] struct error *agent_command(struct request *request, struct text *answer);

// The kernel's id of a platform thread, or 0 if it is not alive. Hold its monitor, so that it cannot end.
[[nodiscard]] struct error *agent_thread_id(JNIEnv *jni, jobject thread, pid_t *tid);

// Only the first copy of this library in a process is the agent. Returns its function of that name, unless it
// is this one.
void *agent_function_of_first_copy(const char *name, bool is_quiet);
