#include "profile/profile.h"

#include <string.h>

#include "base/hash.h"
#include "profile/room.h"

size_t profile_bytes(const struct profile *p) {
    return strings_bytes(&p->strings) + vec_bytes(&p->functions) + vec_bytes(&p->frames) +
           vec_bytes(&p->threads) + vec_bytes(&p->rows) + vec_bytes(&p->amounts) + vec_bytes(&p->unnamed) +
           index_bytes(&p->function_index) + index_bytes(&p->frame_index) + index_bytes(&p->thread_index) +
           index_bytes(&p->row_index) + vec_bytes(&p->labels) + index_bytes(&p->label_index) +
           tree_bytes(&p->tree);
}

uint64_t profile_samples(const struct profile *profile) {
    uint64_t samples = 0;
    for (size_t i = 0; i < profile->metric_count; i++)
        samples += profile->metrics[i].after_leader ? 0 : profile->metrics[i].total.samples;
    return samples;
}

static bool intern(struct profile *profile, struct name name, bool may_grow, uint32_t *id) {
    // Only clean text is ever stored, so a match needs no cleaning.
    *id = name.length ? strings_find(&profile->strings, name.bytes, name.length) : 0;
    if (*id || name.length == 0)
        return true;
    struct text *clean = &profile->scratch;
    text_clear(clean);
    clean->failed = false;
    text_append_utf8(clean, name.bytes, name.length);
    if (clean->failed)
        return false;
    if (may_grow)
        return strings_intern(&profile->strings, text_string(clean), clean->bytes.count, id);
    *id = strings_find(&profile->strings, text_string(clean), clean->bytes.count);
    return *id != 0;
}

bool profile_string(struct profile *profile, struct name text, uint32_t *id) {
    return intern(profile, text, true, id);
}

// The items have up to four ids, and no padding.
static inline uint64_t hash_item(const void *item, size_t size) {
    uint32_t ids[4] = {};
    memcpy(ids, item, size);
    return hash_add(hash_pair(ids[0], ids[1]), (uint64_t)ids[2] << 32 | ids[3]);
}

// Returns the id of an equal item, or 0.
static inline uint32_t find_item(const struct index *index, const void *items, const void *item,
                                 size_t size) {
    struct index_probe probe = index_probe(index, hash_item(item, size));
    uint32_t id;
    while ((id = index_next(&probe)) && memcmp((const char *)items + id * size, item, size) != 0)
        continue;
    return id;
}

#define INTERN(array, index, item, may_grow)                                                                 \
    (find_item(&profile->index, profile->array.items, &(item), sizeof(item))                                 \
         ?: (may_grow) && vec_push(&profile->array, item) &&                                                 \
                index_insert(&profile->index, hash_item(&(item), sizeof(item)),                              \
                             (uint32_t)profile->array.count - 1)                                             \
            ? (uint32_t)profile->array.count - 1                                                             \
            : 0)

uint32_t profile_function(struct profile *profile, struct name owner, struct name name,
                          struct name signature) {
    bool room = has_room(profile);
    struct function function = {};
    if (!intern(profile, owner, room, &function.owner) || !intern(profile, name, room, &function.name) ||
        !intern(profile, signature, room, &function.signature))
        return 0;
    return INTERN(functions, function_index, function, room);
}

uint32_t profile_unnamed_function(struct profile *profile, const char *owner) {
    struct function function = {};
    if (!has_room(profile) || !profile_string(profile, name_of(owner), &function.owner) ||
        !vec_push(&profile->functions, function))
        return 0;
    return (uint32_t)profile->functions.count - 1;
}

uint32_t profile_frame(struct profile *profile, struct frame frame) {
    if (!frame.function)
        return 0;
    uint64_t hash = hash_add(hash_pair(frame.function, frame.outer), (uint64_t)frame.line << 8 | frame.kind);
    struct index_probe probe = index_probe(&profile->frame_index, hash);
    uint32_t id;
    while ((id = index_next(&probe))) {
        const struct frame *known = &profile->frames.items[id];
        if (known->function == frame.function && known->outer == frame.outer && known->line == frame.line &&
            known->kind == frame.kind)
            return id;
    }
    id = (uint32_t)profile->frames.count;
    return has_room(profile) && vec_push(&profile->frames, frame) &&
                   index_insert(&profile->frame_index, hash, id)
               ? id
               : 0;
}

uint32_t profile_marker(struct profile *profile, const char *text) {
    struct name none = {}, name = name_of(text);
    return profile_frame(profile, (struct frame){.function = profile_function(profile, none, name, none),
                                                 .kind = FRAME_MARKER});
}

uint32_t profile_label(struct profile *profile, struct name key, struct name value, uint32_t outer) {
    bool room = has_room(profile);
    struct label label = {.outer = outer};
    if (!intern(profile, key, room, &label.key) || !intern(profile, value, room, &label.value))
        return 0;
    return INTERN(labels, label_index, label, room);
}

uint32_t profile_thread(struct profile *profile, struct name name, struct profile_thread thread) {
    bool room = has_room(profile);
    return intern(profile, name, room, &thread.name) ? INTERN(threads, thread_index, thread, room) : 0;
}

struct error *profile_init(struct profile *profile, size_t metric_count, size_t memory_limit) {
    *profile = (struct profile){
        .metric_count = metric_count, .memory_limit = SIZE_MAX, .timeline.slice = 10 * NS_PER_MS};
    if (!vec_push(&profile->functions, (struct function){}) ||
        !vec_push(&profile->frames, (struct frame){}) || !vec_push(&profile->labels, (struct label){}) ||
        !vec_push(&profile->threads, (struct profile_thread){}))
        return &error_no_memory;
    profile->truncated_frame = profile_marker(profile, "truncated");
    profile->lost_frame = profile_marker(profile, "lost");
    // With the lone stack [truncated] there is always somewhere to count.
    struct sighting last_resort = {.path = (uint32_t[2]){profile->truncated_frame}, .length = 1};
    if (!profile->truncated_frame || !profile->lost_frame ||
        !profile_place(profile, last_resort, &(size_t){}))
        return &error_no_memory;
    profile->memory_limit = memory_limit;
    return nullptr;
}

#define COPY(array) vec_append(&copy->array, profile->array.items, profile->array.count)

struct error *profile_copy(const struct profile *profile, struct profile *copy) {
    *copy = (struct profile){};
    memcpy(copy->metrics, profile->metrics, sizeof(*copy) - offsetof(struct profile, metrics));
    copy->keeps_journal = false;
    bool copied = COPY(strings.bytes) && COPY(strings.ends) && COPY(functions) && COPY(frames) &&
                  COPY(labels) && COPY(threads) && COPY(rows) && COPY(amounts) && COPY(unnamed) &&
                  COPY(tree.cells);
    return copied ? nullptr : &error_no_memory;
}

void profile_deinit(struct profile *profile) {
    strings_deinit(&profile->strings);
    vec_deinit(&profile->functions);
    vec_deinit(&profile->frames);
    vec_deinit(&profile->labels);
    vec_deinit(&profile->threads);
    vec_deinit(&profile->rows);
    vec_deinit(&profile->amounts);
    vec_deinit(&profile->unnamed);
    vec_deinit(&profile->journal);
    index_deinit(&profile->function_index);
    index_deinit(&profile->frame_index);
    index_deinit(&profile->label_index);
    index_deinit(&profile->thread_index);
    index_deinit(&profile->row_index);
    tree_deinit(&profile->tree);
    text_deinit(&profile->scratch);
}
