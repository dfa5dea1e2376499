// The files that a profile is written to, by the agent or by the command-line tool.
#pragma once

#include "native/kallsyms.h"
#include "recording/options.h"

enum occasion {
    OCCASION_PART,       // only for the files that are streamed
    OCCASION_CHECKPOINT, // leaves out pipes and devices
    OCCASION_ROTATION,
    OCCASION_DUMP,
    OCCASION_STOP,
    OCCASION_EXIT, // what cannot be written goes to the temporary folder
};

// All but `options` may start as zero.
struct destination {
    const struct options *options; // for its files and format
    struct naming naming;
    bool is_temporary; // the default file is in the temporary folder
    struct text default_file;
    struct kernel_symbols kernel;

    // A streamed file gets each profile's journal added to it, under the name of its first part. Once that
    // has failed, or the file has been replaced, it is written whole like any other.
    struct {
        struct naming naming;
        bool has_begun, is_whole[MAX_STREAMED];
        struct file_identity files[MAX_STREAMED]; // all zero if another process has written them
    } streams;
};

void destination_deinit(struct destination *destination);

// The file that is written if the options name none: in the working folder, if that can be written.
[[nodiscard]] struct error *destination_default(struct destination *destination,
                                                const struct profile *profile, struct output *output);

// Refuses files that cannot be written. Of the profile, only its metrics' names count.
[[nodiscard]] struct error *destination_check(struct destination *destination, const struct profile *profile);

// The calling thread's CPU time, less that for reading the kernel's symbols, which any recording pays once.
uint64_t destination_cpu_time(const struct destination *destination);

// About how many nanoseconds a write takes, for each byte of the profile.
uint64_t destination_cost_per_byte(const struct destination *destination, size_t metric_count);

// Notes that another process has written a profile to these files.
void destination_follow(struct destination *destination, const struct profile *profile,
                        enum occasion occasion);

// Names the kernel's functions and writes. Tries every file, and returns the first failure. Appends a summary
// to `said` if any was written, unless this is a part or a checkpoint.
[[nodiscard]] struct error *destination_write(struct destination *destination, struct profile *profile,
                                              const struct style *style, enum occasion occasion,
                                              struct text *said);
