#include "sampler/collector.h"

#include <string.h>

#include "profile/quality.h"

struct error *collector_init(struct collector *collector, struct capture *capture, struct profile *profile,
                             uint32_t depth, bool bci_as_line) {
    enum {
        MARKERS_ADDED = 4 + MEMORY_MAP_FRAMES
    };
    *collector = (struct collector){
        .capture = capture,
        .namer = {.profile = profile,
                  .catalog = catalog_view(&capture->unwinder.catalog),
                  .bci_as_line = bci_as_line},
        .memory.vm = capture->unwinder.vm,
        .depth = depth,
        .path = malloc((trace_capacity(depth) + PERF_MAX_KERNEL_FRAMES + MARKERS_ADDED) * sizeof(uint32_t)),
    };
    return collector->path ? nullptr : &error_no_memory;
}

void collector_deinit(struct collector *collector) {
    survivors_clear(&collector->survivors);
    namer_deinit(&collector->namer);
    memory_map_deinit(&collector->memory);
    free(collector->path);
}

// One entry of a trace may stand for several frames, inlined into each other.
static uint32_t depth_of(const struct collector *collector, uint32_t id) {
    return id < MARKER_COUNT ? 1
                             : ((const struct location *)catalog_entry(&collector->namer.catalog, id))->depth;
}

// How many entries, from `first` in the direction of `step`, fit in a depth. At least one does.
static size_t entries_within(const struct collector *collector, const uint32_t *first, ptrdiff_t step,
                             size_t count, uint32_t depth) {
    size_t entries = 1;
    for (uint32_t sum = depth_of(collector, *first);
         entries < count && (sum += depth_of(collector, *(first += step))) <= depth;)
        entries++;
    return entries;
}

// Puts the user frames in the path, root first, and returns how many.
static size_t add_user_frames(struct collector *collector, const uint32_t *trace, size_t count) {
    uint32_t *path = collector->path, depth = 0;
    for (size_t i = 0; i < count; i++) {
        path[count - 1 - i] = namer_frame(&collector->namer, trace[i]);
        depth += depth_of(collector, trace[i]);
    }
    if (LIKELY(depth <= collector->depth))
        return count;
    size_t outer = entries_within(collector, trace + count - 1, -1, count, collector->depth / 2);
    size_t inner = entries_within(collector, trace, 1, count, collector->depth - collector->depth / 2);
    if (outer + inner >= count)
        return count;
    path[outer] = collector->namer.profile->truncated_frame;
    memmove(path + outer + 1, path + count - inner, inner * sizeof(*path));
    return outer + 1 + inner;
}

static struct name thread_name_of(const struct sample *sample) {
    static const char unnamed[] = "virtual";
    return sample->tid || sample->name_length ? (struct name){sample_parts(sample).name, sample->name_length}
                                              : (struct name){unnamed, sizeof(unnamed) - 1};
}

static bool is_unsplit(const struct collector *collector, const uint32_t *trace, size_t count) {
    for (size_t i = 0; collector->capture->unwinder.vm->may_have_coarse_code && i < count; i++) {
        if (trace[i] == MARKER_UNSPLIT)
            return true;
    }
    return false;
}

static void count_quality(struct profile *profile, const struct sample *sample) {
    const struct tick *tick = &sample->tick;
    struct metric *metrics = &profile->metrics[sample->metric];
    metrics->throttled += tick->is_throttled;
    metrics->times.enabled += tick->times.enabled;
    metrics->times.running += tick->times.running;
    for (size_t i = 0; i <= tick->value_count; i++) {
        metrics[i].cpu_time += tick->cpu_time;
        metrics[i].lost += tick->is_lost ? tick->amount.samples : 0;
        if (tick->has_own_events && metrics[i].is_hardware) {
            metrics[i].direct_reads += tick->amount.samples;
            metrics[i].own_events += sample_parts(sample).values[tick->value_count + i];
        }
    }
    if (tick->time) {
        profile->first_sample = profile->first_sample ? MIN(profile->first_sample, tick->time) : tick->time;
        profile->last_sample = MAX(profile->last_sample, tick->time);
    }
}

// What was lost has no time of its own.
static uint64_t time_of(const struct collector *collector, uint64_t time) {
    return time ? time - MIN(time, collector->origin) : collector->namer.profile->timeline.span;
}

// Fills in the path, and returns its length.
static size_t make_path(struct collector *collector, const struct sample *sample) {
    const struct tick *tick = &sample->tick;
    struct sample_parts parts = sample_parts(sample);
    struct profile *profile = collector->namer.profile;
    struct metric *metric = &profile->metrics[sample->metric];
    size_t length = add_user_frames(collector, parts.frames, sample->frame_count);
    metric->unsplit += is_unsplit(collector, parts.frames, sample->frame_count) ? tick->amount.samples : 0;
    if (tick->is_lost) {
        collector->path[length++] = profile->lost_frame;
    } else if (sample->frame_count && marker_is_broken(parts.frames[sample->frame_count - 1])) {
        quality_count_broken(
            metric, marker_name(parts.frames[sample->frame_count - 1]) + strlen(MARKER_BROKEN_PREFIX),
            tick->amount.samples);
    }
    // All but the innermost are return addresses, which may lie just past their function's end.
    for (size_t i = tick->is_lost ? 0 : tick->kernel_count; i-- > 0;)
        collector->path[length++] = namer_kernel_frame(&collector->namer, parts.kernel[i] - (i > 0));
    if (tick->has_access && !tick->is_lost)
        length += memory_map_name(&collector->memory, profile, tick->access, sample->is_own_stack,
                                  collector->path + length);
    if (tick->leaf)
        collector->path[length++] = namer_frame(&collector->namer, tick->leaf);
    return length;
}

static uint32_t thread_of(struct namer *namer, const struct sample *sample) {
    struct profile *profile = namer->profile;
    struct name owner = {sample_parts(sample).owner, sample->owner_length};
    uint32_t label = sample->label ? namer_label(namer, sample->label) : 0;
    label = owner.length ? profile_label(profile, name_of("owner"), owner, label) : label;
    return profile_thread(profile, thread_name_of(sample),
                          (struct profile_thread){.tid = sample->tid, .label = label});
}

// For a sample that is not simply counted at its time. Returns its stack and thread.
static struct row place(struct profile *profile, struct sighting sighting, const struct sample *sample) {
    size_t row;
    if (!profile_place(profile, sighting, &row))
        profile->metrics[sample->metric].over_limit += sample->tick.amount.samples;
    return profile->rows.items[row];
}

static void add_sample(const void *record, void *context) {
    struct collector *collector = context;
    const struct sample *sample = record;
    const struct tick *tick = &sample->tick;
    struct profile *profile = collector->namer.profile;
    struct name thread = thread_name_of(sample);
    if (!thread_filter_keeps(&collector->filter, thread.bytes, thread.length)) {
        if (tick->object.reference)
            collector->survivors.engine->ops->release(collector->survivors.engine, tick->object);
        return;
    }
    count_quality(profile, sample);
    if (tick->amount.samples == 0)
        return;

    uint64_t time = time_of(collector, tick->time);
    struct sighting sighting = {thread_of(&collector->namer, sample), time - MIN(time, tick->span),
                                collector->path, make_path(collector, sample), sample->cpu};
    if (tick->object.reference) {
        survivors_add(&collector->survivors, (struct survivor){tick->object, place(profile, sighting, sample),
                                                               .time = time, .weight = tick->amount.weight});
    } else if (tick->span) {
        struct row row = place(profile, sighting, sample);
        profile_spread(profile, row, time, tick->span, sample->metric, tick->amount);
        profile_note(profile, (struct occurrence){time, tick->span, tick->amount, row.node, row.thread,
                                                  .metric = sample->metric});
    } else {
        struct amount amounts[PERF_MAX_GROUP + 1];
        for (size_t i = 0; i <= tick->value_count; i++)
            amounts[i] = (struct amount){tick->amount.samples,
                                         i ? sample_parts(sample).values[i - 1] : tick->amount.weight};
        profile_add(profile, sighting, sample->metric, amounts, 1 + tick->value_count);
    }
}

size_t collector_drain(struct collector *collector, size_t enough) {
    struct capture *capture = collector->capture;
    struct profile *profile = collector->namer.profile;
    unsigned failures = growth_failures;
    memory_map_expire(&collector->memory);
    size_t bytes = ring_drain(&capture->ring, enough, add_sample, collector);
    for (size_t i = 0; i < profile->metric_count; i++) {
        struct amount lost = {atomic_exchange(&capture->dropped[i].samples, 0)};
        if (lost.samples == 0)
            continue;
        lost.weight = atomic_exchange(&capture->dropped[i].weight, 0);
        collector->path[0] = profile->lost_frame;
        profile->metrics[i].lost += lost.samples;
        profile_add(profile, (struct sighting){0, time_of(collector, 0), collector->path, 1}, i, &lost, 1);
    }
    if (growth_failures != failures)
        capture_fail(capture, "the process is out of memory");
    return bytes;
}
