#include "base/index.h"

#include "base/vec.h"

static void place(struct index *index, struct index_slot slot) {
    uint32_t mask = index->capacity - 1, position = slot.hash & mask;
    while (index->slots[position].id)
        position = (position + 1) & mask;
    index->slots[position] = slot;
    index->count++;
}

static bool grow(struct index *index) {
    if (index->capacity > UINT32_MAX / 2)
        return false;
    struct index grown = {.capacity = MAX(index->capacity * 2, 64)};
    grown.slots = calloc(grown.capacity, sizeof(*grown.slots));
    if (!grown.slots) {
        growth_failures++;
        return false;
    }
    for (uint32_t i = 0; i < index->capacity; i++) {
        if (index->slots[i].id)
            place(&grown, index->slots[i]);
    }
    index_deinit(index);
    *index = grown;
    return true;
}

bool index_insert(struct index *index, uint64_t hash, uint32_t id) {
    if (index->count >= index->capacity / 4 * 3 && !grow(index))
        return false;
    place(index, (struct index_slot){(uint32_t)hash, id});
    return true;
}

void index_clear(struct index *index) {
    for (uint32_t i = 0; i < index->capacity; i++)
        index->slots[i] = (struct index_slot){};
    index->count = 0;
}

void index_deinit(struct index *index) {
    release_block(index->slots, index->capacity * sizeof(*index->slots));
    *index = (struct index){};
}
