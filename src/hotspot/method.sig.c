#include "hotspot/method.h"

#include "hotspot/numbers.h"

static bool read_pool_text(const struct hotspot *vm, uintptr_t pool, uint16_t index, struct cursor *text) {
    enum {
        TAG_UTF8 = 1
    };
    if (index >= peek32(pool + vm->method.pool_length) ||
        peek8(peek(pool + vm->method.pool_tags) + vm->method.array_bytes + index) != TAG_UTF8)
        return false;
    *text = vm_symbol_text(vm, vm_pool_entry(vm, pool, index));
    return cursor_left(text) > 0;
}

bool vm_method_names(const struct hotspot *vm, uintptr_t method, struct method_names *names) {
    uintptr_t constant = method % ARCH_WORD ? 0 : peek(method + vm->method.const_method);
    uintptr_t pool = constant ? peek(constant + vm->method.constants) : 0;
    if (!pool || !read_pool_text(vm, pool, peek16(constant + vm->method.name_index), &names->name) ||
        !read_pool_text(vm, pool, peek16(constant + vm->method.signature_index), &names->signature))
        return false;
    names->owner = vm_symbol_text(vm, peek(peek(pool + vm->method.pool_holder) + vm->method.class_name));
    return cursor_left(&names->owner) > 0 && peek8(names->signature.position) == '(';
}

bool vm_method_is_native(const struct hotspot *vm, uintptr_t method) {
    enum {
        ACC_NATIVE = 0x100
    };
    return peek16(method + vm->method.access_flags) & ACC_NATIVE;
}

// The table follows the bytecodes. Each entry is a pair of differences, and they are not in order.
uint32_t vm_method_line(const struct hotspot *vm, uintptr_t method, uint32_t bci) {
    enum {
        HAS_LINES = 1,
        LONG_FORM = 0xff,
        LONGEST_TABLE = 1 << 20
    };
    if (!(peek8(peek(method + vm->method.const_method) + vm->method.flags) & HAS_LINES))
        return 0;
    struct cursor table = cursor_over(vm_method_bytecodes(vm, method).end, LONGEST_TABLE);
    uint32_t start = 0, line = 0, best_start = 0, best = 0;
    for (uint8_t pair; (pair = cursor_byte(&table));) {
        start += pair == LONG_FORM ? vm_read_signed_number(&table, vm->number_bias) : pair >> 3U;
        line += pair == LONG_FORM ? vm_read_signed_number(&table, vm->number_bias) : pair & 7U;
        if (start == bci)
            return line + 1;
        if (start < bci && start >= best_start) {
            best_start = start;
            best = line + 1;
        }
    }
    return best;
}

static bool ends_with(const char *name, size_t length, const char *suffix, size_t suffix_length) {
    return length >= suffix_length &&
           __builtin_memcmp(name + length - suffix_length, suffix, suffix_length) == 0;
}

#define ENDS_WITH(name, length, suffix) ends_with(name, length, suffix, sizeof(suffix) - 1)

static size_t before_digits(const char *name, size_t length, bool hexadecimal) {
    while (length &&
           (is_digit(name[length - 1]) || (hexadecimal && in_range((uint8_t)name[length - 1], 'a', 'f' + 1))))
        length--;
    return length;
}

// A hidden class ends in "+0x" and an address. Before JDK 21, a lambda's class also has a serial number.
size_t vm_stable_class_name_length(const char *name, size_t length) {
    size_t stem = before_digits(name, length, true);
    if (stem < length && ENDS_WITH(name, stem, "+0x"))
        length = stem - 3;
    stem = before_digits(name, length, false);
    return stem < length && ENDS_WITH(name, stem, "$$Lambda$") ? stem - 1 : length;
}
