#include "arch/arch.h"

void *(*arch_detour_choose)(void *handle, const char *name);

// "hint 34" is BTI's landing pad for a call. Only through x16 or x17 may a jump reach another.
__asm__(".text\n"
        ".balign 4\n"
        ".globl arch_detour\n"
        ".hidden arch_detour\n"
        ".type arch_detour, %function\n"
        "arch_detour:\n"
        ".cfi_startproc\n"
        "hint 34\n"
        "stp x2, x30, [sp, -32]!; .cfi_adjust_cfa_offset 32; .cfi_rel_offset x30, 8\n"
        "stp x0, x1, [sp, 16]\n"
        "adrp x16, arch_detour_choose\n"
        "ldr x16, [x16, :lo12:arch_detour_choose]\n"
        "blr x16\n"
        "mov x16, x0\n"
        "ldp x0, x1, [sp, 16]\n"
        "ldp x2, x30, [sp], 32; .cfi_adjust_cfa_offset -32; .cfi_restore x30\n"
        "br x16\n"
        ".cfi_endproc\n"
        ".size arch_detour, . - arch_detour\n");
