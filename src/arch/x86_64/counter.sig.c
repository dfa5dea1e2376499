#include "arch/memory.h"

uint64_t arch_read_counter(uint32_t number) {
    uint64_t low = 0, high = 0;
    __asm__ volatile(ARCH_GUARDED("rdpmc") : "+a"(low), "+d"(high) : "c"(number));
    return high << 32 | low;
}

uint64_t arch_read_timestamp(void) {
    return __builtin_ia32_rdtsc();
}
