// x86-64: register numbers, HotSpot's frame slots and the guarded load. Include "arch/arch.h" instead.
#pragma once

#include <elf.h>
#include <stdint.h>
#include <ucontext.h>

enum {
    ARCH_FP = 6,
    ARCH_SP = 7,
    ARCH_RETURN_ADDRESS = 16,
    ARCH_REGISTER_COUNT = 17,
    ARCH_CALL_PUSHES = 8, // bytes
    ARCH_STACK_ALIGNMENT = 16,

    // The one further callee-saved register that is followed through native frames: the dynamic linker's
    // lazy-binding trampoline keeps its frame in it.
    ARCH_SPARE = 3, // rbx

    ARCH_PRESERVED_BY_CALLS = 0xf0c8, // a bit for each: rbx, rbp, rsp, r12 to r15

    ARCH_EXCEPTION_PC = 1, // rdx: where an exception was thrown, while HotSpot looks for its handler

    // In HotSpot's interpreter.
    ARCH_METHOD = 3,           // rbx, on entry
    ARCH_SENDER_SP = 13,       // r13, on entry
    ARCH_SENDER_SP_JDK20 = 13, // and later
    ARCH_BCP = 13,             // r13, in the body
};

enum {
    ARCH_RELOCATION_JUMP_SLOT = R_X86_64_JUMP_SLOT,
    ARCH_RELOCATION_GLOBAL = R_X86_64_GLOB_DAT,
};

// Bytes from a frame's fp.
enum {
    ARCH_SLOT_SAVED_FP = 0,
    ARCH_SLOT_RETURN = 8,
    ARCH_SLOT_END = 16,
    ARCH_SLOT_SENDER_SP = -8,
    ARCH_SLOT_METHOD = -24,
    ARCH_SLOT_CALL_WRAPPER = -48,
    ARCH_SLOT_LOCALS = -56,
    ARCH_SLOT_BCP = -64,
    ARCH_SLOT_BCP_JDK8 = -56,
};

#define ARCH_PERF_REGISTERS UINT64_C(0xff01ff) // the general ones and rip

#define ARCH_COUNTER_FAULT SIGSEGV

#define ARCH_CONTEXT_PC(context) ((context)->uc_mcontext.gregs[REG_RIP])
#define ARCH_CONTEXT_SP(context) ((context)->uc_mcontext.gregs[REG_RSP])

// A handler inherits the flag that makes every unaligned access fault, and HotSpot sets it for a moment as
// it starts, to tell a 386 from a 486. Returning from the handler restores it.
static inline void arch_enter_handler(const ucontext_t *context) {
    const uint64_t alignment_check = 1 << 18;
    if (__builtin_expect(context->uc_mcontext.gregs[REG_EFL] & alignment_check, 0))
        __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~alignment_check);
}

static inline uintptr_t arch_return_address(uintptr_t saved) {
    return saved;
}

#define ARCH_LOAD_8 "movzbl (%1), %k0"
#define ARCH_LOAD_16 "movzwl (%1), %k0"
#define ARCH_LOAD_32 "movl (%1), %k0"
#define ARCH_LOAD_64 "movq (%1), %0"
