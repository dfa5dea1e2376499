// The labels that the application puts on its threads' work. They belong to the process, and not to a
// recording.
//
// A label is a key and a value inside an outer label, and has a number. Each thread that has one has a slot:
// a word with the thread's key and that number, which only the thread writes, from C or from Java.
#pragma once

#include <stdatomic.h>

#include "profile/profile.h"

enum {
    LABEL_BITS = 24,          // the low ones of a slot
    LABEL_MOST_BYTES = 256,   // of a key or a value; more is cut
    LABEL_MOST_VALUES = 4096, // of one key; the rest are LABEL_OTHER
    LABEL_MOST = 1 << 16,     // with values of their own; as many again may have LABEL_OTHER

    // A slot is in one of the first few places for its key, in the first of three tables that has room there.
    // So memory is touched only as far as threads are many.
    LABEL_WINDOW = 8,
    LABEL_TABLES = 3,
    LABEL_FIRST_TABLE = 1 << 11,
    LABEL_GROWTH = 32,
    LABEL_SLOTS = LABEL_FIRST_TABLE * (1 + LABEL_GROWTH + LABEL_GROWTH * LABEL_GROWTH),
};

#define LABEL_OTHER "(other)"

// The label with this key and value, and with what else `outer` has. That is `outer` itself if there is no
// more room. *is_own tells whether the value has been kept.
[[nodiscard]] struct error *label_intern(uint32_t outer, struct name key, struct name value, uint32_t *id,
                                         bool *is_own);

// The same label in a profile, or 0 if that is full.
uint32_t label_in_profile(uint32_t id, struct profile *profile);

// All the slots, or null if memory is short.
_Atomic uint64_t *label_slots(void);
// These give null if there is no room. The first lasts until its thread ends, and the second until it is
// zeroed.
_Atomic uint64_t *label_own_slot(void);
_Atomic uint64_t *label_claim_slot(uint64_t key);

// The rest is safe in a signal handler.

// Of a platform thread by its tid, or of a virtual one by its Java id.
static inline uint64_t label_key(pid_t tid, uint64_t virtual_id) {
    return (virtual_id ? virtual_id << 1 | 1 : (uint64_t)tid << 1) << LABEL_BITS;
}

static inline uint32_t label_of_slot(uint64_t slot) {
    return slot & ((1 << LABEL_BITS) - 1);
}

// The number of the thread's label, or 0.
uint32_t label_of_thread(uint64_t key);

// For labels.c.
struct label_tables {
    _Atomic uint64_t *slots;
    atomic_uint used; // of the tables
};

extern struct label_tables label_tables;

_Atomic uint64_t *label_window(unsigned table, uint64_t key);
