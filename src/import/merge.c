#include "import/merge.h"

#include <string.h>

#include "import/readers.h"
#include "profile/quality.h"

enum {
    LEFT_OUT = MAX_METRICS
};

struct copier {
    struct profile *into;
    const struct profile *from;
    const char *path;                    // null in a diff
    size_t metrics[MAX_METRICS];         // where each goes
    uint64_t delay;                      // of its timeline
    uint32_t *frames, *labels, *threads; // the new id of each
    VEC(uint32_t) stack;
};

static void copier_deinit(struct copier *copier) {
    free(copier->frames);
    free(copier->labels);
    free(copier->threads);
    vec_deinit(&copier->stack);
}

static struct name text_of(const struct profile *profile, uint32_t string) {
    return (struct name){profile_text(profile, string), strings_length(&profile->strings, string)};
}

// Other profilers leave the counter and the address in "Main$$Lambda$14/0x0000000800c01000".
static struct name without_address(struct name owner) {
    const char *lambda = strstr(owner.bytes, "$$Lambda");
    return (struct name){owner.bytes,
                         lambda ? (size_t)(lambda - owner.bytes) + strlen("$$Lambda") : owner.length};
}

static bool copy_frames(struct copier *copier) {
    const struct profile *from = copier->from;
    for (size_t i = 1; i < from->frames.count; i++) {
        struct frame frame = from->frames.items[i];
        const struct function *function = &from->functions.items[frame.function];
        struct name owner = text_of(from, function->owner);
        frame.function = profile_function(copier->into, copier->path ? owner : without_address(owner),
                                          text_of(from, function->name), text_of(from, function->signature));
        frame.outer = copier->frames[frame.outer];
        if (!(copier->frames[i] = profile_frame(copier->into, frame)))
            return false;
    }
    return true;
}

static bool copy_threads(struct copier *copier) {
    const struct profile *from = copier->from;
    for (size_t i = 1; i < from->labels.count; i++) {
        const struct label *label = &from->labels.items[i];
        if (!(copier->labels[i] = profile_label(copier->into, text_of(from, label->key),
                                                text_of(from, label->value), copier->labels[label->outer])))
            return false;
    }
    for (size_t i = 0; i < from->threads.count; i++) {
        const struct profile_thread *old = &from->threads.items[i];
        struct profile_thread thread = {.tid = copier->path ? old->tid : 0,
                                        .label = copier->labels[old->label]};
        uint32_t process = old->process ? old->process : from->process;
        if ((copier->path &&
             !profile_string(copier->into, process ? text_of(from, process) : name_of(copier->path),
                             &thread.process)) ||
            !(copier->threads[i] = profile_thread(copier->into, text_of(from, old->name), thread)))
            return false;
    }
    return true;
}

static bool copy_row(struct copier *copier, struct row row, size_t *number) {
    const struct tree *tree = &copier->from->tree;
    size_t length = 0;
    for (uint32_t node = row.node; node != TREE_ROOT; node = tree_parent(tree, node))
        length++;
    if (!vec_reserve(&copier->stack, length + 1))
        return false;
    uint32_t *at = copier->stack.items + length;
    for (uint32_t node = row.node; node != TREE_ROOT; node = tree_parent(tree, node))
        *--at = copier->frames[tree_label(tree, node)];
    uint64_t time = copier->delay + row.slice * copier->from->timeline.slice;
    return profile_place(copier->into, (struct sighting){copier->threads[row.thread], time, at, length},
                         number);
}

static struct error *copy(struct copier *copier) {
    const struct profile *from = copier->from;
    const char *name = copier->path ? copier->path : "the diff";
    copier->frames = calloc(from->frames.count, sizeof(uint32_t));
    copier->labels = calloc(from->labels.count, sizeof(uint32_t));
    copier->threads = calloc(from->threads.count, sizeof(uint32_t));
    if (!copier->frames || !copier->labels || !copier->threads)
        return &error_no_memory;
    if (!copy_frames(copier) || !copy_threads(copier))
        return input_too_large(name, from->memory_limit);
    for (size_t old = 0, row; old < from->rows.count; old++) {
        if (!profile_has_samples(from, old))
            continue;
        if (!copy_row(copier, from->rows.items[old], &row))
            return input_too_large(name, from->memory_limit);
        for (size_t i = 0; i < from->metric_count; i++) {
            if (copier->metrics[i] != LEFT_OUT &&
                !import_count(copier->into, row, copier->metrics[i], *profile_amount(from, old, i)))
                return error_create("%s: " IMPORT_OVERFLOW, name);
        }
    }
    // Sums may be in proportion by chance.
    for (size_t i = 0; i < from->metric_count; i++) {
        if (copier->metrics[i] != LEFT_OUT && !from->metrics[i].sample_weight &&
            from->metrics[i].total.samples)
            copier->into->metrics[copier->metrics[i]].sample_weight = 0;
    }
    return nullptr;
}

// --- Metrics

static bool is_same_metric(const struct metric *a, const struct metric *b) {
    return strcmp(a->name, b->name) == 0 && a->unit == b->unit && strcmp(a->filter, b->filter) == 0;
}

static struct metric uncounted(struct metric metric) {
    metric.total = (struct amount){};
    return metric;
}

static struct metric plain(const struct metric *metric) {
    struct metric result = {.unit = metric->unit};
    METRIC_SET(result.name, metric->name);
    return result;
}

static bool add_metric(struct profile *profile, struct metric metric) {
    size_t before = profile->metric_count++;
    if (!vec_reserve(&profile->amounts, profile->rows.count))
        return false;
    profile->amounts.count += profile->rows.count;
    for (size_t row = profile->rows.count; row-- > 0;) {
        memmove(profile_amount(profile, row, 0), profile->amounts.items + row * before,
                before * sizeof(struct amount));
        *profile_amount(profile, row, before) = (struct amount){};
    }
    profile->metrics[before] = metric;
    return true;
}

static struct error *match_metrics(struct copier *copier) {
    struct profile *into = copier->into;
    for (size_t i = 0, to; i < copier->from->metric_count; copier->metrics[i++] = to) {
        struct metric metric = uncounted(copier->from->metrics[i]);
        size_t leader = metric.after_leader ? copier->metrics[i - metric.after_leader] : 0;
        for (to = 0; to < into->metric_count && !is_same_metric(&into->metrics[to], &metric);)
            to++;
        if (to == MAX_METRICS)
            return error_create("%s: the profiles have more than the limit of 16 metrics", copier->path);
        metric.after_leader = metric.after_leader && leader < to ? (uint8_t)(to - leader) : 0;
        if (to < into->metric_count)
            quality_merge(&into->metrics[to], &metric);
        else if (!add_metric(into, metric))
            return &error_no_memory;
    }
    return nullptr;
}

// --- Facts

static void drop_timeline(struct profile *profile) {
    for (size_t slices = MAX_SLICES; profile->timeline.slice && slices > 1; slices /= 2)
        profile_coarsen(profile);
    profile->timeline.slice = 0;
}

// Returns how much later the other one begins.
static uint64_t align_timelines(struct profile *into, struct timeline other) {
    struct timeline *timeline = &into->timeline;
    if (!other.slice || !other.began_at || !timeline->began_at)
        drop_timeline(into);
    while (timeline->slice && timeline->slice < other.slice)
        profile_coarsen(into);
    if (!other.began_at || !timeline->began_at) {
        *timeline = (struct timeline){};
        return 0;
    }
    uint64_t span = timeline->span, earlier = timeline->began_at - MIN(other.began_at, timeline->began_at);
    profile_extend(into, span + earlier);
    // Rows can only move by whole slices, so their times may be off by less than one.
    for (size_t i = 0; timeline->slice && i < into->rows.count; i++)
        into->rows.items[i].slice += (uint32_t)(earlier / timeline->slice);
    timeline->began_at -= earlier;
    profile_extend(into, other.began_at - timeline->began_at + other.span);
    return other.began_at - timeline->began_at;
}

// A fact stays if all the profiles agree on it.
static bool merge_text(struct profile *into, uint32_t *string, struct name text, bool is_first) {
    uint32_t id;
    if (!profile_string(into, text, &id))
        return false;
    *string = is_first || id == *string ? id : 0;
    return true;
}

static struct error *merge_texts(struct profile *into, const struct profile *from, bool is_first) {
    return merge_text(into, &into->command, text_of(from, from->command), is_first) &&
                   merge_text(into, &into->runtime, text_of(from, from->runtime), is_first) &&
                   merge_text(into, &into->process, text_of(from, from->process), is_first)
               ? nullptr
               : &error_no_memory;
}

struct error *merge_add(struct profile *into, const struct profile *from, const char *path) {
    CLEANUP(copier_deinit) struct copier copier = {into, from, path};
    bool is_first = into->metric_count == 0;
    if (is_first) {
        TRY(profile_init(into, 0, from->memory_limit));
        into->timeline = from->timeline;
    }
    TRY(merge_texts(into, from, is_first));
    TRY(match_metrics(&copier));
    copier.delay = align_timelines(into, from->timeline);
    // Profiles that follow each other add up, and those that ran side by side do not.
    into->duration = into->timeline.span ? MIN(into->duration + from->duration, into->timeline.span) : 0;
    into->process_cpu_time += from->process_cpu_time;
    return copy(&copier);
}

static void list_metrics(const struct profile *profile, struct text *out) {
    for (size_t i = 0; i < profile->metric_count; i++)
        text_format(out, "%s%s", i ? ", " : "", profile->metrics[i].name);
}

static struct error *nothing_in_common(const struct profile *before, const struct profile *after) {
    AUTO_TEXT struct text first = {}, second = {};
    list_metrics(before, &first);
    list_metrics(after, &second);
    return error_create(
        "the profiles have no metric in common: the first has %s, and the second %s; convert both to "
        "collapsed stacks to compare their numbers anyway",
        text_string(&first), text_string(&second));
}

struct error *merge_compare(struct profile *into, const struct profile *before, const struct profile *after) {
    CLEANUP(copier_deinit) struct copier first = {into, before}, second = {into, after};
    for (size_t i = 0; i < MAX_METRICS; i++)
        first.metrics[i] = second.metrics[i] = LEFT_OUT;
    size_t pairs = 0;
    for (size_t i = 0; i < before->metric_count; i++) {
        for (size_t other = 0; other < after->metric_count && first.metrics[i] == LEFT_OUT; other++) {
            if (second.metrics[other] == LEFT_OUT &&
                is_same_metric(&before->metrics[i], &after->metrics[other]))
                first.metrics[i] = second.metrics[other] = pairs++;
        }
    }
    if (pairs == 0)
        return nothing_in_common(before, after);
    if (pairs > MAX_METRICS / 2)
        return error_create("the profiles have %zu metrics in common, and a diff has at most 8: convert both "
                            "to collapsed stacks, and compare those",
                            pairs);
    TRY(profile_init(into, 2 * pairs, before->memory_limit));
    into->timeline.slice = 0;
    for (size_t i = 0; i < MAX_METRICS; i++) {
        if (first.metrics[i] != LEFT_OUT)
            into->metrics[first.metrics[i]] = uncounted(before->metrics[i]);
        if (second.metrics[i] != LEFT_OUT)
            into->metrics[second.metrics[i] += pairs] = uncounted(after->metrics[i]);
    }
    // Each quality statement is of one profile, and these would reach into the other's.
    for (size_t i = 0; i < into->metric_count; i++) {
        struct metric *metric = &into->metrics[i];
        metric->is_cpu_time = false;
        if (metric->after_leader)
            *metric = plain(metric);
    }
    TRY(merge_texts(into, before, true));
    TRY(merge_texts(into, after, false));
    TRY(copy(&first));
    return copy(&second);
}
