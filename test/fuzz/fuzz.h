// What every fuzz target includes. A target is libFuzzer's function, and aborts on what must not happen.
//
// Guarded loads are hidden from the sanitizers, so the targets are built with MEMORY_HOOK. Unless a target
// has a hook of its own, each read is a plain one, and one that is out of bounds is a finding.
#pragma once

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/cursor.h"
#include "base/error.h"
#include "base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
#define FUZZ int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)

#define REQUIRE(condition)                                                                                   \
    ((condition) ? (void)0                                                                                   \
                 : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), abort()))

#ifndef HAS_OWN_HOOK
uint64_t memory_hook(uintptr_t address, unsigned size) {
    uint64_t value = 0;
    memcpy(&value, (const void *)address, size);
    return value;
}
#endif

// Every refusal says something. Returns whether there was one.
static inline bool refuses(struct error *error) {
    REQUIRE(!error || strlen(error->message) > 0);
    return error_dismiss(error);
}

// The path of a file with these bytes, until the next call.
static inline const char *as_file(const uint8_t *data, size_t size) {
    static int fd;
    static char path[32];
    if (!fd)
        snprintf(path, sizeof(path), "/proc/self/fd/%d", fd = memfd_create("input", 0));
    REQUIRE(pwrite(fd, data, size, 0) == (ssize_t)size && ftruncate(fd, (off_t)size) == 0);
    return path;
}
