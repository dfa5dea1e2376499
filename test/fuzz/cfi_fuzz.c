// Unwind tables: an .eh_frame_hdr, with .eh_frame after it. They may point anywhere.
#define HAS_OWN_HOOK
#include "fuzz.h"
#include "native/cfi.h"

enum {
    ORIGIN = 0x100000
};

static const uint8_t *bytes;
static size_t byte_count;

uint64_t memory_hook(uintptr_t address, unsigned size) {
    uint64_t value = 0;
    if (address - ORIGIN < byte_count)
        memcpy(&value, bytes + address - ORIGIN, MIN(size, byte_count - (address - ORIGIN)));
    return value;
}

static bool is_sound(struct rule_value value) {
    return value.base <= RULE_CALLER_SP || value.base == RULE_UNKNOWN;
}

FUZZ {
    bytes = data;
    byte_count = size;
    // Code is on the page before the tables.
    for (uintptr_t pc = ORIGIN - 0x1000, function; pc < ORIGIN; pc += 8 + (pc & 0xfff) / 2) {
        struct rule rule;
        if (cfi_find(cursor_over(ORIGIN, size), pc, &function, &rule) == CFI_RULE)
            REQUIRE(is_sound(rule.sp) && is_sound(rule.pc) && is_sound(rule.fp) && is_sound(rule.spare));
    }
    return 0;
}
