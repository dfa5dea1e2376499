// The kernel tells only the sp and the pc of a sleeping thread. These work out other registers of a native
// frame from its code. Safe in a signal handler.
#pragma once

#include <stdint.h>

// The fp of the function that starts at `function` and is at pc, or 0 if its frame has no fixed size.
uintptr_t prologue_frame_pointer(uintptr_t function, uintptr_t pc, uintptr_t sp);

struct leaf_call {
    uintptr_t caller, return_address; // the start of a function, and a place after it; or zeros
};

// Where a call leaves its return address in a register: the call of `leaf` that made a frame end at
// caller_sp. It is found if the caller calls it directly, and was itself called so. The place may lie past
// the caller's end.
struct leaf_call prologue_leaf_call(uintptr_t leaf, uintptr_t caller_sp);
