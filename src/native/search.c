#include "native/search.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "native/demangle.h"
#include "native/elf.h"
#include "os/imports.h"

enum {
    LONGEST_NAME = 4096
};

struct matches {
    Elf64_Sym first;
    size_t count;
    struct text names;
};

// The last part of a C++ name is in its mangled form too, which spares demangling all the others.
static bool is_demangled(const char *symbol, const char *name) {
    const char *colon = strrchr(name, ':');
    AUTO_TEXT struct text readable = {};
    return symbol[0] == '_' && strstr(symbol, colon ? colon + 1 : name) && !strstr(symbol, ".cold") &&
           !strstr(symbol, ".part.") && demangle(symbol, &readable) &&
           strcmp(text_string(&readable), name) == 0;
}

static void match_table(struct symbol_table table, const char *name, struct matches *matches) {
    for (Elf64_Sym symbol; cursor_read(&table.symbols, sizeof(symbol), &symbol);) {
        unsigned type = ELF64_ST_TYPE(symbol.st_info);
        if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_OBJECT) ||
            symbol.st_shndx == SHN_UNDEF || symbol.st_name >= cursor_left(&table.names))
            continue;
        char text[LONGEST_NAME];
        size_t length = peek_string_length(table.names.position + symbol.st_name,
                                           MIN(sizeof(text) - 1, cursor_left(&table.names) - symbol.st_name));
        peek_bytes(table.names.position + symbol.st_name, length, text);
        text[length] = '\0';
        text[strcspn(text, "@")] = '\0'; // a version
        if ((strcmp(text, name) != 0 && !is_demangled(text, name)) ||
            (matches->count && symbol.st_value == matches->first.st_value))
            continue;
        if (matches->count++ == 0)
            matches->first = symbol;
        if (matches->count < 6)
            text_format(&matches->names, " %s", text);
    }
}

static uint64_t file_offset(struct cursor image, uint64_t address) {
    Elf64_Ehdr header = {};
    struct cursor start = image;
    cursor_read(&start, sizeof(header), &header);
    struct cursor table = cursor_slice(image, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
    for (Elf64_Phdr segment; cursor_read(&table, sizeof(segment), &segment);) {
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
            return address - segment.p_vaddr + segment.p_offset;
    }
    return 0;
}

struct object {
    char *path;
    uintptr_t bias;
    bool is_loaded;
};

// What the loader gives for a name: the default one of its versions, or the chosen one of its variants.
static uintptr_t exported_address(const struct object *object, const char *name) {
    void *handle = object->is_loaded ? dlopen(object->path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    uintptr_t address = handle ? (uintptr_t)dlsym(handle, name) : 0;
    if (handle)
        dlclose(handle);
    return address;
}

static struct error *search_object(const struct object *object, const char *name,
                                   struct found_symbol *symbol) {
    CLEANUP(elf_unmap) struct cursor image = elf_map(object->path), debug_file = {};
    struct matches matches = {};
    struct symbol_table table;
    if (*name && !elf_symbol_table(image, SHT_SYMTAB, &table))
        debug_file = elf_map_debug_file(image, object->path);
    if (*name &&
        (elf_symbol_table(image, SHT_SYMTAB, &table) || elf_symbol_table(debug_file, SHT_SYMTAB, &table) ||
         elf_symbol_table(image, SHT_DYNSYM, &table)))
        match_table(table, name, &matches);
    AUTO_TEXT struct text names = matches.names;
    if (!image.position || (*name && matches.count == 0))
        return nullptr;
    uintptr_t exported = *name ? exported_address(object, name) : 0;
    if (matches.count > 1 && !exported)
        return error_create("%s has %zu symbols called %s; give one of%s", basename(object->path),
                            matches.count, name, text_string(&names));
    unsigned type = ELF64_ST_TYPE(matches.first.st_info);
    uint64_t value = exported ? exported - object->bias : matches.first.st_value;
    *symbol = (struct found_symbol){object->is_loaded ? object->bias + value : 0, matches.first.st_size,
                                    *name ? file_offset(image, value) : 0, *name && type != STT_OBJECT,
                                    type == STT_GNU_IFUNC && !exported};
    text_add(&symbol->path, object->path);
    return symbol->path.failed ? &error_no_memory : nullptr;
}

struct objects {
    const char *library;
    VEC(struct object) all;
};

static void objects_deinit(struct objects *objects) {
    for (size_t i = 0; i < objects->all.count; i++)
        free(objects->all.items[i].path);
    vec_deinit(&objects->all);
}

static void add(struct objects *objects, const char *path, uintptr_t bias, bool is_loaded) {
    char *whole = realpath(path, nullptr);
    if (whole && !vec_push(&objects->all, (struct object){whole, bias, is_loaded}))
        free(whole);
}

// "libc" is libc.so.6, and not libcrypto.so.
static int add_loaded(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    struct objects *objects = context;
    const char *name = basename(object->dlpi_name), *library = objects->library;
    bool is_ours = object_contains(object, (uintptr_t)add_loaded) && object->dlpi_name[0];
    if (!is_ours &&
        (!library || (strncmp(name, library, strlen(library)) == 0 && strchr(".-", name[strlen(library)]))))
        add(objects, object->dlpi_name[0] ? object->dlpi_name : "/proc/self/exe", object->dlpi_addr, true);
    return 0;
}

struct error *symbol_search(const char *library, const char *name, struct found_symbol *symbol) {
    CLEANUP(objects_deinit) struct objects objects = {library};
    if (!library || !strchr(library, '/'))
        dl_iterate_phdr(add_loaded, &objects);
    if (library)
        add(&objects, library, 0, false);
    for (size_t i = 0; i < objects.all.count && !symbol->path.bytes.count; i++)
        TRY(search_object(&objects.all.items[i], name, symbol));
    return nullptr;
}
