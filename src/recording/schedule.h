// What a recorder does by the clock: delay, precise, timeout, loop and checkpoint. Call these with its mutex
// held.
#pragma once

#include "recording/recorder.h"

// Plans a new recording, and starts sampling unless that has to wait.
[[nodiscard]] struct error *schedule_begin(struct recorder *recorder);

// Whether anything is planned, or a failure has to be dealt with.
bool schedule_needs_keeper(const struct recorder *recorder);

// The keeper's work. The context is the recorder.
uint64_t schedule_tend(struct keeper *keeper, void *context);

// Appends what is to come, with "; " before each part.
void schedule_describe(const struct recorder *recorder, struct text *out);
