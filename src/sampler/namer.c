#include "sampler/namer.h"

#include <string.h>

#include "hotspot/class.h"
#include "sampler/labels.h"

void namer_deinit(struct namer *namer) {
    vec_deinit(&namer->labels);
    vec_deinit(&namer->addressed);
    index_deinit(&namer->addressed_index);
}

static uint32_t addressed_frame(struct namer *namer, uint64_t key, const char *owner, enum frame_kind kind) {
    struct index_probe probe = index_probe(&namer->addressed_index, hash_add(0, key));
    for (uint32_t id; (id = index_next(&probe));) {
        if (namer->addressed.items[id - 1].key == key)
            return namer->addressed.items[id - 1].frame;
    }
    if (!vec_reserve(&namer->addressed, 1))
        return 0;
    uint32_t frame = profile_frame(
        namer->profile,
        (struct frame){.function = profile_unnamed_function(namer->profile, owner), .kind = kind});
    if (!frame ||
        !index_insert(&namer->addressed_index, hash_add(0, key), (uint32_t)namer->addressed.count + 1))
        return 0;
    namer->addressed.items[namer->addressed.count++] = (struct addressed_frame){key, frame};
    return frame;
}

uint32_t namer_kernel_frame(struct namer *namer, uint64_t address) {
    return addressed_frame(namer, address, "", FRAME_KERNEL);
}

uint32_t namer_label(struct namer *namer, uint32_t id) {
    while (namer->labels.count <= id) {
        if (!vec_push(&namer->labels, 0))
            return 0;
    }
    uint32_t *known = &namer->labels.items[id];
    return *known ? *known : (*known = label_in_profile(id, namer->profile));
}

static uint32_t function_of(struct namer *namer, struct names *names, enum frame_kind kind) {
    if (names->function)
        return names->function;
    struct name owner = {names->text, names->owner_length},
                name = {owner.bytes + owner.length, names->name_length};
    struct name signature = {name.bytes + name.length, names->signature_length};
    AUTO_TEXT struct text class = {};
    if (kind == FRAME_CLASS) {
        vm_describe_class(name.bytes, name.length, &class);
        name = (struct name){text_string(&class), class.bytes.count};
    }
    return names->function = profile_function(namer->profile, owner, name, signature);
}

uint32_t namer_new_frame(struct namer *namer, uint32_t id) {
    if (id < MARKER_COUNT)
        return namer->markers[id] = profile_marker(namer->profile, marker_name(id));
    struct location *location = catalog_entry(&namer->catalog, id);
    if (!location->names)
        return location->frame = addressed_frame(namer, location->entry.key,
                                                 location_library(location->entry.key)->name, location->kind);
    struct frame frame = {
        .function = function_of(namer, catalog_entry(&namer->catalog, location->names), location->kind),
        .outer = location->outer ? namer_frame(namer, location->outer) : 0,
        .line = namer->bci_as_line ? (uint16_t)(location->bci + 1) : location->line,
        .kind = location->kind,
    };
    return location->frame = location->outer && !frame.outer ? 0 : profile_frame(namer->profile, frame);
}

static struct function *function_of_frame(struct profile *profile, uint32_t frame) {
    return &profile->functions.items[profile->frames.items[frame].function];
}

static void set_name(void *context, uint32_t frame, const char *name) {
    uint32_t id;
    if (profile_string(context, name_of(name), &id))
        function_of_frame(context, frame)->name = id;
}

struct error *namer_resolve(struct namer *namer) {
    struct profile *profile = namer->profile;
    size_t added = namer->addressed.count - namer->named, count = 0;
    AUTO_FREE struct symbol_query *queries = calloc(added + 1, sizeof(*queries));
    if (!queries || !vec_reserve(&profile->unnamed, added))
        return &error_no_memory;
    for (; namer->named < namer->addressed.count; namer->named++) {
        struct addressed_frame addressed = namer->addressed.items[namer->named];
        const struct frame *frame = &profile->frames.items[addressed.frame];
        if (frame->kind == FRAME_KERNEL)
            profile->unnamed.items[profile->unnamed.count++] =
                (struct kernel_function){addressed.key, frame->function};
        else
            queries[count++] = (struct symbol_query){.address = addressed.key, .tag = addressed.frame};
        // Without a symbol, a native function goes by its library's name.
        struct function *function = function_of_frame(profile, addressed.frame);
        function->name = function->owner;
        if (!function->name)
            set_name(profile, addressed.frame, "[unknown]");
    }
    symbols_sort_queries(queries, count);
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        struct library *library = location_library(queries[begin].address);
        for (; end < count && location_library(queries[end].address) == library; end++)
            queries[end].address = location_file_address(queries[end].address);
        library_name_addresses(library,
                               &(struct symbol_batch){queries + begin, end - begin, set_name, profile});
    }
    return nullptr;
}

static void forget_entry(struct entry *entry) {
    enum entry_tag tag = (enum entry_tag)(entry->key >> 56);
    if (tag == TAG_NAMES)
        ((struct names *)entry)->function = 0;
    else if (tag >= TAG_BYTECODE)
        ((struct location *)entry)->frame = 0;
}

void namer_forget(struct namer *namer, const struct catalog *catalog) {
    namer_deinit(namer);
    *namer = (struct namer){namer->profile, namer->catalog, namer->bci_as_line};
    catalog_each(catalog, forget_entry);
}
