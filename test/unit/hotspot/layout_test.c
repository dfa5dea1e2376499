#include <dlfcn.h>
#include <glob.h>

#include "hotspot/method.h"
#include "unit.h"

// The tables of the JDK in JAVA_HOME. No VM is started.
static struct vm_tables real_tables(void) {
    char pattern[1024];
    glob_t found;
    snprintf(pattern, sizeof(pattern), "%s/{lib,jre/lib/*}/server/libjvm.so", getenv("JAVA_HOME"));
    assert_int_equal(glob(pattern, GLOB_BRACE, nullptr, &found), 0);
    struct vm_tables tables;
    assert_ok(vm_tables_init(&tables, dlopen(found.gl_pathv[0], RTLD_LAZY)));
    globfree(&found);
    return tables;
}

TEST(a_missing_field_is_refused_by_name) {
    struct vm_tables tables = real_tables();
    struct hotspot vm;
    assert_ok(hotspot_init(&vm, &tables));
    assert_true(vm.version >= 8 && vm.method.const_size > 0);

    size_t size = 0;
    while (*(const char *const *)(tables.fields.entries + size + tables.fields.type_name))
        size += tables.fields.stride;
    AUTO_FREE char *copy =
        memcpy(malloc(size + tables.fields.stride), tables.fields.entries, size + tables.fields.stride);
    for (char *entry = copy; entry < copy + size; entry += tables.fields.stride) {
        const char **name = (const char **)(entry + tables.fields.field_name);
        *name = strcmp(*name, "_constMethod") == 0 ? "_renamed" : *name;
    }
    tables.fields.entries = copy;
    assert_error(hotspot_init(&vm, &tables), "does not export Method::_constMethod");
}

TEST(another_kind_of_jvm_is_refused) {
    struct vm_tables tables;
    assert_error(vm_tables_init(&tables, dlopen("libm.so.6", RTLD_LAZY)),
                 "does not export gHotSpotVMStructs");
}

TEST(class_names_lose_what_differs_between_runs) {
    static const char *const cases[][2] = {
        {"a/B$$Lambda$12+0x00007f0001002a08", "a/B$$Lambda"},
        {"a/B$$Lambda+0x800000010", "a/B$$Lambda"},
        {"a/B$$Lambda$7", "a/B$$Lambda"},
        {"java/lang/invoke/LambdaForm$MH+0x000001", "java/lang/invoke/LambdaForm$MH"},
        {"a/B$1", "a/B$1"},
        {"cafe", "cafe"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_int_equal(vm_stable_class_name_length(cases[i][0], strlen(cases[i][0])), strlen(cases[i][1]));
}

RUN_TESTS(CASE(a_missing_field_is_refused_by_name), CASE(another_kind_of_jvm_is_refused),
          CASE(class_names_lose_what_differs_between_runs))
