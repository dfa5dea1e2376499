// Every native library that the process has loaded. An entry outlives its library, so that samples can
// still be named after it is unloaded, or after its file is deleted or replaced.
#pragma once

#include <stdatomic.h>

#include "native/symbols.h"
#include "os/loader.h"

enum {
    MAX_LIBRARIES = 1 << 16
};

struct library {
    // A signal handler may use these while `loaded`.
    uintptr_t code_begin, code_end;
    uintptr_t bias;             // added to the file's addresses
    struct cursor unwind_index; // .eh_frame_hdr
    uintptr_t start;            // where the kernel started the process, if that is in it
    atomic_bool loaded;
    atomic_bool sampled; // set it, or the symbols are dropped when the library is unloaded

    char *path;
    const char *name;
    uint64_t identity;        // of the file
    struct cursor file;       // mapped, but not touched until names are wanted
    struct symbol_table copy; // of its symbols, once there is no file to read them from
};

// Tells apart the places at which one entry has been loaded.
static inline uint32_t library_place(const struct library *library) {
    return (uint32_t)(library->bias >> 12);
}

struct libraries {
    struct library *entries;
    atomic_uint count;
};

extern struct libraries libraries;

// Give this to loader_watch().
extern const struct loader_observer libraries_observer;

// The loaded library that has code at pc, or null. Safe in a signal handler.
struct library *libraries_find(uintptr_t pc);

// The addresses are the file's, without the bias.
void library_name_addresses(struct library *library, const struct symbol_batch *batch);
