// The one way to read memory that is not ours: stacks, code, the VM's structures, mapped files.
//
// An unreadable address yields zero, provided that the process's SIGSEGV and SIGBUS handlers call
// arch_recover_load() (see os/signals.h). Built with MEMORY_HOOK, every read goes to memory_hook() instead,
// which is how tests record and replay snapshots.
#pragma once

#include <stddef.h>

#include "arch/arch.h"

// Each guarded instruction lists its own bounds in a section that arch_recover_load() searches. A fault skips
// it, which leaves the zero in its result.
#define ARCH_GUARDED(instruction)                                                                            \
    "1: " instruction "\n"                                                                                   \
    "2: .pushsection guarded_loads, \"a\"\n"                                                                 \
    ".balign 4\n"                                                                                            \
    ".long 1b - ., 2b - 1b\n"                                                                                \
    ".popsection"

#define ARCH_DEFINE_LOAD(name, type, instruction)                                                            \
    static inline type name(uintptr_t address) {                                                             \
        uint64_t value = 0;                                                                                  \
        __asm__ volatile(ARCH_GUARDED(instruction) : "+r"(value) : "r"(address));                            \
        return (type)value;                                                                                  \
    }

ARCH_DEFINE_LOAD(arch_load8, uint8_t, ARCH_LOAD_8)
ARCH_DEFINE_LOAD(arch_load16, uint16_t, ARCH_LOAD_16)
ARCH_DEFINE_LOAD(arch_load32, uint32_t, ARCH_LOAD_32)
ARCH_DEFINE_LOAD(arch_load64, uint64_t, ARCH_LOAD_64)

__attribute__((always_inline)) static inline uint64_t arch_load(uintptr_t address, size_t size) {
    return size == 8   ? arch_load64(address)
           : size == 4 ? arch_load32(address)
           : size == 2 ? arch_load16(address)
                       : arch_load8(address);
}

uint64_t memory_hook(uintptr_t address, unsigned size);

// An unsigned integer of 1, 2, 4 or 8 bytes.
__attribute__((always_inline)) static inline uint64_t peek_sized(uintptr_t address, size_t size) {
#ifdef MEMORY_HOOK
    return memory_hook(address, (unsigned)size);
#else
    return arch_load(address, size);
#endif
}

static inline uint8_t peek8(uintptr_t address) {
    return (uint8_t)peek_sized(address, 1);
}

static inline uint16_t peek16(uintptr_t address) {
    return (uint16_t)peek_sized(address, 2);
}

static inline uint32_t peek32(uintptr_t address) {
    return (uint32_t)peek_sized(address, 4);
}

static inline uintptr_t peek(uintptr_t address) {
    return peek_sized(address, 8);
}

static inline void peek_bytes(uintptr_t address, size_t size, void *out) {
    size_t done = 0;
    for (; done + sizeof(uint64_t) <= size; done += sizeof(uint64_t)) {
        uint64_t word = peek(address + done);
        __builtin_memcpy((char *)out + done, &word, sizeof(word));
    }
    for (; done < size; done++)
        ((uint8_t *)out)[done] = peek8(address + done);
}

static inline bool peek_has_prefix(uintptr_t address, const char *prefix) {
    for (; *prefix; prefix++, address++) {
        if (peek8(address) != (uint8_t)*prefix)
            return false;
    }
    return true;
}

// The length of a C string, up to limit.
static inline size_t peek_string_length(uintptr_t address, size_t limit) {
    size_t length = 0;
    while (length < limit && peek8(address + length))
        length++;
    return length;
}
