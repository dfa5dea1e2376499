#include "sampler/labels.h"

#include <pthread.h>
#include <string.h>

#include "base/hash.h"
#include "format/pprof.h"
#include "os/process.h"

enum {
    DEEPEST = MAX_LABELS - 1 // a lock's owner is one more
};

// A key with one of its values is listed too, as a label inside this one.
#define ANY_OUTER UINT32_MAX

static struct {
    pthread_mutex_t mutex; // guards the next four
    struct strings strings;
    VEC(struct label) all; // by number, less one
    struct index index;
    VEC(uint32_t) value_counts; // by a key's string

    pthread_once_t once;
    pthread_key_t slot_key;
} labels = {PTHREAD_MUTEX_INITIALIZER, .once = PTHREAD_ONCE_INIT};

static uint64_t hash_of(struct label label) {
    return hash_add(hash_pair(label.key, label.value), label.outer);
}

static uint32_t find(struct label label) {
    struct index_probe probe = index_probe(&labels.index, hash_of(label));
    uint32_t id;
    while ((id = index_next(&probe)) && memcmp(&labels.all.items[id - 1], &label, sizeof(label)) != 0)
        continue;
    return id;
}

// Returns 0 if there are as many as the limit.
static uint32_t intern(struct label label, size_t limit) {
    uint32_t id = find(label);
    if (id || labels.all.count >= limit || !vec_reserve(&labels.all, 1) ||
        !index_insert(&labels.index, hash_of(label), (uint32_t)labels.all.count + 1))
        return id;
    labels.all.items[labels.all.count++] = label;
    return (uint32_t)labels.all.count;
}

// Returns 0 if the text is new and may not be added.
static uint32_t string_of(struct name text, bool may_add) {
    uint32_t id = strings_find(&labels.strings, text.bytes, text.length);
    return id || !may_add || strings_intern(&labels.strings, text.bytes, text.length, &id) ? id : 0;
}

// The value's string, if it is one of the key's or can become one.
static uint32_t admit_value(uint32_t key, struct name text) {
    while (labels.value_counts.count <= key) {
        if (!vec_push(&labels.value_counts, 0))
            return 0;
    }
    bool has_room = labels.value_counts.items[key] < LABEL_MOST_VALUES && labels.all.count < LABEL_MOST;
    struct label pair = {key, string_of(text, has_room), ANY_OUTER};
    if (!pair.value || find(pair))
        return pair.value;
    labels.value_counts.items[key] += has_room;
    return has_room && intern(pair, LABEL_MOST) ? pair.value : 0;
}

// An inner label hides an outer one of the same key. Returns false if there is no room for the result.
static bool leave_out(uint32_t key, uint32_t *outer) {
    struct label chain[MAX_LABELS];
    size_t depth = 0;
    bool has_key = false;
    for (uint32_t id = *outer; id; id = labels.all.items[id - 1].outer) {
        has_key |= labels.all.items[id - 1].key == key;
        if (labels.all.items[id - 1].key != key)
            chain[depth++] = labels.all.items[id - 1];
    }
    if (!has_key)
        return depth < DEEPEST;
    for (*outer = 0; depth > 0; depth--) {
        chain[depth - 1].outer = *outer;
        if (!(*outer = intern(chain[depth - 1], 2 * (size_t)LABEL_MOST)))
            return false;
    }
    return true;
}

// At the start of a character.
static struct name cut(struct name text) {
    size_t length = MIN(text.length, LABEL_MOST_BYTES);
    while (length > 0 && length < text.length && ((uint8_t)text.bytes[length] & 0xc0) == 0x80)
        length--;
    return (struct name){text.bytes, length};
}

static struct error *check_key(struct name key) {
    static const char *const taken[] = {PPROF_THREAD, PPROF_TID, PPROF_PROCESS, PPROF_OFFSET};
    for (size_t i = 0; i < ARRAY_SIZE(taken); i++) {
        if (key.length == strlen(taken[i]) && memcmp(key.bytes, taken[i], key.length) == 0)
            return error_create("a label's key cannot be '%s', which the profile uses itself", taken[i]);
    }
    return key.length ? nullptr : error_create("a label's key cannot be empty");
}

struct error *label_intern(uint32_t outer, struct name key, struct name value, uint32_t *id, bool *is_own) {
    TRY(check_key(key));
    pthread_mutex_lock(&labels.mutex);
    struct label label = {string_of(cut(key), labels.all.count < LABEL_MOST), .outer = outer};
    bool has_place = label.key && outer <= labels.all.count && leave_out(label.key, &label.outer);
    label.value = has_place ? admit_value(label.key, value.length ? cut(value) : name_of("(empty)")) : 0;
    *id = label.value ? intern(label, LABEL_MOST) : 0;
    *is_own = *id;
    if (!*id && has_place && (label.value = string_of(name_of(LABEL_OTHER), true)))
        *id = intern(label, 2 * (size_t)LABEL_MOST);
    pthread_mutex_unlock(&labels.mutex);
    *id = *id ? *id : outer;
    return nullptr;
}

static struct name text_of(uint32_t string) {
    return (struct name){strings_text(&labels.strings, string), strings_length(&labels.strings, string)};
}

uint32_t label_in_profile(uint32_t id, struct profile *profile) {
    uint32_t chain[MAX_LABELS], result = 0;
    size_t depth = 0;
    pthread_mutex_lock(&labels.mutex);
    for (; id && id <= labels.all.count && depth < DEEPEST; id = labels.all.items[id - 1].outer)
        chain[depth++] = id;
    while (depth-- > 0) {
        const struct label *label = &labels.all.items[chain[depth] - 1];
        if (!(result = profile_label(profile, text_of(label->key), text_of(label->value), result)))
            break;
    }
    pthread_mutex_unlock(&labels.mutex);
    return result;
}

static void free_slot(void *slot) {
    atomic_store((_Atomic uint64_t *)slot, 0);
}

static void create_slots(void) {
    if (pthread_key_create(&labels.slot_key, free_slot) == 0)
        label_tables.slots = process_reserve(LABEL_SLOTS * sizeof(*label_tables.slots));
}

_Atomic uint64_t *label_slots(void) {
    pthread_once(&labels.once, create_slots);
    return label_tables.slots;
}

_Atomic uint64_t *label_claim_slot(uint64_t key) {
    for (unsigned table = 0; table < LABEL_TABLES && label_slots(); table++) {
        for (_Atomic uint64_t *window = label_window(table, key), *slot = window;
             slot < window + LABEL_WINDOW; slot++) {
            if (atomic_load(slot) || !atomic_compare_exchange_strong(slot, &(uint64_t){}, key))
                continue;
            unsigned used = atomic_load(&label_tables.used);
            while (used <= table && !atomic_compare_exchange_weak(&label_tables.used, &used, table + 1))
                continue;
            return slot;
        }
    }
    return nullptr;
}

_Atomic uint64_t *label_own_slot(void) {
    _Atomic uint64_t *slot = label_slots() ? pthread_getspecific(labels.slot_key) : nullptr;
    if (!slot && (slot = label_claim_slot(label_key(process_own_tid(), 0))))
        pthread_setspecific(labels.slot_key, (void *)slot);
    return slot;
}
