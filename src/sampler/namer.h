// Turns the locations and kernel addresses of samples into the profile's frames.
//
// Native functions enter the profile by address, and get their names in one batch when the profile is about
// to be read. A run that samples nothing in a library never reads its symbols.
#pragma once

#include "unwind/locations.h"

struct addressed_frame {
    uint64_t key; // a native function's key in the catalog, or a kernel address
    uint32_t frame;
};

struct namer {
    struct profile *profile;
    struct catalog_view catalog;
    bool bci_as_line;
    uint32_t markers[MARKER_COUNT];
    VEC(struct addressed_frame) addressed;
    struct index addressed_index;
    VEC(uint32_t) labels; // the profile's, by the numbers of labels.h; or 0
    size_t named;         // of `addressed`
};

void namer_deinit(struct namer *namer);

// These give 0 when the profile is full.
uint32_t namer_new_frame(struct namer *namer, uint32_t id);
uint32_t namer_kernel_frame(struct namer *namer, uint64_t address);
uint32_t namer_label(struct namer *namer, uint32_t id);

// id is a location's or a marker.
static inline uint32_t namer_frame(struct namer *namer, uint32_t id) {
    uint32_t frame = id < MARKER_COUNT ? namer->markers[id]
                                       : ((const struct location *)catalog_entry(&namer->catalog, id))->frame;
    return LIKELY(frame) ? frame : namer_new_frame(namer, id);
}

// Names the native functions that have entered since the last call, and lists the kernel's as unnamed.
[[nodiscard]] struct error *namer_resolve(struct namer *namer);

// Call this when the profile has been replaced by a new one.
void namer_forget(struct namer *namer, const struct catalog *catalog);
