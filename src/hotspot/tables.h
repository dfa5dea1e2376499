// The tables in which HotSpot describes its own structures for debuggers: gHotSpotVMStructs and its kin.
#pragma once

#include "base/error.h"

struct vm_tables {
    struct {
        const char *entries;
        size_t stride, type_name, field_name, type_string, is_static, offset, address;
    } fields;
    struct {
        const char *entries;
        size_t stride, type_name, size;
    } types;
};

struct vm_field {
    const char *type; // may be empty
    intptr_t value;   // the offset, or the address of a static field
};

// library is a handle for dlsym().
[[nodiscard]] struct error *vm_tables_init(struct vm_tables *tables, void *library);

// A name is "Type::field" and need not be terminated.
bool vm_tables_field(const struct vm_tables *tables, const char *name, size_t length, struct vm_field *field);
// The size of a type, or 0.
size_t vm_tables_type_size(const struct vm_tables *tables, const char *name, size_t length);
