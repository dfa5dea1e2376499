// The ring that takes records from any number of signal handlers to one reader, with no lock.
//
// A writer reserves room, fills it and commits. The reader takes committed records in the order of their
// reservation. Whenever it empties the ring it moves both ends back to the start, so that memory is touched
// only as far as a backlog has ever reached, however large the ring is.
#pragma once

#include <stdatomic.h>

#include "base/error.h"

struct ring {
    char *memory;
    uint32_t size;                     // a power of two
    alignas(64) _Atomic uint64_t ends; // bytes written in the high half, bytes read in the low
};

[[nodiscard]] struct error *ring_init(struct ring *ring, uint32_t size);
void ring_deinit(struct ring *ring);

// Room for a record, aligned to 8, or null if the ring is full. These two are safe in a signal handler.
void *ring_reserve(struct ring *ring, size_t size);
void ring_commit(void *record, size_t size);

// Gives committed records to `take`, up to the first that is not or until they have taken `enough` bytes, and
// returns how many that was. One reader at a time.
size_t ring_drain(struct ring *ring, size_t enough, void (*take)(const void *record, void *context),
                  void *context);

// Each record follows a word that is 0 until it is committed, and then its size with that word.
enum {
    RING_HEADER = 8,
    RING_PADDING = 1, // added to the size of a gap at the end of the memory
};
