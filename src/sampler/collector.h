// The reader's side of sampling: from records in the ring to stacks in the profile.
#pragma once

#include "sampler/capture.h"
#include "sampler/memory_map.h"
#include "sampler/namer.h"
#include "sampler/survivors.h"
#include "sampler/thread_filter.h"

struct collector {
    struct capture *capture;
    struct namer namer;
    struct memory_map memory;
    struct survivors survivors;
    uint32_t depth; // the most user frames that a stack keeps
    uint32_t *path;
    struct thread_filter filter;
    uint64_t origin; // of the timeline, on the samples' clock
};

[[nodiscard]] struct error *collector_init(struct collector *collector, struct capture *capture,
                                           struct profile *profile, uint32_t depth, bool bci_as_line);
void collector_deinit(struct collector *collector);

// Stops when it has emptied `enough` bytes of the ring, and returns how many it has.
size_t collector_drain(struct collector *collector, size_t enough);
