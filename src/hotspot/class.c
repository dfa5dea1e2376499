#include "hotspot/class.h"

#include <string.h>

// What is read may have been freed, and so may lead in a circle.
enum {
    MOST_ANCESTORS = 64,
    MOST_SIBLINGS = 1 << 20
};

bool vm_class_extends(const struct hotspot *vm, uintptr_t class, const char *name) {
    for (int i = 0; class && i < MOST_ANCESTORS; i++, class = peek(class + vm->region.superclass)) {
        if (vm_class_is(vm, class, name))
            return true;
    }
    return false;
}

uintptr_t vm_find_class(const struct hotspot *vm, uintptr_t ancestor, const char *const *line) {
    uintptr_t class = ancestor || !vm->region.object_class ? ancestor : peek(vm->region.object_class);
    for (size_t steps = 0; class && *line; line++) {
        class = peek(class + vm->region.subclass);
        while (class && !vm_class_is(vm, class, *line))
            class = ++steps < MOST_SIBLINGS ? peek(class + vm->region.sibling) : 0;
    }
    return class;
}

// The states' numbers vary, but Object is always in the right one.
bool vm_class_is_initialised(const struct hotspot *vm, uintptr_t class) {
    return class && peek8(class + vm->method.class_state) ==
                        peek8(peek(vm->region.object_class) + vm->method.class_state);
}

void vm_describe_class(const char *name, size_t length, struct text *out) {
    static const char letters[] = "ZBCSIJFD";
    static const char *const primitives[] = {"boolean", "byte", "char",  "short",
                                             "int",     "long", "float", "double"};
    size_t dimensions = 0;
    while (dimensions < length && name[dimensions] == '[')
        dimensions++;
    name += dimensions;
    length -= dimensions;
    const char *letter = dimensions && length == 1 ? memchr(letters, *name, ARRAY_SIZE(primitives)) : nullptr;
    if (dimensions && length > 2) { // "L", the class and ";"
        name++;
        length -= 2;
    }
    if (letter)
        text_add(out, primitives[letter - letters]);
    else
        text_append(out, name, vm_stable_class_name_length(name, length));
    while (dimensions-- > 0)
        text_add(out, "[]");
}
