// A report to read in a terminal: the quality statement, then the heaviest frames and stacks.
#include <inttypes.h>

#include "format/ratio_table.h"
#include "format/stacks.h"
#include "format/writers.h"
#include "profile/quality.h"

enum {
    FRAMES_SHOWN = 200, // by self weight, and as many more that have 1% in all
    STACKS_SHOWN = 50,
    HOTTEST_SHOWN = 10
};

struct stack_sum {
    struct amount amount;
    size_t stack;
};

static int heavier_first(uint64_t a, uint64_t b) {
    return (a < b) - (a > b);
}

static int compare_frames(const void *left, const void *right) {
    const struct frame_sum *a = left, *b = right;
    int order = heavier_first(a->self.weight, b->self.weight);
    return order ? order : heavier_first(a->total.weight, b->total.weight);
}

static int compare_stacks(const void *left, const void *right) {
    return heavier_first(((const struct stack_sum *)left)->amount.weight,
                         ((const struct stack_sum *)right)->amount.weight);
}

struct report {
    struct stacks *stacks;
    bool by_weight;
    struct text *out;
};

static void add_amount(const struct report *report, struct amount amount) {
    AUTO_TEXT struct text share = {};
    text_add_ratio(&share, 100.0 * (double)amount.weight, (double)report->stacks->total.weight, 2);
    text_format(report->out, "%12" PRIu64 " %6s%%  ", report->by_weight ? amount.weight : amount.samples,
                text_string(&share));
}

// By falling self weight; or null.
static struct frame_sum *sum_frames(struct stacks *stacks) {
    struct frame_sum *sums = stacks_sum_frames(stacks, stacks->metric);
    if (sums)
        qsort(sums, strings_count(&stacks->names), sizeof(*sums), compare_frames);
    return sums;
}

static void add_frame(const struct report *report, const struct frame_sum *sum) {
    add_amount(report, sum->self);
    add_amount(report, sum->total);
    text_format(report->out, "%s\n", strings_text(&report->stacks->names, sum->name));
}

static struct error *add_frames(const struct report *report) {
    struct stacks *stacks = report->stacks;
    size_t count = strings_count(&stacks->names);
    AUTO_FREE struct frame_sum *sums = sum_frames(stacks);
    if (!sums)
        return &error_no_memory;
    uint32_t shown[2 * FRAMES_SHOWN];
    size_t shown_count = 0;
    text_format(report->out, "\n%20s  %20s  frame\n", "self", "total");
    for (size_t i = 0; i < count && shown_count < ARRAY_SIZE(shown) && sums[i].name; i++) {
        if (i >= FRAMES_SHOWN && sums[i].total.weight < stacks->total.weight / 100)
            continue;
        add_frame(report, &sums[i]);
        shown[shown_count++] = sums[i].name;
    }
    return ratio_table_add(stacks, shown, shown_count, report->out);
}

static struct error *add_stacks(const struct report *report) {
    enum {
        AMOUNT_WIDTH = 22
    };
    struct stacks *stacks = report->stacks;
    size_t count = stacks_count(stacks), shown = MIN(count, STACKS_SHOWN);
    AUTO_FREE struct stack_sum *sums = calloc(count + 1, sizeof(*sums));
    if (!sums)
        return &error_no_memory;
    for (size_t i = 0; i < count; i++)
        sums[i] = (struct stack_sum){stacks_amount(stacks, i, stacks->metric), i};
    qsort(sums, count, sizeof(*sums), compare_stacks);
    text_format(report->out, "\nThe heaviest %zu of %zu stacks, innermost frame first:\n", shown, count);
    for (size_t i = 0; i < shown; i++) {
        text_add(report->out, "\n");
        add_amount(report, sums[i].amount);
        stacks_load(stacks, sums[i].stack);
        for (size_t place = 0; place < stacks->path.count; place++)
            text_format(report->out, "%*s%s\n", place ? AMOUNT_WIDTH : 0, "",
                        strings_text(&stacks->names, stacks->path.items[place]));
    }
    return nullptr;
}

static void add_heading(struct text *out, const char *label, const char *text) {
    if (!*text)
        return;
    text_add(out, label);
    style_add_line(out, text);
    text_add(out, "\n");
}

static struct error *add_report(const struct profile *profile, size_t metric, const struct style *style,
                                struct text *out) {
    CLEANUP(stacks_deinit) struct stacks stacks;
    TRY(stacks_init(&stacks, profile, metric, style));
    struct report report = {&stacks, style_weighs(style, profile, metric), out};
    add_heading(out, "Command:  ", profile_text(profile, profile->command));
    add_heading(out, "JVM:      ", profile_text(profile, profile->runtime));
    text_add(out, profile->duration ? "Duration: " : "");
    if (profile->duration)
        quality_add_weight(out, profile->duration, UNIT_NANOSECONDS);
    if (profile->duration && profile->last_sample) {
        text_format(
            out,
            ", with samples from %" PRIu64 ".%06" PRIu64 " to %" PRIu64 ".%06" PRIu64 " s on the %s clock",
            profile->first_sample / NS_PER_S, profile->first_sample % NS_PER_S / NS_PER_US,
            profile->last_sample / NS_PER_S, profile->last_sample % NS_PER_S / NS_PER_US, profile->clock);
    }
    text_add(out, profile->duration ? "\nQuality:  " : "Quality:  ");
    quality_describe(profile, metric, true, out);
    text_format(out, "\nNumbers:  %s\n", style_numbers(style, profile, metric));
    TRY(add_frames(&report));
    return add_stacks(&report);
}

struct error *text_report_write(const struct profile *profile, size_t metric, const struct style *style,
                                FILE *out) {
    AUTO_TEXT struct text text = {};
    add_heading(&text, "", style->title ? style->title : "");
    TRY(style->diff.is_on ? diff_report(profile, metric, style, FRAMES_SHOWN, true, &text)
                          : add_report(profile, metric, style, &text));
    if (text.failed)
        return &error_no_memory;
    fputs(text_string(&text), out);
    return nullptr;
}

struct error *text_report_hottest(const struct profile *profile, size_t metric, const struct style *style,
                                  struct text *out) {
    if (style->diff.is_on)
        return diff_report(profile, metric, style, HOTTEST_SHOWN, false, out);
    CLEANUP(stacks_deinit) struct stacks stacks;
    TRY(stacks_init(&stacks, profile, metric, style));
    struct report report = {&stacks, style_weighs(style, profile, metric), out};
    AUTO_FREE struct frame_sum *sums = sum_frames(&stacks);
    if (!sums)
        return &error_no_memory;
    for (size_t i = 0; i < MIN(strings_count(&stacks.names), HOTTEST_SHOWN) && sums[i].self.weight; i++) {
        if (i == 0)
            text_format(out, "%20s  %20s  %s, in %s\n", "self", "total", profile->metrics[metric].name,
                        style_numbers(style, profile, metric));
        add_frame(&report, &sums[i]);
    }
    return nullptr;
}
