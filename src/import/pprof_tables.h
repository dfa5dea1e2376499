// The tables of a pprof file, found but not yet understood. Private to the reader.
#pragma once

#include "base/index.h"
#include "format/protobuf.h"
#include "import/input.h"
#include "profile/profile.h"

enum {
    RECORD_FIELDS = 16
};

// The numbers of a message, by field.
struct record {
    uint64_t numbers[RECORD_FIELDS];
};

struct table_entry {
    uint64_t id;
    struct cursor message;
    uint32_t made; // the reader's
};

struct table {
    VEC(struct table_entry) entries;
    struct index index;
};

struct pprof_tables {
    struct input *input;
    struct cursor whole;
    struct record head;
    VEC(struct name) strings;
    VEC(struct cursor) types, comments;
    struct table mappings, locations, functions;
};

// Reads the rest of the file. Call pprof_tables_deinit() whatever happens.
[[nodiscard]] struct error *pprof_tables_init(struct pprof_tables *tables, struct input *input,
                                              size_t memory_limit);
void pprof_tables_deinit(struct pprof_tables *tables);

// Names the offset of the cursor.
[[nodiscard]] struct error *pprof_fault(const struct pprof_tables *tables, struct cursor place,
                                        const char *cause);

[[nodiscard]] struct error *pprof_record(const struct pprof_tables *tables, struct cursor message,
                                         struct record *record);
// `place` is what refers to it.
[[nodiscard]] struct error *pprof_string(const struct pprof_tables *tables, struct cursor place, uint64_t id,
                                         struct name *text);
// Null if there is none.
struct table_entry *pprof_find(const struct table *table, uint64_t id);
