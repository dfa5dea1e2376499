// The text report of a diff: frames, ranked by how much they have changed.
#include <math.h>

#include "format/stacks.h"
#include "format/writers.h"

struct change {
    double before, after; // self or total
    uint32_t name;
};

static int larger_first(const void *left, const void *right) {
    const struct change *a = left, *b = right;
    double one = fabs(a->after - a->before), other = fabs(b->after - b->before);
    return one != other ? (one < other) - (one > other) : (a->name > b->name) - (a->name < b->name);
}

struct report {
    struct stacks stacks;
    struct frame_sum *before, *after;
    struct change *changes;
    bool by_weight;
};

static void report_deinit(struct report *report) {
    stacks_deinit(&report->stacks);
    free(report->before);
    free(report->after);
    free(report->changes);
}

static double number_of(const struct report *report, struct amount amount) {
    return (double)(report->by_weight ? amount.weight : amount.samples);
}

static void add_change(const struct report *report, struct change change, struct text *out) {
    const struct stacks *stacks = &report->stacks;
    if (stacks->style->diff.as_shares) {
        double percent = 100 / MAX(number_of(report, stacks->partners_total), 1);
        text_format(out, "%13.2f%% %13.2f%% %+13.2f%%", change.before * percent, change.after * percent,
                    (change.after - change.before) * percent);
    } else {
        text_format(out, "%14.0f %14.0f %+14.0f", change.before, change.after, change.after - change.before);
    }
    if (change.name && !(report->before[change.name].total.weight && report->after[change.name].total.weight))
        text_format(out, " %9s", change.after > 0 ? "added" : "removed");
    else if (change.before > 0)
        text_format(out, " %+8.1f%%", 100 * (change.after / change.before - 1));
    else
        text_format(out, " %9s", "");
    text_format(out, "  %s\n", change.name ? strings_text(&stacks->names, change.name) : "all");
}

static void add_table(struct report *report, bool of_self, size_t most, struct text *out) {
    const struct stacks *stacks = &report->stacks;
    size_t count = strings_count(&stacks->names);
    double scale = stacks_scale(stacks);
    for (uint32_t name = 0; name < count; name++) {
        const struct frame_sum *before = &report->before[name], *after = &report->after[name];
        report->changes[name] =
            (struct change){scale * number_of(report, of_self ? before->self : before->total),
                            number_of(report, of_self ? after->self : after->total), name};
    }
    qsort(report->changes, count, sizeof(*report->changes), larger_first);
    text_format(out, "\n%14s %14s %14s %9s  %s\n", "before", "after", "change", "",
                of_self ? "self" : "total");
    add_change(
        report,
        (struct change){scale * number_of(report, stacks->total), number_of(report, stacks->partners_total)},
        out);
    for (const struct change *change = report->changes; change < report->changes + MIN(count, most);
         change++) {
        if (fabs(change->after - change->before) > 1e-9 * change->after)
            add_change(report, *change, out);
    }
}

struct error *diff_report(const struct profile *profile, size_t metric, const struct style *style,
                          size_t most, bool with_totals, struct text *out) {
    CLEANUP(report_deinit) struct report report = {.by_weight = style_weighs(style, profile, metric)};
    TRY(stacks_init(&report.stacks, profile, metric, style));
    report.before = stacks_sum_frames(&report.stacks, metric);
    report.after = stacks_sum_frames(&report.stacks, style_partner(style, profile, metric));
    report.changes = calloc(strings_count(&report.stacks.names), sizeof(*report.changes));
    if (!report.before || !report.after || !report.changes)
        return &error_no_memory;
    text_format(out, "%s, in %s", profile->metrics[metric].name,
                style->diff.as_shares ? "shares of each profile" : style_numbers(style, profile, metric));
    if (style->diff.work_before)
        text_format(out, "; before is scaled by %g, to the same work", stacks_scale(&report.stacks));
    text_add(out, "\n");
    add_table(&report, true, most, out);
    if (with_totals)
        add_table(&report, false, most, out);
    return out->failed ? &error_no_memory : nullptr;
}
