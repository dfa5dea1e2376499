#include "profile/quality.h"

#include <inttypes.h>
#include <string.h>

#include "profile/ratio.h"

void quality_count_broken(struct metric *metric, const char *cause, uint64_t samples) {
    size_t i = 0;
    while (i < MAX_BROKEN_CAUSES - 1 && metric->broken[i].samples &&
           strcmp(metric->broken[i].cause, cause) != 0)
        i++;
    METRIC_SET(metric->broken[i].cause, cause);
    metric->broken[i].samples += samples;
}

void quality_merge(struct metric *metric, const struct metric *other) {
    if (metric->interval != other->interval || metric->frequency != other->frequency)
        metric->interval = metric->frequency = 0;
    if (strcmp(metric->mechanism, other->mechanism) != 0)
        METRIC_SET(metric->mechanism,
                   metric->mechanism[0] && other->mechanism[0] ? "several mechanisms" : "");
    if (other->fallback_threads && strcmp(metric->fallback, other->fallback) != 0)
        METRIC_SET(metric->fallback, metric->fallback_threads ? "other mechanisms" : other->fallback);
    if (other->failure[0])
        METRIC_SET(metric->failure, other->failure);
    metric->is_cpu_time &= other->is_cpu_time;
#define ADD(member) (metric->member += other->member)
    ADD(lost), ADD(over_limit), ADD(unsplit), ADD(throttled), ADD(times.enabled), ADD(times.running),
        ADD(cpu_time);
    ADD(left_out.samples), ADD(left_out.weight), ADD(direct_reads), ADD(own_events), ADD(fallback_threads),
        ADD(unsampled_threads), ADD(displaced);
    for (size_t i = 0; i < MAX_BROKEN_CAUSES && other->broken[i].samples; i++)
        quality_count_broken(metric, other->broken[i].cause, other->broken[i].samples);
}

void quality_add_weight(struct text *out, uint64_t weight, enum unit unit) {
    static const struct {
        uint64_t size;
        const char *name;
    } steps[] = {{NS_PER_S, " s"}, {NS_PER_MS, " ms"}, {NS_PER_US, " us"}};
    for (size_t i = 0; unit == UNIT_NANOSECONDS && i < ARRAY_SIZE(steps); i++) {
        if (weight >= steps[i].size) {
            text_add_ratio(out, (double)weight, (double)steps[i].size, weight % steps[i].size ? 2 : 0);
            text_add(out, steps[i].name);
            return;
        }
    }
    text_format(out, "%" PRIu64 "%s", weight,
                unit == UNIT_NANOSECONDS ? " ns"
                : unit == UNIT_BYTES     ? " bytes"
                                         : "");
}

static void add_percentage(struct text *out, const char *before, uint64_t part, uint64_t whole,
                           const char *after) {
    text_add(out, before);
    text_add_ratio(out, 100.0 * (double)part, (double)whole, 1);
    text_format(out, "%%%s", after);
}

static void add_count(struct text *out, uint64_t count, bool even_zero, const char *what) {
    if (count || even_zero)
        text_format(out, ", %" PRIu64 " %s", count, what);
}

static void add_broken(struct text *out, const struct metric *metric, bool detailed) {
    uint64_t broken = 0;
    size_t causes = 0;
    for (; causes < MAX_BROKEN_CAUSES && metric->broken[causes].samples; causes++)
        broken += metric->broken[causes].samples;
    add_count(out, broken, true, "broken");
    for (size_t i = 0; detailed && i < causes; i++)
        text_format(out, "%s%s %" PRIu64 "%s", i ? ", " : " (", metric->broken[i].cause,
                    metric->broken[i].samples, i + 1 == causes ? ")" : "");
}

static void add_own_events(struct text *out, const struct metric *metric, bool detailed) {
    if (metric->direct_reads) {
        add_percentage(out, ", less the handler's own ", metric->own_events,
                       metric->own_events + metric->total.weight, "");
        add_percentage(out, " by mmap-page reads in ", metric->direct_reads,
                       metric->total.samples - metric->lost, " of samples");
    } else if (detailed && metric->is_hardware) {
        text_add(out, ", with the handler's own, from the sample records");
    }
}

static void describe_counter(const struct metric *metric, const struct metric *leader, bool detailed,
                             struct text *out) {
    text_format(out, "read with %s: ", leader->name);
    quality_add_weight(out, metric->total.weight, metric->unit);
    if (detailed)
        text_format(out, " in %" PRIu64 " of its %" PRIu64 " samples", metric->total.samples,
                    leader->total.samples + leader->left_out.samples);
    if (detailed)
        add_own_events(out, metric, detailed);
}

static void describe_whole(const struct profile *profile, const struct metric *metric,
                           const struct metric *leader, bool detailed, struct text *out) {
    const struct counter_times *times = &metric->times;
    text_format(out, "%s ", metric->name);
    if (metric->filter[0])
        text_format(out, "where %s ", metric->filter);
    if (metric->after_leader) {
        describe_counter(metric, leader, detailed, out);
        return;
    }
    if (!metric->mechanism[0]) {
        text_add(out, "from a file: ");
        quality_add_weight(out, metric->total.weight, metric->unit);
        text_add(out, detailed ? " in all; it does not say how they were measured" : " in all");
        return;
    }
    if (metric->frequency) {
        text_format(out, "at %" PRIu64 " Hz", metric->frequency);
    } else if (!metric->interval) {
        text_add(out, "at several rates");
    } else {
        text_add(out, "every ");
        quality_add_weight(out, metric->interval, metric->unit);
    }
    text_format(out, " by %s: %" PRIu64 " samples", metric->mechanism, metric->total.samples);
    add_count(out, metric->lost, true, "lost");
    add_broken(out, metric, detailed);
    add_count(out, metric->throttled, detailed, "times throttled");
    add_count(out, metric->over_limit, false, "cut short by memlimit");
    if (metric->unsplit)
        add_percentage(out, ", ", metric->unsplit, metric->total.samples,
                       " not split by line or inlined method");
    if (times->enabled && (detailed || times->running < times->enabled))
        add_percentage(out, ", multiplexed out ", times->enabled - times->running, times->enabled,
                       times->running < times->enabled ? " of the time and scaled for it" : " of the time");
    add_own_events(out, metric, detailed);
    if (metric->is_cpu_time)
        add_percentage(out, ", covering ", metric->total.weight, profile->process_cpu_time,
                       " of the process's CPU time");
    if (metric->fallback_threads)
        text_format(out, ", %" PRIu64 " threads by %s", metric->fallback_threads, metric->fallback);
    add_count(out, metric->unsampled_threads, false, "threads not sampled");
    add_count(out, metric->displaced, false, "times displaced by another signal handler");
    if (metric->failure[0])
        text_format(out, ", aborted%s%s", detailed ? ": " : "", detailed ? metric->failure : "");
}

static void describe(const struct profile *profile, size_t number, bool detailed, struct text *out) {
    struct metric whole = profile->metrics[number];
    amount_add(&whole.total, whole.left_out);
    describe_whole(profile, &whole, &profile->metrics[number - whole.after_leader], detailed, out);
    if (whole.left_out.weight)
        add_percentage(out, ", of which a filter has left out ", whole.left_out.weight, whole.total.weight,
                       "");
}

void quality_describe(const struct profile *profile, size_t metric, bool detailed, struct text *out) {
    if (detailed && profile->metrics[metric].after_leader) {
        describe(profile, metric - profile->metrics[metric].after_leader, true, out);
        text_add(out, "; ");
    }
    describe(profile, metric, detailed, out);
}

void quality_summarise(const struct profile *profile, struct text *out) {
    for (size_t i = 0; i < profile->metric_count; i++) {
        text_add(out, "; ");
        quality_describe(profile, i, false, out);
    }
    struct ratio ratios[MAX_RATIOS];
    for (size_t i = 0, count = ratios_find(profile, ratios); i < count; i++) {
        text_format(out, "; %s: ", ratios[i].name);
        ratio_describe(&ratios[i], ratio_total(profile, &ratios[i]), out);
    }
}
