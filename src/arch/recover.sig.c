#include "arch/memory.h"

struct guarded_load {
    int32_t distance; // from this entry to the instruction
    int32_t length;
};

// The linker defines the bounds of every section whose name is an identifier, even an empty one.
__asm__(".pushsection guarded_loads, \"a\"\n.popsection");
extern const struct guarded_load guarded_loads_begin[] __asm__("__start_guarded_loads");
extern const struct guarded_load guarded_loads_end[] __asm__("__stop_guarded_loads");

extern const char image_begin[] __asm__("__ehdr_start"), image_end[] __asm__("_end");

bool arch_is_own_code(uintptr_t pc) {
    return pc >= (uintptr_t)image_begin && pc < (uintptr_t)image_end;
}

bool arch_recover_load(ucontext_t *context) {
    uintptr_t pc = (uintptr_t)ARCH_CONTEXT_PC(context);
    for (const struct guarded_load *load = guarded_loads_begin; load < guarded_loads_end; load++) {
        if ((uintptr_t)load + load->distance == pc) {
            ARCH_CONTEXT_PC(context) += load->length;
            return true;
        }
    }
    return false;
}
