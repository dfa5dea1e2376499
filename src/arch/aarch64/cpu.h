// aarch64: register numbers, HotSpot's frame slots and the guarded load. Include "arch/arch.h" instead.
#pragma once

#include <elf.h>
#include <stdint.h>
#include <ucontext.h>

enum {
    ARCH_FP = 29,
    ARCH_RETURN_ADDRESS = 30, // the link register
    ARCH_SP = 31,
    ARCH_REGISTER_COUNT = 32,
    ARCH_CALL_PUSHES = 0,
    ARCH_STACK_ALIGNMENT = 16,

    // The one further callee-saved register that is followed through native frames: HotSpot's stubs keep
    // their return address in it while they ask the VM for an exception's handler.
    ARCH_SPARE = 19,

    ARCH_EXCEPTION_PC = 3, // where an exception was thrown, while HotSpot looks for its handler

    // In HotSpot's interpreter.
    ARCH_METHOD = 12,          // on entry
    ARCH_SENDER_SP = 13,       // on entry
    ARCH_SENDER_SP_JDK20 = 19, // and later
    ARCH_BCP = 22,             // in the body
};

#define ARCH_PRESERVED_BY_CALLS 0xbff80000U // a bit for each: x19 to x29, sp

enum {
    ARCH_RELOCATION_JUMP_SLOT = R_AARCH64_JUMP_SLOT,
    ARCH_RELOCATION_GLOBAL = R_AARCH64_GLOB_DAT,
};

// Bytes from a frame's fp.
enum {
    ARCH_SLOT_SAVED_FP = 0,
    ARCH_SLOT_RETURN = 8,
    ARCH_SLOT_END = 16,
    ARCH_SLOT_SENDER_SP = -8,
    ARCH_SLOT_METHOD = -24,
    ARCH_SLOT_CALL_WRAPPER = -64,
    ARCH_SLOT_LOCALS = -64,
    ARCH_SLOT_BCP = -72,
    ARCH_SLOT_BCP_JDK8 = -56,
};

#define ARCH_PERF_REGISTERS UINT64_C(0x1ffffffff) // the general ones, sp and pc

#define ARCH_COUNTER_FAULT SIGILL

#define ARCH_CONTEXT_PC(context) ((context)->uc_mcontext.pc)
#define ARCH_CONTEXT_SP(context) ((context)->uc_mcontext.sp)

static inline void arch_enter_handler(const ucontext_t *context) {
    (void)context;
}

// Pointer authentication keeps a signature in the high bits. Linux maps code above 48 bits only on request.
static inline uintptr_t arch_return_address(uintptr_t saved) {
    return saved & ((UINT64_C(1) << 48) - 1);
}

#define ARCH_LOAD_8 "ldrb %w0, [%1]"
#define ARCH_LOAD_16 "ldrh %w0, [%1]"
#define ARCH_LOAD_32 "ldr %w0, [%1]"
#define ARCH_LOAD_64 "ldr %0, [%1]"
