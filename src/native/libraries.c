#include "native/libraries.h"

#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "os/clock.h"
#include "os/process.h"

// Guards each library's `file` and `copy`. The loader's lock, which comes first, guards the rest.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct cursor copy_of(struct cursor bytes) {
    size_t size = cursor_left(&bytes);
    void *copy = malloc(size + 1);
    if (!copy)
        return (struct cursor){};
    cursor_read(&bytes, size, copy);
    ((char *)copy)[size] = '\0';
    return cursor_over((uintptr_t)copy, size);
}

static void keep_copy(struct library *library, struct symbol_table table) {
    library->copy = (struct symbol_table){copy_of(table.symbols), copy_of(table.names)};
}

// The fullest table that can be had. It may lie in `debug_file`, which the caller then unmaps.
static struct symbol_table best_table(const struct library *library, struct cursor *debug_file) {
    struct symbol_table table;
    *debug_file = (struct cursor){};
    if (!library->file.position)
        return library->copy;
    if (elf_symbol_table(library->file, SHT_SYMTAB, &table))
        return table;
    *debug_file = elf_map_debug_file(library->file, library->path);
    if (elf_symbol_table(*debug_file, SHT_SYMTAB, &table) ||
        elf_symbol_table(library->file, SHT_DYNSYM, &table))
        return table;
    return library->copy;
}

void library_name_addresses(struct library *library, const struct symbol_batch *batch) {
    pthread_mutex_lock(&lock);
    struct cursor debug_file;
    symbols_from_table(batch, best_table(library, &debug_file));
    elf_unmap(&debug_file);
    if (library->file.position)
        madvise((void *)library->file.position, cursor_left(&library->file), MADV_DONTNEED);
    pthread_mutex_unlock(&lock);
}

// The dynamic section does not say how many symbols there are, but the hash tables imply it.
static size_t dynamic_symbol_count(const struct dl_phdr_info *object) {
    const uint32_t *plain = (void *)object_dynamic_address(object, DT_HASH);
    const uint32_t *gnu = (void *)object_dynamic_address(object, DT_GNU_HASH);
    if (plain || !gnu)
        return plain ? plain[1] : 0;
    uint32_t bucket_count = gnu[0], first_hashed = gnu[1], last = 0;
    const uint32_t *buckets = gnu + 4 + (size_t)gnu[2] * 2, *chains = buckets + bucket_count;
    for (uint32_t i = 0; i < bucket_count; i++)
        last = MAX(last, buckets[i]);
    if (last < first_hashed)
        return first_hashed;
    while (!(chains[last - first_hashed] & 1))
        last++;
    return (size_t)last + 1;
}

// The start of an object holds its headers and its build id, and the loader does not change them.
static struct cursor loaded_start(const struct dl_phdr_info *object) {
    const ElfW(Phdr) *first = object_segment(object, PT_LOAD);
    return cursor_over(object->dlpi_addr + first->p_vaddr, first->p_offset ? 0 : MIN(first->p_filesz, 1024));
}

static void open_symbols(struct library *library, const struct dl_phdr_info *object, const char *path) {
    struct cursor start = loaded_start(object);
    library->file = elf_map(path);
    if (library->file.position &&
        elf_same_bytes(start, cursor_slice(library->file, 0, cursor_left(&start)))) {
        madvise((void *)library->file.position, cursor_left(&library->file), MADV_DONTNEED);
        return;
    }
    // The vDSO, or a file deleted or replaced before we came. Its exported names are all there is.
    elf_unmap(&library->file);
    keep_copy(library, (struct symbol_table){
                           cursor_over(object_dynamic_address(object, DT_SYMTAB),
                                       dynamic_symbol_count(object) * sizeof(ElfW(Sym))),
                           cursor_over(object_dynamic_address(object, DT_STRTAB),
                                       object_dynamic_value(object, DT_STRSZ)),
                       });
}

static uint64_t identify(const struct dl_phdr_info *object, const char *path) {
    struct cursor start = loaded_start(object);
    struct stat status = {};
    stat(path, &status);
    uint64_t hash = hash_add(hash_bytes(path, strlen(path)),
                             hash_bytes((const char *)start.position, cursor_left(&start)));
    return hash_add(hash_add(hash, clock_ns(status.st_mtim)), status.st_ino);
}

static struct library *create(const struct dl_phdr_info *object, const char *path) {
    unsigned count = atomic_load(&libraries.count);
    if (!libraries.entries)
        libraries.entries = process_reserve(MAX_LIBRARIES * sizeof(struct library));
    char *copy = libraries.entries && count < MAX_LIBRARIES
                     ? (object->dlpi_name[0] ? strdup(path) : realpath(path, nullptr))
                     : nullptr;
    if (!copy)
        return nullptr;
    struct library *library = &libraries.entries[count];
    library->path = copy;
    library->name = basename(copy);
    atomic_store(&libraries.count, count + 1);
    return library;
}

static void place(struct library *library, const struct dl_phdr_info *object) {
    library->bias = object->dlpi_addr;
    library->code_end = 0;
    library->start = object_contains(object, getauxval(AT_ENTRY)) ? getauxval(AT_ENTRY) : 0;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
         segment++) {
        uintptr_t begin = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME)
            library->unwind_index = cursor_over(begin, segment->p_memsz);
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
            library->code_begin = library->code_end ? library->code_begin : begin;
            library->code_end = begin + segment->p_memsz;
        }
    }
}

static size_t unloaded_count;

// A library that is loaded again and again keeps one entry, wherever it comes to lie.
static struct library *find_unloaded(uint64_t identity) {
    for (unsigned i = atomic_load(&libraries.count); unloaded_count && i-- > 0;) {
        if (libraries.entries[i].identity == identity && !atomic_load(&libraries.entries[i].loaded)) {
            unloaded_count--;
            return &libraries.entries[i];
        }
    }
    return nullptr;
}

static void *added(const struct dl_phdr_info *object) {
    if (!object_segment(object, PT_LOAD))
        return nullptr;
    const char *path = object->dlpi_name[0] ? object->dlpi_name : "/proc/self/exe";
    uint64_t identity = identify(object, path);
    struct library *library = find_unloaded(identity);
    if (!library)
        library = create(object, path);
    if (!library)
        return nullptr;
    library->identity = identity;
    place(library, object);
    pthread_mutex_lock(&lock);
    if (!library->copy.symbols.position)
        open_symbols(library, object, path);
    pthread_mutex_unlock(&lock);
    atomic_store(&library->loaded, true);
    return library;
}

// The file must not stay mapped: the application may expect its space back.
static void removed(void *token) {
    struct library *library = token;
    if (!library)
        return;
    atomic_store(&library->loaded, false);
    unloaded_count++;
    pthread_mutex_lock(&lock);
    if (library->file.position && atomic_load(&library->sampled)) {
        struct cursor debug_file;
        keep_copy(library, best_table(library, &debug_file));
        elf_unmap(&debug_file);
    }
    elf_unmap(&library->file);
    pthread_mutex_unlock(&lock);
}

const struct loader_observer libraries_observer = {added, removed};
