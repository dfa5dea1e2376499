#include "unwind/catalog.h"

#include <sys/mman.h>

#include "os/process.h"

// A half starts with its buckets and slots, so the low ids never name an entry and are free to be markers.
enum {
    TABLE_BYTES = (sizeof(uint32_t) << CATALOG_BUCKET_BITS) + (CATALOG_SLOT_SIZE << CATALOG_SLOT_BITS)
};

static void reset(struct catalog *catalog, struct catalog_half *half) {
    size_t offset = (size_t)(half - catalog->halves) * catalog->half_size;
    half->buckets = (_Atomic uint32_t *)(catalog->memory + offset);
    half->end = (uint32_t)((offset + catalog->half_size) / CATALOG_GRANULE);
    atomic_store(&half->used, (uint32_t)((offset + TABLE_BYTES) / CATALOG_GRANULE));
}

struct error *catalog_init(struct catalog *catalog, size_t half_size) {
    catalog->half_size = MIN(half_size, CATALOG_LARGEST_HALF);
    catalog->memory = process_reserve(2 * catalog->half_size);
    if (!catalog->memory)
        return &error_no_memory;
    reset(catalog, &catalog->halves[0]);
    reset(catalog, &catalog->halves[1]);
    atomic_store(&catalog->current, &catalog->halves[0]);
    return nullptr;
}

void catalog_deinit(struct catalog *catalog) {
    if (catalog->memory)
        munmap(catalog->memory, 2 * catalog->half_size);
}

// Most of a half is slack, which costs nothing untouched, for the walks made before the collector looks.
bool catalog_is_filling(const struct catalog *catalog) {
    const struct catalog_half *half = atomic_load(&catalog->current);
    return (size_t)(half->end - atomic_load(&half->used)) * CATALOG_GRANULE < catalog->half_size / 4 * 3;
}

struct catalog_half *catalog_turn(struct catalog *catalog) {
    struct catalog_half *old = atomic_load(&catalog->current);
    atomic_store(&catalog->current, &catalog->halves[old == catalog->halves ? 1 : 0]);
    return old;
}

void catalog_clear(struct catalog *catalog, struct catalog_half *half) {
    // Locked memory cannot be given back.
    if (madvise((void *)half->buckets, catalog->half_size, MADV_DONTNEED) != 0)
        __builtin_memset((void *)half->buckets, 0, catalog->half_size);
    reset(catalog, half);
}

void catalog_each(const struct catalog *catalog, void (*visit)(struct entry *entry)) {
    struct catalog_view view = catalog_view(catalog);
    for (size_t i = 0; i < 1 << CATALOG_BUCKET_BITS; i++) {
        for (uint32_t id = atomic_load(&view.buckets[i]); id;
             id = ((struct entry *)catalog_entry(&view, id))->next)
            visit(catalog_entry(&view, id));
    }
}
