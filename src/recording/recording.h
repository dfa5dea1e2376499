// One recording: its options, engines, sampler and profile, and the way out for that.
#pragma once

#include "java/java.h"
#include "recording/outlet.h"
#include "sampler/sampler.h"

struct recording {
    struct options options;
    struct java *java;
    struct engine *engines[MAX_STREAMS];
    struct metric metrics[MAX_METRICS]; // with nothing counted
    size_t metric_count;
    struct profile profile;
    struct profile unwritten; // the part of a loop before, until it has been written; or all zero
    struct sampler *sampler;
    bool is_sampling, streams;
    struct outlet outlet;
    unsigned other_writes; // to files that a later command named
};

struct recording_terms {
    bool needs_all_events;
    struct channel *channel; // of the tool that gave the command, or null
    unsigned terms;
    void (*on_failure)(void *owner); // as in sampler_settings
    void *owner;
};

// Takes over the options, and prepares everything short of sampling. An event that this machine cannot give
// is an error if `needs_all_events`; otherwise it is logged and left out, and *recording is null if all are.
[[nodiscard]] struct error *recording_create(struct java *java, struct options *options,
                                             struct recording_terms terms, struct recording **recording);
void recording_destroy(struct recording *recording);

// These do nothing if it is so already.
[[nodiscard]] struct error *recording_resume(struct recording *recording);
void recording_pause(struct recording *recording);

// Moves the profile so far into `taken`, and goes on with an empty one. After a failure `taken` is all zero.
[[nodiscard]] struct error *recording_take(struct recording *recording, struct profile *taken);

// Writes the profile so far. A rotation also takes it, unless the part before still cannot be written.
[[nodiscard]] struct error *recording_write(struct recording *recording, struct outlet *outlet,
                                            const struct style *style, enum occasion occasion);

struct progress {
    uint64_t samples, duration;
    size_t bytes, journal_bytes;
    struct text *summary; // appended to, unless null
};

struct progress recording_progress(struct recording *recording, struct text *summary);
