// Classes. A Klass is alive while one of its objects is.
#pragma once

#include "base/text.h"
#include "hotspot/method.h"

// As the VM has it: "java/lang/String", "[[B".
static inline struct cursor vm_class_name(const struct hotspot *vm, uintptr_t class) {
    return vm_symbol_text(vm, peek(class + vm->method.class_name));
}

static inline bool vm_class_starts_with(const struct hotspot *vm, uintptr_t class, const char *prefix) {
    struct cursor name = vm_class_name(vm, class);
    return cursor_left(&name) >= __builtin_strlen(prefix) && peek_has_prefix(name.position, prefix);
}

static inline bool vm_class_is(const struct hotspot *vm, uintptr_t class, const char *wanted) {
    struct cursor name = vm_class_name(vm, class);
    return cursor_left(&name) == __builtin_strlen(wanted) && peek_has_prefix(name.position, wanted);
}

// The rest is not for signal handlers.

// Whether it is the named class, or is derived from it.
bool vm_class_extends(const struct hotspot *vm, uintptr_t class, const char *name);

// The loaded class at the end of a line of descent, which ends with null; or 0. An ancestor of 0 is Object.
uintptr_t vm_find_class(const struct hotspot *vm, uintptr_t ancestor, const char *const *line);

bool vm_class_is_initialised(const struct hotspot *vm, uintptr_t class);

// Appends a class's name as source code has arrays, and the same in every run: "java/lang/String",
// "byte[][]".
void vm_describe_class(const char *name, size_t length, struct text *out);
