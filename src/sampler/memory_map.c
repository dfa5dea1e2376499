#include "sampler/memory_map.h"

#include <string.h>

#include "hotspot/code.h"
#include "hotspot/regions.h"

void memory_map_deinit(struct memory_map *map) {
    mappings_deinit(&map->mappings);
    vec_deinit(&map->stacks.all);
    vec_deinit(&map->metaspace.all);
}

// The place of the first range that ends after the address.
static size_t place_of(const struct memory_ranges *ranges, uintptr_t address) {
    size_t low = 0;
    for (size_t high = ranges->all.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (ranges->all.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool contains(const struct memory_ranges *ranges, uintptr_t address) {
    size_t place = place_of(ranges, address);
    return place < ranges->all.count && ranges->all.items[place].begin <= address;
}

static void add_range(struct memory_ranges *ranges, uintptr_t begin, uintptr_t end) {
    size_t place = place_of(ranges, begin);
    if (place < ranges->all.count && ranges->all.items[place].begin < end) {
        ranges->all.items[place].begin = MIN(ranges->all.items[place].begin, begin);
    } else if (vec_reserve(&ranges->all, 1)) {
        struct memory_range *range = &ranges->all.items[place];
        memmove(range + 1, range, (ranges->all.count++ - place) * sizeof(*range));
        *range = (struct memory_range){begin, end};
    }
}

static void add_stack(uintptr_t begin, uintptr_t end, void *map) {
    add_range(&((struct memory_map *)map)->stacks, begin, end);
}

// Before JDK 16, a block of metaspace is filled from its start, and its mapping ends where that has reached.
static void add_metadata(uintptr_t begin, uintptr_t end, void *context) {
    struct memory_map *map = context;
    const struct mapping *mapping = end - begin == ARCH_WORD ? mappings_find(&map->mappings, begin) : nullptr;
    add_range(&map->metaspace, begin & -(uintptr_t)4096, mapping ? mapping->end : end);
}

static const char *name_anonymous(struct memory_map *map, uintptr_t address, bool is_mapped) {
    if (!map->has_ranges) {
        map->stacks.all.count = map->metaspace.all.count = 0;
        vm_each_java_stack(map->vm, add_stack, map);
        vm_each_class_range(map->vm, add_metadata, map);
        map->has_ranges = true;
    }
    return contains(&map->stacks, address)      ? "thread stack"
           : contains(&map->metaspace, address) ? "metaspace"
           : is_mapped                          ? "native heap"
                                                : "unmapped memory";
}

static bool ends_with(const char *text, const char *ending) {
    return strlen(text) >= strlen(ending) && strcmp(text + strlen(text) - strlen(ending), ending) == 0;
}

// Null for a file, whose path is then in `path`.
static const char *name_region(struct memory_map *map, uintptr_t address, const char **path) {
    if (address == 0 || (intptr_t)address < 0)
        return address ? "kernel memory" : "unknown memory";
    if (vm_is_in_java_heap(map->vm, address))
        return "Java heap";
    if (vm_code_heap_at(map->vm, address))
        return "code cache";
    if (vm_is_in_shared_metaspace(map->vm, address))
        return "metaspace";
    if (!map->has_mappings)
        mappings_read(&map->mappings, "/proc/self/maps");
    map->has_mappings = true;
    const struct mapping *mapping = mappings_find(&map->mappings, address);
    *path = mapping ? mapping->name : "";
    if (strcmp(*path, "[stack]") == 0)
        return "thread stack";
    if (**path != '/')
        return name_anonymous(map, address, mapping);
    return strstr(*path, "/memfd:java_heap") ? "Java heap" : ends_with(*path, ".jsa") ? "metaspace" : nullptr;
}

void memory_source_describe(uint64_t source, struct text *out) {
    // By the level's number, and else by the older bit for each level.
    static const char *const numbered[16] = {[1] = "L1", "L2",    "L3",          "L4",  [9] = "CXL",
                                             "I/O",      "cache", "fill buffer", "RAM", "persistent memory"};
    static const char *const flagged[] = {"L1",
                                          "fill buffer",
                                          "L2",
                                          "L3",
                                          "RAM",
                                          "remote RAM",
                                          "remote RAM",
                                          "remote cache",
                                          "remote cache",
                                          "I/O",
                                          "uncached memory"};
    union perf_mem_data_src fields = {source};
    unsigned flags = fields.mem_lvl / PERF_MEM_LVL_L1;
    const char *level = numbered[fields.mem_lvl_num];
    if (level && fields.mem_remote)
        text_add(out, "remote ");
    if (!level && flags)
        level = flagged[__builtin_ctz(flags)];
    if (level)
        text_format(out, "%s %s", level, fields.mem_lvl & PERF_MEM_LVL_MISS ? "miss" : "hit");
}

size_t memory_map_name(struct memory_map *map, struct profile *profile, struct perf_access access,
                       bool is_own_stack, uint32_t frames[MEMORY_MAP_FRAMES]) {
    const char *path = "", *region = is_own_stack ? "thread stack" : name_region(map, access.address, &path);
    AUTO_TEXT struct text file = {}, source = {};
    if (!region)
        text_format(&file, "file %s", strrchr(path, '/') + 1);
    frames[0] = profile_marker(profile, region ? region : text_string(&file));
    memory_source_describe(access.source, &source);
    if (!source.bytes.count)
        return 1;
    frames[1] = profile_marker(profile, text_string(&source));
    return 2;
}
