#include "arch/memory.h"

static uintptr_t context_slot(uintptr_t context, unsigned slot) {
    return peek(context + offsetof(ucontext_t, uc_mcontext.gregs) + slot * sizeof(greg_t));
}

uintptr_t arch_context_register(uintptr_t context, unsigned number) {
    static const uint8_t slots[ARCH_REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };
    return number < ARCH_REGISTER_COUNT ? context_slot(context, slots[number]) : 0;
}

uintptr_t arch_context_pc(uintptr_t context) {
    return context_slot(context, REG_RIP);
}

void arch_set_context(ucontext_t *context, const uint64_t *registers) {
    static const uint8_t slots[ARCH_REGISTER_COUNT] = {
        REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_RIP,
        REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
    };
    for (size_t i = 0; i < ARCH_REGISTER_COUNT; i++)
        context->uc_mcontext.gregs[slots[i]] = (greg_t)registers[i];
}

// The C library's has an unwind table, which marks it.
bool arch_is_trampoline(uintptr_t pc) {
    (void)pc;
    return false;
}

uintptr_t arch_trampoline_context(uintptr_t sp) {
    return sp;
}

bool arch_follows_call(uintptr_t pc) {
    enum {
        DIRECT_LENGTH = 5,
        LONGEST_INDIRECT = 7
    };
    if (peek8(pc - DIRECT_LENGTH) == 0xe8)
        return true;
    for (unsigned length = 2; length <= LONGEST_INDIRECT; length++) {
        if (peek8(pc - length) != 0xff)
            continue;
        struct arch_instruction instruction;
        arch_decode(pc - length, &instruction);
        if (instruction.flow == ARCH_FLOW_CALL && instruction.length == length)
            return true;
    }
    return false;
}

// The address starts right above the lowest set one of the four remap bits, which are bits 12 to 15.
uintptr_t arch_zgc_uncolour(uintptr_t reference) {
    unsigned remap = (reference >> 12) & 0xf;
    return remap ? reference >> (13 + __builtin_ctz(remap)) : 0;
}
