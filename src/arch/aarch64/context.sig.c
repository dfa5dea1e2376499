#include <signal.h>

#include "arch/memory.h"

enum {
    INSTRUCTION = 4
};

// sp follows the 31 general registers.
uintptr_t arch_context_register(uintptr_t context, unsigned number) {
    return number < ARCH_REGISTER_COUNT
               ? peek(context + offsetof(ucontext_t, uc_mcontext.regs) + (size_t)number * ARCH_WORD)
               : 0;
}

uintptr_t arch_context_pc(uintptr_t context) {
    return peek(context + offsetof(ucontext_t, uc_mcontext.pc));
}

void arch_set_context(ucontext_t *context, const uint64_t *registers) {
    __builtin_memcpy(context->uc_mcontext.regs, registers, sizeof(context->uc_mcontext.regs));
    context->uc_mcontext.sp = registers[ARCH_SP];
    context->uc_mcontext.pc = registers[ARCH_SP + 1];
}

bool arch_is_trampoline(uintptr_t pc) {
    const uint64_t code = UINT64_C(0xd4000001d2801168); // mov x8, #__NR_rt_sigreturn; svc #0
    return peek(pc) == code || peek(pc - INSTRUCTION) == code;
}

uintptr_t arch_trampoline_context(uintptr_t sp) {
    return sp + sizeof(siginfo_t);
}

bool arch_follows_call(uintptr_t pc) {
    struct arch_instruction instruction;
    arch_decode(pc - INSTRUCTION, &instruction);
    return instruction.flow == ARCH_FLOW_CALL;
}

uintptr_t arch_zgc_uncolour(uintptr_t reference) {
    return reference >> 16;
}
