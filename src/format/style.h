// How a profile is presented: the names of frames, and which stacks are shown.
#pragma once

#include "profile/profile.h"

// In a diff, the first half of the profile's metrics is from before, and the second half is the same from
// after.
struct diff {
    bool is_on, as_shares;
    uint64_t work_before, work_after; // in thousandths; 0 if not given
};

struct style {
    bool threads, lines, signatures, simple, dotted, annotated, libraries, total, reverse;
    const char *title;
    uint64_t min_width; // millionths of the whole
    struct patterns include, exclude;
    struct diff diff;
    bool has_more_parts; // of a file that is streamed
};

// How many of a profile's metrics are shown, one by one or as pairs.
static inline size_t style_metric_count(const struct style *style, const struct profile *profile) {
    return profile->metric_count / (style->diff.is_on ? 2 : 1);
}

// The metric from after, in a diff; otherwise the same.
static inline size_t style_partner(const struct style *style, const struct profile *profile, size_t metric) {
    return metric + profile->metric_count - style_metric_count(style, profile);
}

// Whether the numbers are weights, and not counts of samples. Allocations weigh the same only by chance.
static inline bool style_weighs(const struct style *style, const struct profile *profile, size_t metric) {
    uint64_t weight = profile->metrics[metric].sample_weight;
    return style->total || !weight || profile->metrics[metric].unit == UNIT_BYTES ||
           weight != profile->metrics[style_partner(style, profile, metric)].sample_weight;
}

static inline const char *style_numbers(const struct style *style, const struct profile *profile,
                                        size_t metric) {
    static const char *const units[] = {"events", "nanoseconds", "bytes"};
    return style_weighs(style, profile, metric) ? units[profile->metrics[metric].unit] : "samples";
}

// What `ann` puts after each kind of Java frame.
extern const char *const style_annotations[FRAME_NATIVE];

// Append text that cannot add a frame or a line to collapsed output.
void style_name_frame(const struct style *style, const struct profile *profile, uint32_t frame,
                      struct text *out);
void style_name_thread(const struct profile *profile, uint32_t thread, struct text *out);
void style_name_label(const struct profile *profile, uint32_t label, struct text *out);

// Appends any bytes as valid UTF-8 on one line.
void style_add_line(struct text *out, const char *string);
