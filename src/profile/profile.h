// The profile: a tree of interned frames, with a row for each stack, thread and slice of time, and a column
// for each metric. It knows no JVM. Memory follows the distinct paths added and stops at a limit; totals are
// always kept.
//
// Functions, frames, labels and threads have ids from 1, which index their arrays. Whatever interns one
// returns 0 when the profile is full. All text in a profile is valid UTF-8.
#pragma once

#include "base/error.h"
#include "base/strings.h"
#include "base/text.h"
#include "profile/metric.h"
#include "profile/tree.h"

// The viewer has the same list.
enum frame_kind {
    FRAME_INTERPRETED,
    FRAME_C1,
    FRAME_C2,
    FRAME_INLINED,
    FRAME_JAVA_NATIVE, // a method declared native
    FRAME_COMPILING,   // a method that a compiler thread is working on
    FRAME_JAVA,        // from a file that does not say how it ran
    FRAME_NATIVE,
    FRAME_JVM, // libjvm and its generated stubs
    FRAME_KERNEL,
    FRAME_CLASS,  // of an object that was allocated or waited for
    FRAME_MARKER, // made up, and named in brackets
};

static inline bool frame_kind_is_java(enum frame_kind kind) {
    return kind < FRAME_NATIVE;
}

// String ids.
struct function {
    uint32_t owner; // a class or a library
    uint32_t name, signature;
};

struct frame {
    uint32_t function;
    uint32_t outer; // the frame that this one is inlined into; a path holds only the innermost
    uint32_t line;  // plus one, or 0
    uint8_t kind;
};

// A key and a value that the application has put on its work. These and the next are string ids.
struct label {
    uint32_t key, value;
    uint32_t outer; // the label that was there before, or 0
};

// A thread under one set of labels.
struct profile_thread {
    uint32_t name;
    int32_t tid;      // 0 for virtual threads
    uint32_t label;   // the innermost, or 0
    uint32_t process; // a string, if profiles have been merged
};

struct row {
    uint32_t node, thread; // thread is 0 if unknown
    uint32_t slice;
};

// A sample by itself, for the formats that have each one's time.
struct occurrence {
    uint64_t time, span; // as for profile_spread()
    struct amount amount;
    uint32_t node, thread;
    uint16_t cpu; // plus one, or 0
    uint8_t metric;
};

enum {
    MAX_SLICES = 256,
    MAX_LABELS = 64,         // on one sample
    DEEPEST_STACK = 1 << 18, // twice what a sampler keeps
};

// Slices become twice as long whenever there would be too many, or their rows would take too much memory. All
// in nanoseconds.
struct timeline {
    uint64_t began_at; // since 1970, or 0
    uint64_t span;     // pauses included
    uint64_t slice;    // 0 if the samples have no times
};

// Kernel functions are named last of all, by whoever writes the profile: that may be allowed to see more.
struct kernel_function {
    uint64_t address;
    uint64_t function;
};

// The marker below a compiled method whose records do not say where in it the sample was.
#define UNSPLIT_NAME "unsplit"
// The marker below a wall-clock sample of a thread that was on a CPU. Both leave self time to their callers.
#define RUNNING_NAME "running"

// Tells a file from one that has taken its name. All zero if there is none.
struct file_identity {
    uint64_t device, inode;
};

enum {
    MAX_STREAMED = 4 // files of a recording
};

struct profile {
    struct strings strings;
    VEC(struct function) functions;
    VEC(struct frame) frames;
    VEC(struct label) labels;
    VEC(struct profile_thread) threads;
    VEC(struct row) rows;
    VEC(struct amount) amounts; // row by row, metric_count in each
    VEC(struct kernel_function) unnamed;
    VEC(struct occurrence) journal; // of the samples since it was last taken, if one is kept
    struct index function_index, frame_index, label_index, thread_index;
    struct index row_index; // has the latest row of each stack and thread
    struct tree tree;
    struct text scratch;
    size_t memory_limit;
    uint32_t truncated_frame, lost_frame;

    // From here on there are no pointers.
    struct metric metrics[MAX_METRICS];
    size_t metric_count;
    uint64_t keeps_journal;
    struct file_identity
        streamed[MAX_STREAMED];          // files that have all its samples already, each with its own time
    uint64_t duration, process_cpu_time; // nanoseconds, while sampling
    char clock[16];                      // that the next two are on, in nanoseconds
    uint64_t first_sample, last_sample;
    struct timeline timeline;
    uint32_t command, runtime, process; // string ids; the last is "host:pid"
};

// Fill in the metrics afterwards. Call profile_deinit() whatever happens.
[[nodiscard]] struct error *profile_init(struct profile *profile, size_t metric_count, size_t memory_limit);
void profile_deinit(struct profile *profile);

// The copy can be read and can take strings, but no stacks. It has no journal. Call profile_deinit() on it
// whatever happens.
[[nodiscard]] struct error *profile_copy(const struct profile *profile, struct profile *copy);

size_t profile_bytes(const struct profile *profile);
// Of all the metrics that are sampled.
uint64_t profile_samples(const struct profile *profile);

struct name {
    const char *bytes;
    size_t length;
};

static inline struct name name_of(const char *text) {
    return (struct name){text, __builtin_strlen(text)};
}

// Takes any bytes. Not subject to the limit: returns false only if memory itself is short.
[[nodiscard]] bool profile_string(struct profile *profile, struct name text, uint32_t *id);

uint32_t profile_function(struct profile *profile, struct name owner, struct name name,
                          struct name signature);
// A new function each time, whose name the caller will set before the profile is read.
uint32_t profile_unnamed_function(struct profile *profile, const char *owner);
uint32_t profile_frame(struct profile *profile, struct frame frame);
// The frame shown as "[text]".
uint32_t profile_marker(struct profile *profile, const char *text);
uint32_t profile_label(struct profile *profile, struct name key, struct name value, uint32_t outer);
// `rest` has all but the name.
uint32_t profile_thread(struct profile *profile, struct name name, struct profile_thread rest);

struct sighting {
    uint32_t thread;
    uint64_t time;  // since the timeline began
    uint32_t *path; // frames, root first, with room for one more. It may hold zeros, and may be changed
    size_t length;
    uint16_t cpu; // plus one, or 0
};

// Finds or makes the row, which lasts until the next call. Returns false if the path did not fit: then it is
// cut off, and [truncated] takes the place of the rest.
bool profile_place(struct profile *profile, struct sighting sighting, size_t *row);
// The amount has at least one sample.
void profile_count(struct profile *profile, size_t row, size_t metric, struct amount amount);
// Both, and profile_note(), for `count` metrics in a row.
void profile_add(struct profile *profile, struct sighting sighting, size_t first_metric,
                 const struct amount *amounts, size_t count);

// Counts for the stack and thread of a row that there has been, evenly over the `span` that ends at `time`.
void profile_spread(struct profile *profile, struct row row, uint64_t time, uint64_t span, size_t metric,
                    struct amount amount);
// Adds to the journal, if one is kept. Beyond an eighth of the memory limit, samples only add up there as
// [lost].
void profile_note(struct profile *profile, struct occurrence occurrence);
// Takes back all that has been counted for a metric.
void profile_clear_metric(struct profile *profile, size_t metric);

// Makes the timeline reach that far.
void profile_extend(struct profile *profile, uint64_t span);
// Makes the slices twice as long.
void profile_coarsen(struct profile *profile);

static inline const char *profile_text(const struct profile *profile, uint32_t string) {
    return strings_text(&profile->strings, string);
}

// 0 if it is not known, or if there are several.
static inline uint32_t profile_pid(const struct profile *profile) {
    const char *colon = __builtin_strrchr(profile_text(profile, profile->process), ':');
    return colon ? (uint32_t)strtoul(colon + 1, nullptr, 10) : 0;
}

static inline struct amount *profile_amount(const struct profile *profile, size_t row, size_t metric) {
    return &profile->amounts.items[row * profile->metric_count + metric];
}

static inline bool profile_has_samples(const struct profile *profile, size_t row) {
    uint64_t samples = 0;
    for (size_t i = 0; i < profile->metric_count; i++)
        samples |= profile_amount(profile, row, i)->samples;
    return samples;
}
