// Works out a native frame's fp from its sp, by reading the function's prologue. Safe in a signal handler.
#pragma once

#include <stdint.h>

// The fp of the function that starts at `function` and is at pc, or 0 if its frame has no fixed size.
uintptr_t prologue_frame_pointer(uintptr_t function, uintptr_t pc, uintptr_t sp);
