// The CPU, as the rest of the profiler sees it. Everything here is safe in a signal handler.
//
// Registers carry their DWARF numbers. Each CPU's folder supplies "cpu.h": register numbers, the slots of
// HotSpot's frames, the instructions that load, arch_return_address() for a word that was saved as one, and
// arch_enter_handler(), which a signal handler calls first.
#pragma once

#include <stdint.h>
#include <ucontext.h>

#if defined(__x86_64__)
#include "arch/x86_64/cpu.h"
#elif defined(__aarch64__)
#include "arch/aarch64/cpu.h"
#else
#error "hwagent runs on x86-64 and aarch64 only"
#endif

enum {
    ARCH_WORD = 8,
    ARCH_NO_REGISTER = 0xff
};

// These take the address of a ucontext_t, and read it through arch/memory.h.
uintptr_t arch_context_register(uintptr_t context, unsigned number);
uintptr_t arch_context_pc(uintptr_t context);
// Whether pc is in the code that signal handlers return to, if no unwind table says so.
bool arch_is_trampoline(uintptr_t pc);
// Where a signal's ucontext_t is when its handler has returned to the trampoline with this sp.
uintptr_t arch_trampoline_context(uintptr_t sp);

// Fills in the registers that a perf record gives for the mask ARCH_PERF_REGISTERS.
void arch_set_context(ucontext_t *context, const uint64_t *registers);

// Whether pc is in this library or program.
bool arch_is_own_code(uintptr_t pc);
// For a SIGSEGV or SIGBUS handler. If a guarded load faulted, makes it yield zero and returns true.
bool arch_recover_load(ucontext_t *context);

// A hardware counter, by the number that perf's mmap page gives, less one. It is guarded as loads are: 0 if
// the CPU refuses, which it does with the signal ARCH_COUNTER_FAULT.
uint64_t arch_read_counter(uint32_t number);

// The clock from which perf's mmap page has times worked out.
uint64_t arch_read_timestamp(void);

// What an instruction does to a register or to the stack.
struct arch_effect {
    enum arch_effect_kind {
        ARCH_SET,     // reg = base + offset
        ARCH_LOAD,    // reg = *(base + offset)
        ARCH_STORE,   // *(base + offset) = reg
        ARCH_CLOBBER, // reg = something else
    } kind;
    uint8_t reg, base;
    int32_t offset;
};

enum arch_flow {
    ARCH_FLOW_NEXT,
    ARCH_FLOW_CALL,        // target is 0 when the call is indirect
    ARCH_FLOW_BRANCH,      // to target, or on
    ARCH_FLOW_JUMP,        // to target
    ARCH_FLOW_JUMP_REG,    // to the address in reg; a return is a jump to ARCH_RETURN_ADDRESS
    ARCH_FLOW_JUMP_MEMORY, // to an address in memory
    ARCH_FLOW_STOP,        // a trap, or not an instruction
};

// An instruction, reduced to what unwinding needs: whole-word moves, and every write to the stack pointer.
struct arch_instruction {
    uintptr_t target;
    enum arch_flow flow;
    uint8_t length, reg, effect_count;
    struct arch_effect effects[3];
};

void arch_decode(uintptr_t pc, struct arch_instruction *instruction);

// Whether a call instruction ends at pc, as it does before every true return address.
bool arch_follows_call(uintptr_t pc);

// The address in a reference of generational ZGC.
uintptr_t arch_zgc_uncolour(uintptr_t reference);

// A stand-in for dlsym(), which looks at its caller. It gives the arguments to arch_detour_choose(), and then
// jumps to what that returns, with the caller's return address and first three arguments intact.
void arch_detour(void);
extern void *(*arch_detour_choose)(void *handle, const char *name);
