// A hash index over items that live elsewhere: it maps a hash to the ids of the items that may match.
// Ids are not zero. All zero is an empty index.
#pragma once

#include "base/util.h"

struct index_slot {
    uint32_t hash, id;
};

struct index {
    struct index_slot *slots;
    uint32_t capacity, count;
};

struct index_probe {
    const struct index *index;
    uint32_t hash, position;
};

static inline struct index_probe index_probe(const struct index *index, uint64_t hash) {
    return (struct index_probe){index, (uint32_t)hash, (uint32_t)hash};
}

// The next candidate, or 0.
static inline uint32_t index_next(struct index_probe *probe) {
    const struct index *index = probe->index;
    while (index->capacity) {
        struct index_slot slot = index->slots[probe->position++ & (index->capacity - 1)];
        if (slot.id == 0 || slot.hash == probe->hash)
            return slot.id;
    }
    return 0;
}

// Gives the candidate that index_next() has just returned another id.
static inline void index_replace(const struct index_probe *probe, uint32_t id) {
    probe->index->slots[(probe->position - 1) & (probe->index->capacity - 1)].id = id;
}

// Empties it, and keeps its memory.
void index_clear(struct index *index);

[[nodiscard]] bool index_insert(struct index *index, uint64_t hash, uint32_t id);

// The most that an index with this many entries takes, even while it grows.
static inline size_t index_bytes(const struct index *index) {
    return (size_t)index->count * sizeof(struct index_slot) * 4;
}

void index_deinit(struct index *index);
