// The writers, one for each format. They leave write errors in the stream for the caller to find.
#pragma once

#include <stdio.h>

#include "format/style.h"

// A format that holds every metric ignores `metric`.
typedef struct error *format_writer(const struct profile *profile, size_t metric, const struct style *style,
                                    FILE *out);

format_writer collapsed_write, text_report_write, html_write, pprof_write, otlp_write, jfr_write,
    perfetto_write;

// Appends a short table of the frames with the most self weight, or in a diff the most change in it.
[[nodiscard]] struct error *text_report_hottest(const struct profile *profile, size_t metric,
                                                const struct style *style, struct text *out);

// The text report's body for a diff, with at most that many frames in a table.
[[nodiscard]] struct error *diff_report(const struct profile *profile, size_t metric,
                                        const struct style *style, size_t most, bool with_totals,
                                        struct text *out);
