// Runs engines on every thread, and gathers their samples into a profile on a thread of its own.
// One sampler runs at a time. Its functions must not be called side by side.
#pragma once

#include "hotspot/hotspot.h"
#include "profile/profile.h"
#include "sampler/engine.h"
#include "sampler/thread_filter.h"

struct sampler;

struct sampler_settings {
    uint32_t depth;
    uint64_t drain_period; // nanoseconds
    size_t catalog_size;   // of each half; it turns when a quarter is used
    bool java_only, bci_as_line;
    struct thread_filter filter; // borrowed
    clockid_t clock;             // the engines'
    // Called after each of the collector's passes once there is a failure, unless null. It must not wait.
    void (*on_failure)(void *owner);
    void *owner;
};

// Prepares the process, once and for good: guarded loads, and the hooks that follow threads and libraries.
[[nodiscard]] struct error *sampler_install(const struct hotspot *vm);

// Has the running sampler, if any, read the calling Java thread's name now. Any thread may call this.
void sampler_note_own_name(void);

// The engines give the profile's metrics, in order. The VM, the profile and the engines must outlive it.
[[nodiscard]] struct error *sampler_create(const struct hotspot *vm, struct profile *profile,
                                           struct engine *const *engines, struct sampler_settings settings,
                                           struct sampler **sampler);
// It must not be running.
void sampler_destroy(struct sampler *sampler);

[[nodiscard]] struct error *sampler_start(struct sampler *sampler);
// Afterwards no event, timer or thread of the sampler's is left. It can be started again.
void sampler_stop(struct sampler *sampler);

// Why it must be stopped for good, or null. Any thread may ask.
const char *sampler_failure(const struct sampler *sampler);

// Brings the profile's figures up to date, but not its names, and calls `look` while they do not change.
void sampler_look(struct sampler *sampler, void (*look)(const struct profile *profile, void *context),
                  void *context);

// These bring the whole profile up to date. While the sampler is stopped, that can be read in place.
[[nodiscard]] struct error *sampler_update(struct sampler *sampler);
// Call profile_deinit() on the copy whatever happens.
[[nodiscard]] struct error *sampler_copy(struct sampler *sampler, bool takes_journal, struct profile *copy);
// Exchanges its content with that of a new profile with the same metrics. Each sample is in just one of them.
[[nodiscard]] struct error *sampler_exchange(struct sampler *sampler, struct profile *other);

// Takes CPU time that the profiler has used on another thread out of the process's.
void sampler_discount(struct sampler *sampler, uint64_t cpu_time);
