// HotSpot's attach listener: getting a connection to it, and asking it to load an agent.
#pragma once

#include "attach/target.h"

constexpr uint64_t TIME_TO_START = 5 * NS_PER_S;

// Connects, and checks that the other end is the target. If there is no socket it has the JVM open one, once
// that is sure to be safe; it waits a few seconds for a JVM that is starting.
[[nodiscard]] struct error *listener_connect(struct target_process *target, int *connection);

// What listener_connect() would run into, found with no signal.
[[nodiscard]] struct error *listener_check(const struct target_process *target, bool *is_open);

// Sends the request. Afterwards either the agent speaks on the connection, or *refusal has the JVM's reason.
[[nodiscard]] struct error *listener_load(int connection, const char *library, const char *options,
                                          bool *has_loaded, struct text *refusal);

// Waits until the JVM has finished with the request.
void listener_finish(int connection);
