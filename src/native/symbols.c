#include "native/symbols.h"

#include <elf.h>
#include <string.h>

#include "native/demangle.h"

enum {
    LONGEST_NAME = 4096,
    // Assembly often gives its functions no size. They end at the next symbol, or after this many bytes.
    UNSIZED_EXTENT = 1024,
};

struct symbol_query *symbols_first_at_or_above(const struct symbol_batch *batch, uintptr_t address) {
    struct symbol_query *low = batch->queries;
    // In this form it has no branch to mispredict.
    for (size_t count = batch->count; count > 1; count -= count / 2)
        low += (low[count / 2 - 1].address < address) * (count / 2);
    return batch->count && low->address >= address ? low : nullptr;
}

void symbols_report(const struct symbol_batch *batch, bool mangled) {
    AUTO_TEXT struct text readable = {};
    const struct symbol_query *nearest = nullptr;
    for (const struct symbol_query *query = batch->queries; query < batch->queries + batch->count; query++) {
        if (query->name) {
            nearest = query;
            char name[LONGEST_NAME];
            size_t length = peek_string_length(nearest->name, sizeof(name) - 1);
            peek_bytes(nearest->name, length, name);
            name[length] = '\0';
            name[strcspn(name, "@")] = '\0'; // a version
            text_clear(&readable);
            if (!mangled || !demangle(name, &readable))
                text_add(&readable, name);
        }
        if (nearest && query->address < nearest->end && readable.bytes.count)
            batch->found(batch->context, query->tag, text_string(&readable));
    }
}

size_t symbol_obscurity(uintptr_t name) {
    size_t underscores = 0;
    while (underscores < LONGEST_NAME && peek8(name + underscores) == '_')
        underscores++;
    return underscores * LONGEST_NAME + peek_string_length(name, LONGEST_NAME);
}

void symbols_from_table(const struct symbol_batch *batch, struct symbol_table table) {
    for (Elf64_Sym symbol; cursor_read(&table.symbols, sizeof(symbol), &symbol);) {
        unsigned type = ELF64_ST_TYPE(symbol.st_info);
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF ||
            symbol.st_name >= cursor_left(&table.names))
            continue;
        struct symbol_query *query = symbols_first_at_or_above(batch, symbol.st_value);
        uintptr_t name = table.names.position + symbol.st_name;
        if (!query || (query->name && symbol.st_value < query->start))
            continue;
        uint64_t size = symbol.st_size;
        if (size == 0) // _init is followed by the PLT, which has no symbols
            size = peek_has_prefix(name, "_init") ? 1 : UNSIZED_EXTENT;
        if (query->name && symbol.st_value == query->start &&
            symbol_obscurity(name) >= symbol_obscurity(query->name))
            continue;
        query->start = symbol.st_value;
        query->end = symbol.st_value + size;
        query->name = name;
    }
    symbols_report(batch, true);
}

static int by_address(const void *left, const void *right) {
    uintptr_t a = ((const struct symbol_query *)left)->address,
              b = ((const struct symbol_query *)right)->address;
    return (a > b) - (a < b);
}

void symbols_sort_queries(struct symbol_query *queries, size_t count) {
    qsort(queries, count, sizeof(*queries), by_address);
}
