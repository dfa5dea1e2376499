#include "unwind/prologue.h"

#include "arch/arch.h"
#include "arch/memory.h"

enum {
    FARTHEST = 1024 // bytes of code; beyond, a call is taken to have no argument on the stack
};

// Compilers make the whole frame in the straight run of code that sets fp, which early exits may precede.
// They push a call's arguments in the run that it ends.
uintptr_t prologue_frame_pointer(uintptr_t function, uintptr_t pc, uintptr_t sp) {
    uintptr_t fp = 0;
    intptr_t pushed = 0; // in this run
    bool is_made = false;
    struct arch_instruction instruction = {.flow = ARCH_FLOW_NEXT};
    for (uintptr_t at = function; at < pc && at - function < FARTHEST; at += instruction.length) {
        if (instruction.flow != ARCH_FLOW_NEXT) {
            fp += fp && !is_made ? pushed : 0;
            is_made = fp;
            pushed = 0;
        }
        arch_decode(at, &instruction);
        if (!instruction.length)
            break;
        for (const struct arch_effect *effect = instruction.effects;
             instruction.flow == ARCH_FLOW_NEXT && effect < instruction.effects + instruction.effect_count;
             effect++) {
            bool is_from_sp = effect->kind == ARCH_SET && effect->base == ARCH_SP;
            if (effect->reg == ARCH_FP && is_from_sp && !fp) {
                fp = sp + effect->offset;
                pushed = 0;
            } else if (effect->reg == ARCH_SP && is_from_sp) {
                pushed -= effect->offset;
            } else if (effect->reg == ARCH_SP && effect->kind != ARCH_STORE && fp && !is_made) {
                return 0;
            }
        }
        if (at + instruction.length == pc)
            return fp ? fp + pushed : 0;
    }
    return is_made ? fp : 0;
}

static uintptr_t called_at(uintptr_t pc) {
    struct arch_instruction instruction;
    arch_decode(pc, &instruction);
    return instruction.flow == ARCH_FLOW_CALL ? instruction.target : 0;
}

// Compilers put the caller's own return address at the bottom of its frame, and the call before that names
// it.
struct leaf_call prologue_leaf_call(uintptr_t leaf, uintptr_t caller_sp) {
    enum {
        LENGTH = 4 // of every instruction on such a CPU
    };
    uintptr_t caller = called_at(arch_return_address(peek(caller_sp + ARCH_SLOT_RETURN)) - LENGTH);
    for (uintptr_t at = caller; caller && at - caller < FARTHEST; at += LENGTH) {
        if (called_at(at) == leaf)
            return (struct leaf_call){caller, at + LENGTH};
    }
    return (struct leaf_call){};
}
