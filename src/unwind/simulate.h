// Finds a frame's caller by reading the machine code ahead of the pc. Safe in a signal handler.
//
// Code always knows how to return. Following it to its return while tracking what happens to the stack
// gives an exact rule at any instruction: in a prologue or an epilogue, in a stub, in an adapter, in native
// code with no unwind table. No code shape of any JDK is assumed.
#pragma once

#include "base/rule.h"
#include "hotspot/code.h"

enum simulation_goal {
    // Leaving the code, by a return or by a jump that passes the return address on.
    GOAL_STUB,
    // The same, for an adapter: its caller's sp is in the register where the interpreter expects it.
    GOAL_ADAPTER,
    // The same, for a stub that passes an exception on: it pops the return address and jumps to a handler.
    GOAL_EXCEPTION,
    // For a stub that will rewrite its return address: a return, or its call to the VM with its frame whole.
    GOAL_VM_CALL,
    // A return, or a call with a debug record, where the frame has its full size.
    GOAL_COMPILED,
    // The making of an interpreter frame, or a way out.
    GOAL_METHOD_ENTRY,
    // Whether the interpreter's frame has already been taken down. Follows no branch.
    GOAL_INTERPRETER_EXIT,
};

struct simulation {
    enum simulation_goal goal;
    struct code_range code;
    const struct hotspot *vm;
    const struct blob *blob; // null for the interpreter and for native code
};

enum simulation_result {
    SIMULATION_FAILED,
    SIMULATION_LEAVES, // the rule is set
    SIMULATION_ENTERS, // the rule is set, and the method's frame is still being built
};

enum simulation_result simulate(const struct simulation *simulation, uintptr_t pc, struct rule *rule);
