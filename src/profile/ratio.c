#include "profile/ratio.h"

#include <stdio.h>
#include <string.h>

struct finder {
    const struct profile *profile;
    struct ratio *ratios;
    size_t count;
};

static bool are_grouped(const struct profile *profile, size_t a, size_t b) {
    return a - profile->metrics[a].after_leader == b - profile->metrics[b].after_leader;
}

// The metric that counts this in the same modes as the numerator, from its own group if that has one.
static bool find_denominator(const struct profile *profile, size_t numerator, const char *counted,
                             size_t *found) {
    const struct metric *top = &profile->metrics[numerator];
    *found = RATIO_OF_NOTHING;
    for (size_t i = 0; i < profile->metric_count; i++) {
        const struct metric *metric = &profile->metrics[i];
        if (strcmp(metric->generic_name, counted) == 0 && metric->in_user == top->in_user &&
            metric->in_kernel == top->in_kernel &&
            (*found == RATIO_OF_NOTHING || are_grouped(profile, numerator, i)))
            *found = i;
    }
    return *found != RATIO_OF_NOTHING;
}

// `counted` is null for no denominator. The name is the numerator's and then `ending`, unless that has no
// blank.
static void add(struct finder *finder, size_t numerator, const char *counted, double factor,
                const char *ending) {
    const struct metric *top = &finder->profile->metrics[numerator];
    struct ratio ratio = {.numerator = numerator, .denominator = RATIO_OF_NOTHING, .factor = factor};
    if (finder->count == MAX_RATIOS ||
        (counted && !find_denominator(finder->profile, numerator, counted, &ratio.denominator)))
        return;
    ratio.is_grouped = counted && are_grouped(finder->profile, numerator, ratio.denominator);
    if (ending[0] == ' ')
        snprintf(ratio.name, sizeof(ratio.name), "%s%s", top->name, ending);
    else
        snprintf(ratio.name, sizeof(ratio.name), "%s%s", ending, top->name + strcspn(top->name, ":"));
    finder->ratios[finder->count++] = ratio;
}

// What the misses are a share of: "LLC-load-misses" of "LLC-loads".
static bool name_accesses(const char *misses, char accesses[METRIC_NAME_SIZE]) {
    const char *ending = strstr(misses, "-misses");
    if (!ending)
        return false;
    int length = (int)(ending - misses);
    const char *plural = strcmp(misses, "cache-misses") == 0 ? "-references"
                         : misses[length - 1] == 'h'         ? "es"
                                                             : "s";
    snprintf(accesses, METRIC_NAME_SIZE, "%.*s%s", length, misses, plural);
    return true;
}

size_t ratios_find(const struct profile *profile, struct ratio ratios[MAX_RATIOS]) {
    struct finder finder = {profile, ratios};
    for (size_t i = 0; i < profile->metric_count; i++) {
        const struct metric *metric = &profile->metrics[i];
        char accesses[METRIC_NAME_SIZE];
        if (strcmp(metric->generic_name, "instructions") == 0)
            add(&finder, i, "cycles", 1, "IPC");
        if (name_accesses(metric->generic_name, accesses)) {
            add(&finder, i, "instructions", 1000, " per 1000 instructions");
            add(&finder, i, accesses, 100, " rate, %");
        }
        // At the mean frequency of the whole run.
        if (strcmp(metric->generic_name, "cycles") == 0 && metric->cpu_time && metric->total.weight)
            add(&finder, i, nullptr, (double)metric->cpu_time / (double)metric->total.weight / NS_PER_MS,
                " as time, ms");
        if (strcmp(metric->generic_name, "latency") == 0 && finder.count < MAX_RATIOS)
            ratios[finder.count++] =
                (struct ratio){"mean latency, cycles", i, i - metric->after_leader, 1, true};
    }
    return finder.count;
}

void ratio_add_row(const struct profile *profile, const struct ratio *ratio, size_t row,
                   struct ratio_sums *sums) {
    struct amount top = *profile_amount(profile, row, ratio->numerator), bottom = {};
    if (ratio->denominator != RATIO_OF_NOTHING)
        bottom = *profile_amount(profile, row, ratio->denominator);
    if (ratio->is_grouped && (!top.samples || !bottom.samples))
        return;
    sums->numerator += top.weight;
    sums->denominator += bottom.weight;
}

struct ratio_sums ratio_total(const struct profile *profile, const struct ratio *ratio) {
    struct ratio_sums sums = {};
    for (size_t row = 0; row < profile->rows.count; row++)
        ratio_add_row(profile, ratio, row, &sums);
    return sums;
}

void ratio_describe(const struct ratio *ratio, struct ratio_sums sums, struct text *out) {
    uint64_t denominator = ratio->denominator == RATIO_OF_NOTHING ? 1 : sums.denominator;
    if (denominator)
        text_add_ratio(out, ratio->factor * (double)sums.numerator, (double)denominator, 2);
    else
        text_add(out, "-");
}
