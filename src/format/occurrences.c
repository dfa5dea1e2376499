#include "format/occurrences.h"

#include <string.h>

#include "base/hash.h"

// The first thread that equals this one, in its tid and if asked in its name; or 0 if it is the first.
static uint32_t find_earlier(const struct profile *profile, struct index *index, uint32_t id, bool by_name,
                             bool *is_sound) {
    const struct profile_thread *threads = profile->threads.items, *own = &threads[id];
    uint64_t hash =
        hash_add(hash_pair((uint32_t)own->tid, by_name ? own->name : 0), by_name ? own->process : 0);
    struct index_probe probe = index_probe(index, hash);
    for (uint32_t other; (other = index_next(&probe));) {
        if (threads[other].tid == own->tid &&
            (!by_name || (threads[other].name == own->name && threads[other].process == own->process)))
            return other;
    }
    *is_sound &= index_insert(index, hash, id);
    return 0;
}

struct error *occurrences_init(struct occurrences *all, const struct profile *profile,
                               const struct style *style) {
    enum {
        ABOVE_TIDS = 1 << 23
    };
    *all = (struct occurrences){profile, .has_live = !profile->keeps_journal || !style->has_more_parts,
                                .thread_ids = calloc(profile->threads.count, sizeof(uint32_t))};
    CLEANUP(index_deinit) struct index tids = {};
    CLEANUP(index_deinit) struct index names = {};
    bool is_sound = all->thread_ids;
    for (uint32_t id = 0; is_sound && id < profile->threads.count; id++) {
        uint32_t same = id ? find_earlier(profile, &names, id, true, &is_sound) : 0,
                 tid = (uint32_t)profile->threads.items[id].tid;
        all->thread_ids[id] =
            same ? all->thread_ids[same]
            : in_range(tid, 1, ABOVE_TIDS) && !find_earlier(profile, &tids, id, false, &is_sound)
                ? tid
                : ABOVE_TIDS + id;
    }
    return is_sound ? filter_init(&all->filter, style, profile) : &error_no_memory;
}

void occurrences_deinit(struct occurrences *all) {
    filter_deinit(&all->filter);
    free(all->thread_ids);
}

static bool is_live(const struct metric *metric) {
    return strcmp(metric->generic_name, "live") == 0;
}

static bool take(struct occurrences *all, struct occurrence *occurrence) {
    const struct profile *profile = all->profile;
    if (all->next_entry < profile->journal.count) {
        *occurrence = profile->journal.items[all->next_entry++];
        return true;
    }
    for (; all->next_amount < profile->amounts.count && all->has_live; all->next_amount++) {
        size_t metric = all->next_amount % profile->metric_count;
        struct amount amount = profile->amounts.items[all->next_amount];
        if (!amount.samples || (profile->keeps_journal && !is_live(&profile->metrics[metric])))
            continue;
        struct row row = profile->rows.items[all->next_amount++ / profile->metric_count];
        *occurrence = (struct occurrence){
            row.slice * profile->timeline.slice, 0, amount, row.node, row.thread, .metric = (uint8_t)metric};
        return true;
    }
    return false;
}

bool occurrences_next(struct occurrences *all, struct occurrence *occurrence) {
    while (take(all, occurrence)) {
        if (filter_keeps(&all->filter, (struct row){occurrence->node, occurrence->thread}))
            return true;
    }
    return false;
}
