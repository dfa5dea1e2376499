#include "sampler/ring.h"

#include <string.h>
#include <sys/mman.h>

#include "os/process.h"

struct error *ring_init(struct ring *ring, uint32_t size) {
    ring->memory = process_reserve(size);
    ring->size = size;
    atomic_init(&ring->ends, 0);
    return ring->memory ? nullptr : &error_no_memory;
}

void ring_deinit(struct ring *ring) {
    if (ring->memory)
        munmap(ring->memory, ring->size);
}

// Returns whether the ring was empty, and so has been rewound.
static bool release(struct ring *ring, uint32_t read) {
    uint64_t ends = atomic_load_explicit(&ring->ends, memory_order_relaxed), next;
    do {
        next = ends >> 32 == read ? 0 : (ends & ~(uint64_t)UINT32_MAX) | read;
    } while (!atomic_compare_exchange_weak_explicit(&ring->ends, &ends, next, memory_order_release,
                                                    memory_order_relaxed));
    return ends >> 32 == read;
}

size_t ring_drain(struct ring *ring, size_t enough, void (*take)(const void *record, void *context),
                  void *context) {
    enum {
        RELEASE_EVERY = 64 << 10
    };
    uint64_t ends = atomic_load_explicit(&ring->ends, memory_order_relaxed);
    uint32_t first = (uint32_t)ends, read = first, released = first;
    // Catching up with the writers is what lets the ring rewind, but they may never let the reader rest.
    while (read - first < enough) {
        char *at = ring->memory + (read & (ring->size - 1));
        uint32_t header = atomic_load_explicit((_Atomic uint32_t *)at, memory_order_acquire);
        if (header == 0)
            break;
        uint32_t size = header & ~(uint32_t)RING_PADDING;
        if (header == size)
            take(at + RING_HEADER, context);
        memset(at, 0, header == size ? size : RING_HEADER); // any word may be a header next time round
        read += size;
        if (read - released >= RELEASE_EVERY) {
            if (release(ring, read))
                return read - first;
            released = read;
        }
    }
    if (read != released)
        release(ring, read);
    return read - first;
}
