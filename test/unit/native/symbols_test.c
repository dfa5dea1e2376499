#include "libc.h"
#include "native/demangle.h"
#include "native/kallsyms.h"
#include "scratch.h"

static void append_name(void *out, uint32_t tag, const char *name) {
    text_format(out, "%u=%s ", tag, name);
}

// Builds a library whose exported function gives the address of a static one, and names that.
static void assert_hidden_name(const char *link_flags, const char *after_build, const char *after_load,
                               const char *expected) {
    find_libc();
    static int serial;
    AUTO_TEXT struct text command = {}, names = {};
    text_format(&command,
                "rm -rf l.so l.debug .debug && echo 'static int hidden(void) { return %d; } void *find(void) "
                "{ return hidden; }' | "
                "cc -x c - -g -shared -fPIC %s -o l.so && %s",
                serial++, link_flags, after_build);
    assert_runs(text_string(&command));
    void *handle = dlopen("./l.so", RTLD_NOW), *(*find)(void) = dlsym(handle, "find");
    loader_sync();
    assert_runs(after_load);
    struct library *library = libraries_find((uintptr_t)find);
    struct symbol_query queries[] = {{(uintptr_t)find() - library->bias, 0},
                                     {(uintptr_t)find - library->bias, 1}};
    atomic_store(&library->sampled, true);
    dlclose(handle);
    loader_sync();
    assert_null(libraries_find((uintptr_t)find));
    library_name_addresses(library, &(struct symbol_batch){queries, 2, append_name, &names});
    assert_string_equal(text_string(&names), expected);
}

#define SPLIT                                                                                                \
    "objcopy --only-keep-debug l.so l.debug && strip l.so && objcopy --add-gnu-debuglink=l.debug l.so"

TEST(names_outlast_the_library_and_its_file) {
    assert_hidden_name("", "true", "rm l.so", "0=hidden 1=find ");
}

TEST(a_stripped_function_does_not_get_its_neighbours_name) {
    assert_hidden_name("", "strip l.so", "true", "1=find ");
}

TEST(separate_debug_files_are_found_and_checked) {
    assert_hidden_name("-Wl,--build-id", SPLIT, "true", "0=hidden 1=find ");
    assert_hidden_name("-Wl,--build-id=none", SPLIT " && mkdir .debug && mv l.debug .debug", "true",
                       "0=hidden 1=find ");
    assert_hidden_name("-Wl,--build-id=none", SPLIT " && echo >> l.debug", "true", "1=find ");
}

TEST(the_best_known_alias_wins) {
    struct library *libc = find_libc();
    AUTO_TEXT struct text names = {};
    struct symbol_query query = {(uintptr_t)dlsym(RTLD_NEXT, "getppid") + 1 - libc->bias};
    library_name_addresses(libc, &(struct symbol_batch){&query, 1, append_name, &names});
    assert_string_equal(text_string(&names), "0=getppid ");
}

TEST(damaged_files_are_survived) {
    assert_runs("echo 'int f(void) { return 1; }' | cc -x c - -shared -fPIC -o d.so");
    find_libc();
    struct cursor file = elf_map("d.so");
    size_t size = cursor_left(&file), named = 0;
    uint8_t *copy = malloc(size);
    for (int round = 0; round < 2000; round++) {
        memcpy(copy, (void *)file.position, size);
        for (int i = 0; i < round / 20; i++)
            copy[random_below(2) ? random_below(64) : size - 1 - random_below(3000)] =
                (uint8_t)random_below(256);
        struct cursor image = cursor_over((uintptr_t)copy, size),
                      debug_file = elf_map_debug_file(image, "d.so");
        struct symbol_table table;
        AUTO_TEXT struct text names = {};
        struct symbol_query queries[64];
        for (size_t i = 0; i < ARRAY_SIZE(queries); i++)
            queries[i] = (struct symbol_query){0x1000 + 8 * i};
        if (elf_symbol_table(image, SHT_SYMTAB, &table))
            symbols_from_table(&(struct symbol_batch){queries, ARRAY_SIZE(queries), append_name, &names},
                               table);
        named += strstr(text_string(&names), "=f ") != nullptr;
        elf_unmap(&debug_file);
    }
    assert_in_range(named, 20, 1999);
    free(copy);
}

static void assert_kernel_names(const char *lines, uintptr_t last, const char *expected) {
    FILE *file = opened(fopen("kallsyms", "w"));
    for (char *rest; *lines; lines = strchr(rest, '\n') + 1) {
        unsigned long address = strtoul(lines, &rest, 16);
        fprintf(file, "%016lx%.*s\n", address, (int)strcspn(rest, "\n"), rest);
    }
    fclose(file);
    struct kernel_symbols kept = {};
    // Read once, then read and kept, then from what was kept.
    for (int round = 0; round < 3; round++) {
        AUTO_TEXT struct text names = {};
        struct symbol_query queries[] = {{0x1010, 0}, {0x1020, 1}, {0x2fff, 2}, {last, 3}};
        symbols_from_kallsyms(&(struct symbol_batch){queries, ARRAY_SIZE(queries), append_name, &names},
                              round < 2 ? "kallsyms" : "missing", round ? &kept : nullptr);
        assert_string_equal(text_string(&names), expected);
    }
    text_deinit(&kept.packed);
}

TEST(kernel_names) {
    static const char lines[] =
        "1000 T _stext\n1010 t __first\n1010 T first\n2000 T second\n3000 T _etext\n4000 D data\n"
        "9100 t late\t[m]\n9000 t early\t[m]\n";
    assert_kernel_names(lines, 0x9050, "0=first 1=first 2=second 3=early ");
    assert_kernel_names(lines, 0x5000, "0=first 1=first 2=second ");
    assert_kernel_names("0000 T _stext\n0000 T hidden\n", 0x5000, "");
}

static void expect_name(void *context, uint32_t tag, const char *name) {
    char expected[160];
    snprintf(expected, sizeof(expected), "f%0*u", (int)(tag % 100), tag);
    assert_string_equal(name, expected);
    ++*(size_t *)context;
}

TEST(kernel_names_of_any_length_at_any_address) {
    static struct symbol_query queries[5000];
    FILE *file = opened(fopen("kallsyms", "w"));
    uintptr_t address = 0;
    for (uint32_t i = 0; i < ARRAY_SIZE(queries); i++) {
        address += 2 + random_below(UINT64_MAX / ARRAY_SIZE(queries) - 2);
        fprintf(file, "%016lx t f%0*u%s\n", address, (int)(i % 100), i, i % 3 ? "" : "\t[module]");
        queries[i] = (struct symbol_query){address + i % 2, i};
    }
    fclose(file);
    size_t named = 0;
    symbols_from_kallsyms(&(struct symbol_batch){queries, ARRAY_SIZE(queries), expect_name, &named},
                          "kallsyms", nullptr);
    assert_int_equal(named, ARRAY_SIZE(queries));
}

TEST(demangling) {
    static const char *const cases[][2] = {
        {"_ZN2os13javaTimeNanosEv", "os::javaTimeNanos"},
        {"_ZN6Thread8call_runEv.part.0", "Thread::call_run"},
        {"_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE", "core::ptr::drop_in_place<u8>"},
        {"_RNvCs1234_7mycrate3foo", "mycrate::foo"},
        {"write", ""},
        {"_Z", ""},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        AUTO_TEXT struct text name = {};
        assert_int_equal(demangle(cases[i][0], &name), cases[i][1][0] != '\0');
        assert_string_equal(text_string(&name), cases[i][1]);
    }
}

RUN_TESTS(CASE(names_outlast_the_library_and_its_file),
          CASE(a_stripped_function_does_not_get_its_neighbours_name),
          CASE(separate_debug_files_are_found_and_checked), CASE(the_best_known_alias_wins),
          CASE(damaged_files_are_survived), CASE(kernel_names),
          CASE(kernel_names_of_any_length_at_any_address), CASE(demangling))
