// Names for a batch of addresses.
//
// A profile wants a few thousand of the names in tables that hold a hundred thousand. So no table is ever
// sorted: the addresses are sorted instead, and each table is read once, front to back.
#pragma once

#include "base/text.h"
#include "native/elf.h"

struct symbol_query {
    uintptr_t address; // in the ELF file, or in the kernel
    uint32_t tag;      // the caller's
    // The nearest symbol so far.
    uintptr_t start, end, name;
};

struct symbol_batch {
    struct symbol_query *queries; // sorted by address
    size_t count;
    // Called for each query that gets a name.
    void (*found)(void *context, uint32_t tag, const char *name);
    void *context;
};

// Names come demangled and without parameters.
void symbols_from_table(const struct symbol_batch *batch, struct symbol_table table);

void symbols_sort_queries(struct symbol_query *queries, size_t count);

// The rest is for those that read a table.

// A symbol competes only for the first query at or above it, or for none; the later ones inherit from there.
struct symbol_query *symbols_first_at_or_above(const struct symbol_batch *batch, uintptr_t address);
// Of aliases such as write, __write and __GI___libc_write, the lowest is the one that people know.
size_t symbol_obscurity(uintptr_t name);
// Calls `found`, once the whole table has competed.
void symbols_report(const struct symbol_batch *batch, bool mangled);
