#include "hotspot/tables.h"

#include <dlfcn.h>
#include <string.h>

struct error *vm_tables_init(struct vm_tables *tables, void *library) {
    const struct {
        const char *symbol;
        void *word;
    } wanted[] = {
        {"gHotSpotVMStructs", &tables->fields.entries},
        {"gHotSpotVMStructEntryArrayStride", &tables->fields.stride},
        {"gHotSpotVMStructEntryTypeNameOffset", &tables->fields.type_name},
        {"gHotSpotVMStructEntryFieldNameOffset", &tables->fields.field_name},
        {"gHotSpotVMStructEntryTypeStringOffset", &tables->fields.type_string},
        {"gHotSpotVMStructEntryIsStaticOffset", &tables->fields.is_static},
        {"gHotSpotVMStructEntryOffsetOffset", &tables->fields.offset},
        {"gHotSpotVMStructEntryAddressOffset", &tables->fields.address},
        {"gHotSpotVMTypes", &tables->types.entries},
        {"gHotSpotVMTypeEntryArrayStride", &tables->types.stride},
        {"gHotSpotVMTypeEntryTypeNameOffset", &tables->types.type_name},
        {"gHotSpotVMTypeEntrySizeOffset", &tables->types.size},
    };
    for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
        const void *value = dlsym(library, wanted[i].symbol);
        if (!value)
            return error_create("this JVM is not supported: it does not export %s, as HotSpot does",
                                wanted[i].symbol);
        memcpy(wanted[i].word, value, sizeof(uint64_t));
    }
    return nullptr;
}

static const char *string_at(const char *entry, size_t offset) {
    return *(const char *const *)(entry + offset);
}

static bool equals(const char *string, const char *name, size_t length) {
    return string[0] == name[0] && strncmp(string, name, length) == 0 && string[length] == '\0';
}

bool vm_tables_field(const struct vm_tables *tables, const char *name, size_t length,
                     struct vm_field *field) {
    // The index of an array's element may have colons too.
    const char *separator = memrchr(name, ':', MIN(length, strcspn(name, "["))), *type_name;
    if (!separator)
        return false;
    for (const char *entry = tables->fields.entries; (type_name = string_at(entry, tables->fields.type_name));
         entry += tables->fields.stride) {
        if (equals(type_name, name, (size_t)(separator - 1 - name)) &&
            equals(string_at(entry, tables->fields.field_name), separator + 1,
                   (size_t)(name + length - separator - 1))) {
            bool is_static = *(const int32_t *)(entry + tables->fields.is_static);
            const char *type = string_at(entry, tables->fields.type_string);
            field->type = type ? type : "";
            field->value =
                *(const intptr_t *)(entry + (is_static ? tables->fields.address : tables->fields.offset));
            return true;
        }
    }
    return false;
}

size_t vm_tables_type_size(const struct vm_tables *tables, const char *name, size_t length) {
    const char *type_name;
    for (const char *entry = tables->types.entries; (type_name = string_at(entry, tables->types.type_name));
         entry += tables->types.stride) {
        if (equals(type_name, name, length))
            return *(const uint64_t *)(entry + tables->types.size);
    }
    return 0;
}
