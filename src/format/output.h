// Output files: which format a name asks for, what its placeholders mean, and writing it whole or not at all.
#pragma once

#include <time.h>

#include "format/writers.h"

struct format {
    const char *word;       // the option that asks for it
    const char *endings[3]; // the first is the usual one
    format_writer *write;
    bool holds_every_metric;
    unsigned cost; // about how many nanoseconds a file takes, for each byte of the profile
    bool shows_diffs;
    bool is_streamed; // a recording appends each part of its journal
};

#define FORMAT_WORDS "flamegraph, collapsed, text, pprof, jfr, otlp or perfetto"

extern const struct format format_html, format_collapsed, format_text, format_pprof, format_otlp, format_jfr,
    format_perfetto;

// From the last dot of the file's name, but all of ".pb.gz"; or empty.
const char *path_ending(const char *path);

// The format that the file's ending names, or null.
const struct format *format_of_path(const char *path);

struct output {
    const char *pattern; // a path, with %p, %t, %n, %h and %e
    const struct format *format;
    bool is_guessable; // the user did not choose it, so a link by that name is nobody's to follow
    bool is_appended;
};

// What tells apart the files of a series, if their pattern does not.
enum series {
    SERIES_NONE,
    SERIES_SLOW, // %t is enough
    SERIES_FAST,
};

// What the placeholders stand for. A value that a name needs and its pattern lacks goes before its ending.
struct naming {
    pid_t pid;
    bool needs_pid;
    enum series series;
    unsigned sequence;
    time_t time;
};

// For checking files before the metrics are known, which only change their names.
extern const struct profile output_stand_in;

// Refuses a pattern that is malformed or cannot be written.
[[nodiscard]] struct error *output_check(struct output output, const struct profile *profile,
                                         const struct naming *naming);

// Writes a file for each metric, or one for all. Appends the paths to `written`, with commas between.
[[nodiscard]] struct error *output_write(struct output output, const struct profile *profile,
                                         const struct style *style, const struct naming *naming,
                                         struct text *written);

// Of the file that is there now.
struct file_identity output_identify(struct output output, const struct profile *profile,
                                     const struct naming *naming);
