#include "native/kallsyms.h"

#include <stdio.h>
#include <string.h>

#include "os/clock.h"

enum {
    LONGEST_KERNEL_NAME = 128
};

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
        query = search->query = symbols_first_at_or_above(batch, symbol.address);
    if (!query || symbol.address < query->start ||
        (symbol.address == query->start &&
         symbol_obscurity((uintptr_t)symbol.name) >= symbol_obscurity(query->name)))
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
    symbols_report(batch, false);
}
