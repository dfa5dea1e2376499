// A thread of the profiler's that looks at all the others, once in each interval, and writes samples of those
// that are not on a CPU. It sends them no signal.
#pragma once

#include "base/index.h"
#include "sampler/worker.h"
#include "watch/pace.h"
#include "watch/watched.h"

struct watcher {
    struct engine *engine;
    struct perf_plan switch_plan; // has no event if switches cannot be noted
    long allowance;
    struct watched *_Atomic arrivals;
    atomic_bool has_strangers; // threads that were running before they arrived
    _Atomic uint64_t random;

    struct worker worker; // its mutex guards the rest
    struct pace pace;
    struct round round;
    VEC(struct watched *) all;
    struct index by_tid; // places in `all` plus one; some are out of date
    size_t unflushed;    // of `all`, in a flush that is not over
};

// switch_plan may be null.
void watcher_init(struct watcher *watcher, struct engine *engine, uint64_t interval,
                  const struct perf_plan *switch_plan);
// It must have been stopped and flushed, with all its threads gone.
void watcher_deinit(struct watcher *watcher);

// Any thread may call these two. The first returns null if memory is short; the second has it looked at.
struct watched *watcher_add(struct watcher *watcher, pid_t tid);
void watcher_admit(struct watcher *watcher, struct watched *watched);

// As in engine_ops. To stop it, stop its worker.
[[nodiscard]] struct error *watcher_start(struct watcher *watcher);
bool watcher_flush(struct watcher *watcher, bool forgets);
