#include "native/kallsyms.h"

#include <endian.h>
#include <fcntl.h>
#include <string.h>

#include "os/clock.h"

enum {
    LONGEST_KERNEL_NAME = 128
};

struct kernel_symbol {
    uintptr_t address;
    const char *name;
    size_t length;
    bool in_module;
};

// Returns false to end the reading.
typedef bool symbol_visitor(void *context, const struct kernel_symbol *symbol);

static bool is_named(const struct kernel_symbol *symbol, const char *name) {
    return symbol->length == strlen(name) && memcmp(symbol->name, name, strlen(name)) == 0;
}

// There are over 100,000 lines, and with getline() and strtoull() they would take a fifth of the time that a
// short run adds. This takes eight digits at once.
static uint32_t read_hexadecimal(const char *digits) {
    uint64_t word;
    memcpy(&word, digits, sizeof(word));
    word = be64toh((word & 0x0f0f0f0f0f0f0f0f) + 9 * (word >> 6 & 0x0101010101010101));
    word = (word | word >> 4) & 0x00ff00ff00ff00ff;
    word = (word | word >> 8) & 0x0000ffff0000ffff;
    return (uint32_t)(word | word >> 16);
}

// A line is 16 digits, a letter for the type between spaces, the name, and perhaps a tab and a module.
static inline bool take_line(char *line, char *end, symbol_visitor *visit, void *context) {
    enum {
        TYPE = 17,
        NAME = 19
    };
    if (end - line <= NAME || ((line[TYPE] | ' ') != 't' && (line[TYPE] | ' ') != 'w'))
        return true;
    const char *tab = end[-1] == ']' ? memchr(line + NAME, '\t', (size_t)(end - line - NAME)) : nullptr;
    struct kernel_symbol symbol = {
        (uintptr_t)read_hexadecimal(line) << 32 | read_hexadecimal(line + 8), line + NAME,
        MIN((size_t)((tab ? tab : end) - line - NAME), LONGEST_KERNEL_NAME - 1), tab};
    line[NAME + symbol.length] = '\0';
    // The kernel shows addresses of zero to those who may not know them.
    return symbol.address && visit(context, &symbol);
}

static void read_kallsyms(const char *path, symbol_visitor *visit, void *context) {
    char buffer[16 << 10];
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length;
    for (size_t left = 0; (length = read(fd, buffer + left, sizeof(buffer) - left)) > 0;) {
        char *line = buffer, *last = buffer + left + length;
        for (char *end; (end = memchr(line, '\n', (size_t)(last - line))); line = end + 1) {
            if (!take_line(line, end, visit, context))
                return;
        }
        memmove(buffer, line, left = (size_t)(last - line));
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
static bool offer(void *context, const struct kernel_symbol *symbol) {
    struct kernel_search *search = context;
    const struct symbol_batch *batch = search->batch;
    struct symbol_query *query = search->query;
    search->starts_in_image = search->starts_in_image ||
                              (symbol->address <= batch->queries[0].address && is_named(symbol, "_stext"));
    if (search->starts_in_image && symbol->address > batch->queries[batch->count - 1].address &&
        !symbol->in_module)
        return false;
    if (!query || symbol->address > query->address || symbol->address < query->start || !query->name)
        query = search->query = symbols_first_at_or_above(batch, symbol->address);
    if (!query || symbol->address < query->start ||
        (symbol->address == query->start &&
         symbol_obscurity((uintptr_t)symbol->name) >= symbol_obscurity(query->name)))
        return true;
    query->start = symbol->address;
    query->end = is_named(symbol, "_etext") ? symbol->address : UINTPTR_MAX;
    query->name = (uintptr_t)memcpy(search->names[query - batch->queries], symbol->name, symbol->length + 1);
    return true;
}

enum {
    PACKED_IN_MODULE = 0x80 // beside the length
};

static bool keep(void *context, const struct kernel_symbol *symbol) {
    struct kernel_symbols *kept = context;
    if (is_named(symbol, "_stext"))
        kept->image_begin = symbol->address;
    if (is_named(symbol, "_etext"))
        kept->image_end = symbol->address;
    text_append(&kept->packed, (const char *)&symbol->address, sizeof(symbol->address));
    text_append(&kept->packed, &(char){(char)(symbol->length | (symbol->in_module ? PACKED_IN_MODULE : 0))},
                1);
    text_append(&kept->packed, symbol->name, symbol->length + 1);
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
        if (!offer(search, &symbol))
            return;
    }
}

void symbols_from_kallsyms(const struct symbol_batch *batch, const char *path, struct kernel_symbols *kept) {
    AUTO_FREE char (*names)[LONGEST_KERNEL_NAME] =
        batch->count ? calloc(batch->count, sizeof(*names)) : nullptr;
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
