#include "hotspot/flags.h"

#include <string.h>

#include "hotspot/code.h"

static uintptr_t find(const struct hotspot *vm, const char *name) {
    uintptr_t flag = peek(vm->flag.table);
    for (size_t left = peek(vm->flag.count); left > 0; left--, flag += vm->flag.size) {
        const char *own_name = (const char *)peek(flag + vm->flag.name);
        if (own_name && strcmp(own_name, name) == 0)
            return flag;
    }
    return 0;
}

bool vm_flag(const struct hotspot *vm, const char *name, bool absent) {
    uintptr_t flag = find(vm, name);
    return flag ? peek8(peek(flag + vm->flag.address)) : absent;
}

void vm_record_all_positions(struct hotspot *vm, bool at_launch) {
    enum {
        ORIGIN_MASK = 15,
        ORIGIN_DEFAULT = 0
    };
    uintptr_t flag = find(vm, "DebugNonSafepoints");
    volatile bool *is_set = flag ? (volatile bool *)peek(flag + vm->flag.address) : nullptr;
    if (is_set && !*is_set && (peek32(flag + vm->flag.origin) & ORIGIN_MASK) == ORIGIN_DEFAULT) {
        *is_set = true;
        vm->last_coarse_compilation = at_launch ? 0 : vm_last_compilation(vm);
    } else if (!is_set || !*is_set) {
        vm->last_coarse_compilation = UINT32_MAX;
    }
    // Another agent may have set the flag late.
    vm->may_have_coarse_code = !at_launch || vm->last_coarse_compilation;
}
