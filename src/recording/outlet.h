// The way out for a profile: to the command-line tool while there is one, and otherwise into files.
#pragma once

#include "channel/channel.h"
#include "recording/destination.h"

struct outlet {
    struct destination files;
    struct channel *channel; // or null
    bool is_named;           // the names of the next write are settled
    bool has_checkpoint;     // under those names
    uint64_t tools_cost;     // the CPU time that the tool took for the last write
};

// The options must outlive it.
void outlet_init(struct outlet *outlet, const struct options *options, struct channel *channel,
                 unsigned terms);
void outlet_deinit(struct outlet *outlet);

// Logs the summary. The tool has a style of its own.
[[nodiscard]] struct error *outlet_write(struct outlet *outlet, struct profile *profile,
                                         const struct style *style, enum occasion occasion);
