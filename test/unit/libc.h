// The C library, as a large and real subject for the readers of machine code and unwind tables.
#pragma once

#include <dlfcn.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include "native/libraries.h"
#include "unit.h"

static inline struct library *find_libc(void) {
    if (!libraries.entries)
        loader_watch(libraries_observer, nullptr, 0);
#ifdef __SANITIZE_ADDRESS__
    __lsan_register_root_region(libraries.entries, 256 * sizeof(struct library));
#endif
    struct library *libc = libraries_find((uintptr_t)dlsym(RTLD_NEXT, "gnu_get_libc_version"));
    assert_non_null(libc);
    return libc;
}
