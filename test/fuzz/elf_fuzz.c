// An ELF file: its sections, its debug file, its symbols by address and by name, and their demangling.
#include <elf.h>

#include "fuzz.h"
#include "native/search.h"
#include "native/symbols.h"

static void found(void *context, uint32_t tag, const char *name) {
    (void)context;
    REQUIRE(tag < 64 && strlen(name) > 0);
}

static void name_addresses(struct cursor image, uint32_t type) {
    struct symbol_query queries[64];
    struct symbol_table table;
    for (uint32_t i = 0; i < ARRAY_SIZE(queries); i++)
        queries[i] = (struct symbol_query){0x1000 + 8 * i * i, i};
    if (elf_symbol_table(image, type, &table))
        symbols_from_table(&(struct symbol_batch){queries, ARRAY_SIZE(queries), found}, table);
}

FUZZ {
    AUTO_TEXT struct text bytes = {};
    text_append(&bytes, (const char *)data, size); // a name may run to the end, where a guarded load gives 0
    struct cursor image = cursor_over((uintptr_t)bytes.bytes.items, size);
    struct cursor debug_file = elf_map_debug_file(image, "/nowhere/library.so");
    elf_unmap(&debug_file);
    name_addresses(image, SHT_SYMTAB);
    name_addresses(image, SHT_DYNSYM);
    struct found_symbol symbol = {};
    refuses(symbol_search(as_file(data, size), "plugin_a", &symbol));
    text_deinit(&symbol.path);
    return 0;
}
