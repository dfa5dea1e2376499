#include "unwind/prologue.h"

#include "arch/arch.h"

enum {
    MOST_INSTRUCTIONS = 64
};

// Compilers make the whole frame in the straight run of code that sets fp, which early exits may precede.
uintptr_t prologue_frame_pointer(uintptr_t function, uintptr_t pc, uintptr_t sp) {
    uintptr_t fp = 0;
    struct arch_instruction instruction;
    for (int count = 0; count < MOST_INSTRUCTIONS && function != pc;
         count++, function += instruction.length) {
        arch_decode(function, &instruction);
        if (instruction.flow == ARCH_FLOW_STOP || (fp && instruction.flow != ARCH_FLOW_NEXT))
            break;
        for (const struct arch_effect *effect = instruction.effects;
             effect < instruction.effects + instruction.effect_count; effect++) {
            bool is_from_sp = effect->kind == ARCH_SET && effect->base == ARCH_SP;
            if (effect->reg == ARCH_FP && is_from_sp)
                fp = sp + effect->offset;
            else if (fp && effect->reg == ARCH_SP && is_from_sp)
                fp -= effect->offset;
            else if (fp && effect->reg == ARCH_SP && effect->kind != ARCH_STORE)
                return 0;
        }
    }
    return fp;
}
