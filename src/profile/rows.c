// Where a sample is counted: the rows of a profile, and their slices of time.
#include <string.h>

#include "base/hash.h"
#include "profile/room.h"

// The index holds row numbers plus one. Returns that of the stack and thread, with the probe at it; or 0.
static uint32_t find_latest(const struct profile *profile, struct row row, struct index_probe *probe) {
    *probe = index_probe(&profile->row_index, hash_pair(row.node, row.thread));
    uint32_t id;
    while ((id = index_next(probe)) &&
           (profile->rows.items[id - 1].node != row.node || profile->rows.items[id - 1].thread != row.thread))
        continue;
    return id;
}

// Makes the next row the latest of its stack and thread.
static bool index_next_row(struct profile *profile, const struct index_probe *probe, bool has_earlier) {
    uint32_t id = (uint32_t)profile->rows.count + 1;
    if (has_earlier)
        index_replace(probe, id);
    return has_earlier || index_insert(&profile->row_index, probe->hash, id);
}

static bool find_row(struct profile *profile, struct row row, size_t *number) {
    struct index_probe probe;
    uint32_t latest = find_latest(profile, row, &probe);
    *number = latest ? latest - 1 : 0;
    if ((latest && profile->rows.items[*number].slice == row.slice) || (!latest && !has_reserve(profile)) ||
        !vec_reserve(&profile->rows, 1) || !vec_reserve(&profile->amounts, profile->metric_count) ||
        !index_next_row(profile, &probe, latest))
        return latest;
    *number = profile->rows.count;
    profile->rows.items[profile->rows.count++] = row;
    for (size_t i = 0; i < profile->metric_count; i++)
        profile->amounts.items[profile->amounts.count++] = (struct amount){};
    return true;
}

// Joins the rows that fall into one slice, and drops the empty ones but for the first of each stack and
// thread. The index has held the same keys before, so it does not have to grow.
static void regroup(struct profile *profile, uint32_t slices_in_one) {
    size_t count = profile->rows.count, metrics = profile->metric_count;
    profile->rows.count = 0;
    index_clear(&profile->row_index);
    for (size_t old = 0; old < count; old++) {
        struct row row = profile->rows.items[old];
        row.slice /= slices_in_one;
        struct index_probe probe;
        uint32_t latest = find_latest(profile, row, &probe);
        if (latest &&
            (profile->rows.items[latest - 1].slice == row.slice || !profile_has_samples(profile, old))) {
            for (size_t i = 0; i < metrics; i++)
                amount_add(profile_amount(profile, latest - 1, i), *profile_amount(profile, old, i));
        } else if (index_next_row(profile, &probe, latest)) {
            memmove(profile_amount(profile, profile->rows.count, 0), profile_amount(profile, old, 0),
                    metrics * sizeof(struct amount));
            profile->rows.items[profile->rows.count++] = row;
        }
    }
    profile->amounts.count = profile->rows.count * metrics;
}

void profile_coarsen(struct profile *profile) {
    profile->timeline.slice += MIN(profile->timeline.slice, UINT64_MAX - profile->timeline.slice);
    regroup(profile, 2);
}

void profile_clear_metric(struct profile *profile, size_t metric) {
    for (size_t row = 0; row < profile->rows.count; row++)
        *profile_amount(profile, row, metric) = (struct amount){};
    profile->metrics[metric].total = (struct amount){};
    regroup(profile, 1);
}

void profile_extend(struct profile *profile, uint64_t span) {
    struct timeline *timeline = &profile->timeline;
    timeline->span = MAX(timeline->span, span);
    while (timeline->slice && (timeline->span / MAX_SLICES >= timeline->slice || timeline_is_full(profile)))
        profile_coarsen(profile);
}

bool profile_place(struct profile *profile, struct sighting sighting, size_t *number) {
    profile_extend(profile, sighting.time);
    uint32_t *path = sighting.path;
    struct row row = {.thread = sighting.thread,
                      .slice =
                          profile->timeline.slice ? (uint32_t)(sighting.time / profile->timeline.slice) : 0};
    size_t length = sighting.length, matched = tree_match(&profile->tree, path, length, &row.node),
           named = matched;
    while (named < length && path[named])
        named++;
    bool whole =
        matched == length || (named == length && has_room(profile) &&
                              tree_extend(&profile->tree, path + matched, length - matched, &row.node));
    if (whole && find_row(profile, row, number))
        return true;

    // When even the reserve is used up, an ancestor may still have a [truncated] below it.
    for (size_t kept = matched; kept > 0; kept /= 2) {
        path[kept] = profile->truncated_frame;
        bool marked = tree_match(&profile->tree, path, kept + 1, &row.node) > kept ||
                      (has_reserve(profile) && tree_extend(&profile->tree, &path[kept], 1, &row.node));
        if (marked && find_row(profile, row, number))
            return false;
    }
    row.thread = 0;
    tree_match(&profile->tree, &profile->truncated_frame, 1, &row.node);
    find_row(profile, row, number);
    return false;
}

void profile_count(struct profile *profile, size_t row, size_t number, struct amount amount) {
    struct metric *metric = &profile->metrics[number];
    amount_add(profile_amount(profile, row, number), amount);
    // A counter that is read with the samples is always shown by its own weight.
    if (metric->total.samples == 0 && !metric->after_leader)
        metric->sample_weight = amount.weight / amount.samples;
    if (metric->sample_weight * amount.samples != amount.weight)
        metric->sample_weight = 0;
    amount_add(&metric->total, amount);
}

void profile_add(struct profile *profile, struct sighting sighting, size_t first_metric,
                 const struct amount *amounts, size_t count) {
    size_t row;
    bool is_whole = profile_place(profile, sighting, &row);
    for (size_t i = 0; i < count; i++) {
        profile->metrics[first_metric + i].over_limit += is_whole ? 0 : amounts[i].samples;
        profile_count(profile, row, first_metric + i, amounts[i]);
    }
    struct row place = profile->rows.items[row];
    for (size_t i = 0; UNLIKELY(profile->keeps_journal) && i < count; i++)
        profile_note(profile, (struct occurrence){sighting.time, 0, amounts[i], place.node, place.thread,
                                                  sighting.cpu, (uint8_t)(first_metric + i)});
}

void profile_spread(struct profile *profile, struct row row, uint64_t time, uint64_t span, size_t metric,
                    struct amount amount) {
    for (uint64_t begin = time - MIN(span, time); amount.samples;) {
        profile_extend(profile, time);
        uint64_t slice = profile->timeline.slice;
        // A sample goes where the middle of its share of the span is.
        uint64_t step = (time - begin) / amount.samples, first = begin + step / 2;
        struct amount part = amount;
        if (slice && step && (slice - 1 - first % slice) / step + 1 < amount.samples) {
            part.samples = (slice - 1 - first % slice) / step + 1;
            part.weight = amount.weight / amount.samples * part.samples;
        }
        row.slice = slice ? (uint32_t)(first / slice) : 0;
        size_t number;
        find_row(profile, row, &number);
        profile_count(profile, number, metric, part);
        amount = (struct amount){amount.samples - part.samples, amount.weight - part.weight};
        begin += part.samples * step;
    }
}

void profile_note(struct profile *profile, struct occurrence occurrence) {
    if (!profile->keeps_journal)
        return;
    if (vec_bytes(&profile->journal) >= profile->memory_limit / 8) {
        size_t row;
        profile_place(profile, (struct sighting){0, occurrence.time, (uint32_t[2]){profile->lost_frame}, 1},
                      &row);
        occurrence = (struct occurrence){occurrence.time, 0, occurrence.amount, profile->rows.items[row].node,
                                         .metric = occurrence.metric};
        struct occurrence *end = profile->journal.items + profile->journal.count;
        for (struct occurrence *lost = end - MIN(profile->journal.count, MAX_METRICS); lost < end; lost++) {
            if (lost->node == occurrence.node && lost->metric == occurrence.metric) {
                amount_add(&lost->amount, occurrence.amount);
                return;
            }
        }
    }
    (void)vec_push(&profile->journal, occurrence);
}
