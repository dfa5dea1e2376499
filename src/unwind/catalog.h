// What walks have learned, shared by all threads: a lock-free hash table that only grows.
//
// A walk puts a stack into words of 32 bits, the ids of locations. Everything that the collector needs to
// name them is copied in here by the first walk that meets it, while it is known to be alive.
//
// There are two halves. When the one in use fills up, the collector turns to the other and, once no sample
// refers to the first any more, clears it. So code may come and go for ever in bounded memory.
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/rule.h"
#include "profile/profile.h"

enum {
    CATALOG_GRANULE = 32,
    CATALOG_BUCKET_BITS = 17,
    CATALOG_SLOT_BITS = 13,
    CATALOG_SLOT_SIZE = 64,
    CATALOG_LARGEST_HALF = CATALOG_GRANULE << 23, // ids have 24 bits
};

// The top byte of a key.
enum entry_tag {
    TAG_RETURN_SITE = 1,  // a return address
    TAG_INTERRUPTED_SITE, // any pc
    TAG_ANCHOR_SITE,      // the pc of an anchor
    TAG_BYTECODE,         // a location: the address of a bytecode, or of a native Method
    TAG_SCOPE,            // a location: a compile id and a scope
    TAG_FUNCTION,         // a location: a library and an address in it
    TAG_STUB,             // a location: the address of a name
    TAG_LEAF,             // a location: the Symbol of a class's name, or a hash of a kernel function's
    TAG_NAMES,            // a Method, or the address of a name
};

struct entry {
    uint64_t key;
    uint32_t next;     // in a slot: a count of its writes, odd during one
    uint32_t identity; // tells apart the things that have had this key
};

struct names {
    struct entry entry;
    uint32_t function; // the collector's: its id in the profile, once it has one
    uint16_t owner_length, name_length, signature_length;
    char text[]; // the three, one after the other
};

enum {
    NO_BCI = UINT16_MAX
};

struct location {
    struct entry entry;
    uint32_t frame;      // the collector's: its id in the profile, once it has one
    uint32_t names : 24; // 0 for a native function, which its key describes
    uint32_t kind : 8;   // enum frame_kind
    uint32_t outer : 24; // the location that this one is inlined into
    uint32_t depth : 8;  // how many frames it stands for, with those
    uint16_t bci;
    uint16_t line; // plus one, or 0
};

struct catalog_half {
    _Atomic uint32_t *buckets;
    uint32_t end;
    alignas(64) _Atomic uint32_t used; // ids count granules from the start of both halves
};

struct catalog {
    char *memory;
    size_t half_size;
    struct catalog_half halves[2];
    struct catalog_half *_Atomic current;
};

[[nodiscard]] struct error *catalog_init(struct catalog *catalog, size_t half_size);
void catalog_deinit(struct catalog *catalog);

// Whether it is time to turn to the other half.
bool catalog_is_filling(const struct catalog *catalog);
// Later walks use the other half. Returns the one to clear when the earlier ones have been collected.
struct catalog_half *catalog_turn(struct catalog *catalog);
void catalog_clear(struct catalog *catalog, struct catalog_half *half);

// Visits what has been published in the half in use.
void catalog_each(const struct catalog *catalog, void (*visit)(struct entry *entry));

// The rest is safe in a signal handler.

// One walk's hold on the catalog.
struct catalog_view {
    char *memory;
    struct catalog_half *half;
    _Atomic uint32_t *buckets;
};

static inline struct catalog_view catalog_view(const struct catalog *catalog) {
    struct catalog_half *half = atomic_load(&catalog->current);
    return (struct catalog_view){catalog->memory, half, half->buckets};
}

static inline uint64_t catalog_key(enum entry_tag tag, uint64_t value) {
    return (uint64_t)tag << 56 | (value & (UINT64_MAX >> 8));
}

static inline void *catalog_entry(const struct catalog_view *view, uint32_t id) {
    return view->memory + (size_t)id * CATALOG_GRANULE;
}

static inline _Atomic uint32_t *catalog_bucket(const struct catalog_view *view, uint64_t key) {
    return &view->buckets[key * HASH_MULTIPLIER >> (64 - CATALOG_BUCKET_BITS)];
}

// Entries that are many and seldom wanted twice are not worth keeping: each has one slot, which it shares.
static inline void *catalog_slot(const struct catalog_view *view, uint64_t key) {
    return (char *)(view->buckets + (1 << CATALOG_BUCKET_BITS)) +
           (key * HASH_MULTIPLIER >> (64 - CATALOG_SLOT_BITS)) * CATALOG_SLOT_SIZE;
}

// Copies out the slot's entry. Returns false if it has another key, or is being replaced.
bool catalog_read_slot(const struct catalog_view *view, uint64_t key, struct entry *entry);
// Does nothing if another thread is writing the slot.
void catalog_write_slot(const struct catalog_view *view, const struct entry *entry);

// The newest entry with this key, or 0.
static inline uint32_t catalog_newest(const struct catalog_view *view, uint64_t key) {
    uint32_t id = atomic_load_explicit(catalog_bucket(view, key), memory_order_acquire);
    while (id && UNLIKELY(((const struct entry *)catalog_entry(view, id))->key != key))
        id = ((const struct entry *)catalog_entry(view, id))->next;
    return id;
}

// The same, if it has this identity.
static inline uint32_t catalog_find(const struct catalog_view *view, uint64_t key, uint32_t identity) {
    uint32_t id = catalog_newest(view, key);
    return id && ((const struct entry *)catalog_entry(view, id))->identity == identity ? id : 0;
}

// Zeroed room for an entry, or 0 if the half is full. Fill it in, then publish it.
uint32_t catalog_allocate(const struct catalog_view *view, size_t size);
void catalog_publish(const struct catalog_view *view, uint32_t id, uint64_t key, uint32_t identity);
