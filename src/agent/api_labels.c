// The C API's labels. One that has been set before is found again with no lock.
#include <string.h>

#include "agent/api.h"
#include "base/hash.h"
#include "sampler/labels.h"

enum {
    KNOWN_PLACES = 1 << 14,
    KNOWN_WINDOW = 8, // a label is in one of so many places, or is not kept
};

// Never changed or freed, once it has a place.
struct known {
    uint32_t outer, label;
    uint16_t key_length, value_length;
    char text[]; // the two, one after the other
};

static struct known *_Atomic places[KNOWN_PLACES];

static bool is_same(const struct known *known, uint32_t outer, struct name key, struct name value) {
    return known->outer == outer && known->key_length == key.length && known->value_length == value.length &&
           memcmp(known->text, key.bytes, key.length) == 0 &&
           memcmp(known->text + key.length, value.bytes, value.length) == 0;
}

static void keep(struct known *_Atomic *place, uint32_t outer, struct name key, struct name value,
                 uint32_t label) {
    struct known *known = MAX(key.length, value.length) <= LABEL_MOST_BYTES
                              ? malloc(sizeof(*known) + key.length + value.length)
                              : nullptr;
    if (!known)
        return;
    *known = (struct known){outer, label, (uint16_t)key.length, (uint16_t)value.length};
    memcpy(mempcpy(known->text, key.bytes, key.length), value.bytes, value.length);
    if (!atomic_compare_exchange_strong(place, &(struct known *){nullptr}, known))
        free(known);
}

static struct error *find_label(uint32_t outer, struct name key, struct name value, uint32_t *label) {
    uint64_t hash =
        hash_add(hash_bytes(key.bytes, key.length) + outer, hash_bytes(value.bytes, value.length));
    struct known *_Atomic *free_place = nullptr;
    for (size_t i = 0; i < KNOWN_WINDOW && !free_place; i++) {
        struct known *_Atomic *place = &places[(hash + i) % KNOWN_PLACES];
        const struct known *known = atomic_load_explicit(place, memory_order_acquire);
        if (known && is_same(known, outer, key, value)) {
            *label = known->label;
            return nullptr;
        }
        free_place = known ? nullptr : place;
    }
    bool is_own;
    TRY(label_intern(outer, key, value, label, &is_own));
    if (is_own && free_place)
        keep(free_place, outer, key, value, *label);
    return nullptr;
}

static void put_label(_Atomic uint64_t *slot, uint32_t label) {
    uint64_t word = atomic_load_explicit(slot, memory_order_relaxed);
    atomic_store_explicit(slot, word - label_of_slot(word) + label, memory_order_relaxed);
}

hwagent_error *hwagent_label_set(const char *key, const char *value, hwagent_label *outer) {
    _Atomic uint64_t *slot = label_own_slot();
    uint32_t label;
    *outer = slot ? label_of_slot(atomic_load_explicit(slot, memory_order_relaxed)) : 0;
    if (!slot)
        return api_error(&error_no_memory);
    struct error *error = find_label(*outer, name_of(key), name_of(value), &label);
    if (!error)
        put_label(slot, label);
    return api_error(error);
}

void hwagent_label_close(hwagent_label outer) {
    _Atomic uint64_t *slot = label_own_slot();
    if (slot)
        put_label(slot, label_of_slot(outer));
}
