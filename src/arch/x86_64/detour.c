#include "arch/arch.h"

void *(*arch_detour_choose)(void *handle, const char *name);

// Three pushes also align the stack for the call.
__asm__(".text\n"
        ".globl arch_detour\n"
        ".hidden arch_detour\n"
        ".type arch_detour, @function\n"
        "arch_detour:\n"
        ".cfi_startproc\n"
        "endbr64\n"
        "push %rdi; .cfi_adjust_cfa_offset 8\n"
        "push %rsi; .cfi_adjust_cfa_offset 8\n"
        "push %rdx; .cfi_adjust_cfa_offset 8\n"
        "call *arch_detour_choose(%rip)\n"
        "pop %rdx; .cfi_adjust_cfa_offset -8\n"
        "pop %rsi; .cfi_adjust_cfa_offset -8\n"
        "pop %rdi; .cfi_adjust_cfa_offset -8\n"
        "jmp *%rax\n"
        ".cfi_endproc\n"
        ".size arch_detour, . - arch_detour\n");
