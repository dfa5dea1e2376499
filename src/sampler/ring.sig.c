#include "sampler/ring.h"

static uint32_t stored_size(size_t size) {
    return (uint32_t)align_up(size + RING_HEADER, RING_HEADER);
}

void *ring_reserve(struct ring *ring, size_t record_size) {
    if (record_size >= ring->size / 2)
        return nullptr;
    uint32_t size = stored_size(record_size), offset, gap;
    uint64_t ends = atomic_load_explicit(&ring->ends, memory_order_relaxed);
    do {
        uint32_t written = (uint32_t)(ends >> 32), read = (uint32_t)ends;
        offset = written & (ring->size - 1);
        gap = offset + size > ring->size ? ring->size - offset : 0;
        if (written - read + gap + size > ring->size)
            return nullptr;
    } while (!atomic_compare_exchange_weak_explicit(&ring->ends, &ends, ends + ((uint64_t)(gap + size) << 32),
                                                    memory_order_acquire, memory_order_relaxed));
    if (gap)
        atomic_store_explicit((_Atomic uint32_t *)(ring->memory + offset), gap + RING_PADDING,
                              memory_order_release);
    return ring->memory + (gap ? 0 : offset) + RING_HEADER;
}

void ring_commit(void *record, size_t size) {
    atomic_store_explicit((_Atomic uint32_t *)((char *)record - RING_HEADER), stored_size(size),
                          memory_order_release);
}
