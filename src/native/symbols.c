#include "native/symbols.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

#include "native/demangle.h"
#include "os/clock.h"

enum {
    LONGEST_NAME = 4096,
    LONGEST_KERNEL_NAME = 128,
    // Assembly often gives its functions no size. They end at the next symbol, or after this many bytes.
    UNSIZED_EXTENT = 1024,
};

// A symbol competes only for the first query at or above it; the later ones inherit from there.
static struct symbol_query *first_at_or_above(const struct symbol_batch *batch, uintptr_t address) {
    struct symbol_query *low = batch->queries;
    for (size_t count = batch->count; count > 0;) {
        size_t half = count / 2;
        bool above = low[half].address < address;
        low += above ? half + 1 : 0;
        count = above ? count - half - 1 : half;
    }
    return low < batch->queries + batch->count ? low : NULL;
}

static void report(const struct symbol_batch *batch, bool mangled) {
    AUTO_TEXT struct text readable = {0};
    const struct symbol_query *nearest = NULL;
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

// Of aliases such as write, __write and __GI___libc_write, the lowest is the one that people know.
static size_t obscurity(uintptr_t name) {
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
        struct symbol_query *query = first_at_or_above(batch, symbol.st_value);
        uintptr_t name = table.names.position + symbol.st_name;
        if (!query || (query->name && symbol.st_value < query->start))
            continue;
        uint64_t size = symbol.st_size;
        if (size == 0) // _init is followed by the PLT, which has no symbols
            size = peek_has_prefix(name, "_init") ? 1 : UNSIZED_EXTENT;
        if (query->name && symbol.st_value == query->start && obscurity(name) >= obscurity(query->name))
            continue;
        query->start = symbol.st_value;
        query->end = symbol.st_value + size;
        query->name = name;
    }
    report(batch, true);
}

static void close_stream(FILE **stream) {
    if (*stream)
        fclose(*stream);
}

// strtoull() would take a tenth of the time that a short run adds.
static const char *read_hexadecimal(const char *text, uintptr_t *value) {
    for (*value = 0; *text > ' '; text++)
        *value = *value << 4 | (((uint8_t)*text & 15U) + 9 * ((uint8_t)*text >> 6U));
    return text;
}

struct kernel_symbol {
    uintptr_t address;
    const char *name;
    size_t length;
    bool in_module;
};

static void read_kallsyms(const char *path, bool (*visit)(void *context, struct kernel_symbol symbol),
                          void *context) {
    char buffer[16 << 10]; // the C library would ask procfs for a kilobyte at a time
    CLEANUP(close_stream) FILE *file = fopen(path, "re");
    if (file)
        setvbuf(file, buffer, _IOFBF, sizeof(buffer));
    AUTO_FREE char *line = NULL;
    size_t size = 0;
    for (ssize_t line_length; file && (line_length = getline(&line, &size, file)) > 0;) {
        uintptr_t address;
        const char *rest = read_hexadecimal(line, &address);
        char *name = line + (rest - line) + 3;
        if (name >= line + line_length || ((rest[1] | ' ') != 't' && (rest[1] | ' ') != 'w'))
            continue;
        char *end = strchrnul(name, '\t');
        bool in_module = *end;
        end -= end > name && end[-1] == '\n';
        size_t length = MIN((size_t)(end - name), LONGEST_KERNEL_NAME - 1);
        name[length] = '\0';
        // The kernel shows addresses of zero to those who may not know them.
        if (address == 0 || !visit(context, (struct kernel_symbol){address, name, length, in_module}))
            return;
    }
}

struct kernel_search {
    const struct symbol_batch *batch;
    char (*names)[LONGEST_KERNEL_NAME];
    struct symbol_query *query;
    bool starts_in_image;
};

// Returns false if no later symbol can matter: the kernel's own come first and in order, then modules in
// none.
static bool offer(void *context, struct kernel_symbol symbol) {
    struct kernel_search *search = context;
    const struct symbol_batch *batch = search->batch;
    struct symbol_query *query = search->query;
    search->starts_in_image = search->starts_in_image || (symbol.address <= batch->queries[0].address &&
                                                          strcmp(symbol.name, "_stext") == 0);
    if (search->starts_in_image && symbol.address > batch->queries[batch->count - 1].address &&
        !symbol.in_module)
        return false;
    if (!query || symbol.address > query->address || symbol.address < query->start || !query->name)
        query = search->query = first_at_or_above(batch, symbol.address);
    if (!query || symbol.address < query->start ||
        (symbol.address == query->start && obscurity((uintptr_t)symbol.name) >= obscurity(query->name)))
        return true;
    query->start = symbol.address;
    query->end = strcmp(symbol.name, "_etext") == 0 ? symbol.address : UINTPTR_MAX;
    query->name = (uintptr_t)memcpy(search->names[query - batch->queries], symbol.name, symbol.length + 1);
    return true;
}

enum {
    PACKED_IN_MODULE = 0x80 // beside the length
};

static bool keep(void *context, struct kernel_symbol symbol) {
    struct kernel_symbols *kept = context;
    if (strcmp(symbol.name, "_stext") == 0)
        kept->image_begin = symbol.address;
    if (strcmp(symbol.name, "_etext") == 0)
        kept->image_end = symbol.address;
    text_append(&kept->packed, (const char *)&symbol.address, sizeof(symbol.address));
    text_append(&kept->packed, &(char){(char)(symbol.length | (symbol.in_module ? PACKED_IN_MODULE : 0))}, 1);
    text_append(&kept->packed, symbol.name, symbol.length + 1);
    return !kept->packed.failed;
}

// Modules and BPF programs come and go.
static void refresh(struct kernel_symbols *kept, const char *path, const struct symbol_batch *batch) {
    uint64_t now = clock_now(CLOCK_MONOTONIC), cpu = clock_now(CLOCK_THREAD_CPUTIME_ID);
    bool all_in_image = batch->queries[0].address >= kept->image_begin &&
                        batch->queries[batch->count - 1].address < kept->image_end;
    if (kept->read_at && (all_in_image || now - kept->read_at < 300 * NS_PER_S))
        return;
    text_clear(&kept->packed);
    read_kallsyms(path, keep, kept);
    kept->read_at = now;
    kept->reading_cost += clock_now(CLOCK_THREAD_CPUTIME_ID) - cpu;
}

static void offer_kept(const struct kernel_symbols *kept, struct kernel_search *search) {
    struct kernel_symbol symbol;
    for (const char *at = text_string(&kept->packed), *end = at + kept->packed.bytes.count; at < end;
         at = symbol.name + symbol.length + 1) {
        memcpy(&symbol.address, at, sizeof(symbol.address));
        symbol.name = at + sizeof(symbol.address) + 1;
        symbol.length = (uint8_t)symbol.name[-1] & (PACKED_IN_MODULE - 1);
        symbol.in_module = (uint8_t)symbol.name[-1] & PACKED_IN_MODULE;
        if (!offer(search, symbol))
            return;
    }
}

void symbols_from_kallsyms(const struct symbol_batch *batch, const char *path, struct kernel_symbols *kept) {
    AUTO_FREE char(*names)[LONGEST_KERNEL_NAME] = batch->count ? calloc(batch->count, sizeof(*names)) : NULL;
    struct kernel_search search = {batch, names};
    if (!names)
        return;
    if (kept)
        refresh(kept, path, batch);
    if (kept && !kept->packed.failed)
        offer_kept(kept, &search);
    else
        read_kallsyms(path, offer, &search);
    report(batch, false);
}

static int by_address(const void *left, const void *right) {
    uintptr_t a = ((const struct symbol_query *)left)->address,
              b = ((const struct symbol_query *)right)->address;
    return (a > b) - (a < b);
}

void symbols_sort_queries(struct symbol_query *queries, size_t count) {
    qsort(queries, count, sizeof(*queries), by_address);
}
