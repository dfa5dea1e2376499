#include "attach/hsperf.h"

#include <string.h>

#include "base/cursor.h"

// Version 2 of the format, in the machine's byte order but for the magic number.
struct prologue {
    uint8_t magic[4], byte_order, major, minor, is_accessible;
    uint32_t used, overflow;
    uint64_t changed_at;
    uint32_t first_entry, entry_count;
};

// The offsets are from the entry's start.
struct entry {
    uint32_t length, name_offset, vector_length;
    uint8_t type, flags, unit, variability;
    uint32_t data_offset;
};

static bool read_prologue(const struct text *file, struct prologue *prologue) {
    struct cursor bytes = cursor_over((uintptr_t)file->bytes.items, file->bytes.count);
    return cursor_read(&bytes, sizeof(*prologue), prologue) &&
           memcmp(prologue->magic, "\xca\xfe\xc0\xc0", 4) == 0 && prologue->major == 2;
}

bool hsperf_is_ready(const struct text *file) {
    struct prologue prologue;
    return read_prologue(file, &prologue) && prologue.is_accessible;
}

static const char *string_at(struct cursor bytes, size_t offset) {
    return cursor_skip(&bytes, offset) && memchr((const void *)bytes.position, 0, cursor_left(&bytes))
               ? (const char *)bytes.position
               : nullptr;
}

const char *hsperf_text(const struct text *file, const char *name) {
    struct prologue prologue;
    struct cursor rest = cursor_over((uintptr_t)file->bytes.items, file->bytes.count);
    if (!read_prologue(file, &prologue) || !cursor_skip(&rest, prologue.first_entry))
        return nullptr;
    for (uint32_t i = 0; i < prologue.entry_count; i++) {
        struct entry entry;
        struct cursor head = rest;
        if (!cursor_read(&head, sizeof(entry), &entry) || entry.length < sizeof(entry))
            return nullptr;
        struct cursor bytes = cursor_take(&rest, entry.length);
        const char *own_name = string_at(bytes, entry.name_offset);
        if (own_name && strcmp(own_name, name) == 0)
            return entry.type == 'B' ? string_at(bytes, entry.data_offset) : nullptr;
    }
    return nullptr;
}
