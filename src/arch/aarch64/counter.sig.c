#include "arch/memory.h"

#define READ(number, name)                                                                                   \
    case number:                                                                                             \
        __asm__ volatile(ARCH_GUARDED("mrs %0, " name) : "+r"(value));                                       \
        break;
#define ONE(number) READ(number, "pmevcntr" #number "_el0")
#define TEN(tens)                                                                                            \
    ONE(tens##0)                                                                                             \
    ONE(tens##1)                                                                                             \
    ONE(tens##2) ONE(tens##3) ONE(tens##4) ONE(tens##5) ONE(tens##6) ONE(tens##7) ONE(tens##8) ONE(tens##9)

// The instruction names its register, so each counter needs its own.
uint64_t arch_read_counter(uint32_t number) {
    uint64_t value = 0;
    switch (number) {
        TEN() // NOLINT(bugprone-branch-clone): they differ in their assembly
        TEN(1)
        TEN(2)
        ONE(30)
        READ(31, "pmccntr_el0")
    default:
        break;
    }
    return value;
}

uint64_t arch_read_timestamp(void) {
    uint64_t ticks;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}
