#include "watch/watcher.h"

#include "os/clock.h"
#include "os/process.h"
#include "perf/allowance.h"

enum {
    CORE_SHARE = 10,          // it takes at most one part in so many
    CLOCKS_OF_SLEEPERS = 256, // read in one round
    LARGEST_FLUSH = 8 << 20,
};

#define BURST (200 * NS_PER_MS)
#define LONGEST_SLEEP (100 * NS_PER_MS) // or threads that have ended would pile up

void watcher_init(struct watcher *watcher, struct engine *engine, uint64_t interval,
                  const struct perf_plan *switch_plan) {
    *watcher = (struct watcher){engine, .random = clock_now(CLOCK_REALTIME),
                                .pace = {interval, CORE_SHARE, BURST}, .round = {engine, interval}};
    worker_init(&watcher->worker);
    if (switch_plan) {
        watcher->switch_plan = *switch_plan;
        watcher->allowance = perf_allowance(switch_plan);
    }
}

static void release(struct watcher *watcher, struct watched *watched) {
    if (watched->subject.switches) {
        perf_group_close(&watched->switches, &watcher->switch_plan);
        perf_take(&watcher->switch_plan, -1);
    }
    free(watched);
}

void watcher_deinit(struct watcher *watcher) {
    // Those for which there never was room.
    for (struct watched *watched = watcher->arrivals, *next; watched; watched = next) {
        next = watched->next_arrival;
        release(watcher, watched);
    }
    glance_deinit(&watcher->round.glance);
    vec_deinit(&watcher->all);
    index_deinit(&watcher->by_tid);
    worker_deinit(&watcher->worker);
}

static void open_switches(struct watcher *watcher, struct watched *watched) {
    const struct perf_plan *plan = &watcher->switch_plan;
    if (perf_take(plan, 1) <= watcher->allowance &&
        perf_group_open(&watched->switches, plan, (struct target){watched->subject.tid}, 1))
        watched->subject.switches = &watched->switches.ring;
    else
        perf_take(plan, -1);
}

struct watched *watcher_add(struct watcher *watcher, pid_t tid) {
    struct watched *watched = aligned_alloc(alignof(struct watched), sizeof(*watched));
    if (!watched)
        return nullptr;
    // A random part of a sample to start with rounds each thread's time in the queue fairly.
    uint64_t state = atomic_fetch_add(&watcher->random, HASH_MULTIPLIER);
    *watched = (struct watched){.subject.tid = tid,
                                .task.tid = tid,
                                .cpu_time = UINT64_MAX,
                                .credit = (int64_t)(random_next(&state) % watcher->round.interval)};
    if (watcher->switch_plan.count)
        open_switches(watcher, watched);
    return watched;
}

void watcher_admit(struct watcher *watcher, struct watched *watched) {
    bool is_stranger = watched->subject.tid != process_own_tid() ||
                       vm_current_java_thread(watcher->engine->capture->unwinder.vm);
    watched->next_arrival = atomic_load(&watcher->arrivals);
    while (!atomic_compare_exchange_weak(&watcher->arrivals, &watched->next_arrival, watched))
        continue;
    if (is_stranger)
        atomic_store(&watcher->has_strangers, true);
}

static struct watched *find(const struct watcher *watcher, pid_t tid) {
    struct index_probe probe = index_probe(&watcher->by_tid, hash_add(0, (uint64_t)tid));
    for (uint32_t id; (id = index_next(&probe));) {
        struct watched *watched = id <= watcher->all.count ? watcher->all.items[id - 1] : nullptr;
        if (watched && watched->subject.tid == tid && !atomic_load(&watched->is_gone))
            return watched;
    }
    return nullptr;
}

// A thread that is missing from the index only lacks its Java names and anchor.
static void index_place(struct watcher *watcher, size_t place) {
    enum {
        SLACK = 64
    };
    size_t begin = place, end = place + 1;
    if (watcher->by_tid.count > 2 * watcher->all.count + SLACK) {
        index_clear(&watcher->by_tid);
        begin = 0;
        end = watcher->all.count;
    }
    while (begin < end &&
           index_insert(&watcher->by_tid, hash_add(0, (uint64_t)watcher->all.items[begin]->subject.tid),
                        (uint32_t)begin + 1))
        begin++;
}

static void take_arrivals(struct watcher *watcher) {
    for (struct watched *watched = atomic_exchange(&watcher->arrivals, nullptr), *next; watched;
         watched = next) {
        next = watched->next_arrival;
        if (vec_push(&watcher->all, watched))
            index_place(watcher, watcher->all.count - 1);
        else
            watcher_admit(watcher, watched);
    }
}

// Only the watcher's own thread can close files.
static size_t drop(struct watcher *watcher, size_t place) {
    struct watched *watched = watcher->all.items[place];
    task_close_files(&watcher->round.reader, &watched->task);
    size_t bytes = watched_finish(watched, &watcher->round);
    release(watcher, watched);
    watcher->all.items[place] = watcher->all.items[--watcher->all.count];
    if (place < watcher->all.count)
        index_place(watcher, place);
    return bytes;
}

struct introduction {
    const struct watcher *watcher;
    bool is_thorough;
};

// A new thread arrives here before the JVM lists it, so all that are older than a known one are known.
static bool introduce(uintptr_t java_thread, void *context) {
    const struct introduction *introduction = context;
    const struct hotspot *vm = introduction->watcher->engine->capture->unwinder.vm;
    struct watched *watched = find(introduction->watcher, vm_thread_id(vm, java_thread));
    bool is_known = watched && watched->subject.java_thread == java_thread;
    if (watched && !is_known) {
        watched->subject.java_thread = java_thread;
        watched->cpu_time = UINT64_MAX;
    }
    return !is_known || introduction->is_thorough;
}

static void look_at_all(struct watcher *watcher, uint64_t intervals) {
    enum {
        THOROUGH_EVERY = 256, // rounds: the list is read while it changes
        AHEAD = 12,           // threads; each costs two cache misses and little else
    };
    struct round *round = &watcher->round;
    struct capture *capture = watcher->engine->capture;
    bool is_thorough = intervals && (atomic_exchange(&watcher->has_strangers, false) ||
                                     ++round->number % THOROUGH_EVERY == 0);
    take_arrivals(watcher);
    if (intervals) {
        vm_each_thread(capture->unwinder.vm, introduce, &(struct introduction){watcher, is_thorough});
        round->intervals = intervals;
        round->previous_time = round->time;
        round->time = clock_now(capture->clock);
        round->stride = (uint32_t)(watcher->all.count / CLOCKS_OF_SLEEPERS + 1);
    }
    for (ptrdiff_t i = (ptrdiff_t)watcher->all.count - 1; i >= 0; i--) {
        struct watched *watched = watcher->all.items[i];
        if (i - AHEAD >= AHEAD) {
            __builtin_prefetch(watcher->all.items[i - AHEAD - AHEAD], 1);
            __builtin_prefetch((char *)watcher->all.items[i - AHEAD]->subject.java_thread +
                               capture->unwinder.vm->thread.anchor);
        }
        if (atomic_load_explicit(&watched->is_gone, memory_order_acquire))
            drop(watcher, (size_t)i);
        else if (intervals)
            watched_look(watched, round);
    }
}

static void *watch(void *context) {
    struct watcher *watcher = context;
    struct capture *capture = watcher->engine->capture;
    task_be_punctual();
    pthread_mutex_lock(&watcher->worker.mutex);
    task_reader_init(&watcher->round.reader);
    for (uint64_t cpu = 0, now = clock_now(CLOCK_MONOTONIC);
         worker_sleep_until(&watcher->worker, MIN(watcher->pace.due, now + LONGEST_SLEEP));) {
        now = clock_now(CLOCK_MONOTONIC);
        bool is_due = now >= watcher->pace.due;
        look_at_all(watcher, is_due ? pace_take(&watcher->pace, now) : 0);
        if (!is_due)
            continue;
        uint64_t work = clock_now(CLOCK_THREAD_CPUTIME_ID) - cpu;
        cpu += work;
        capture_note_work(capture, watcher->engine, work, pace_charge(&watcher->pace, now, work));
    }
    for (size_t i = 0; i < watcher->all.count; i++)
        task_close_files(&watcher->round.reader, &watcher->all.items[i]->task);
    pthread_mutex_unlock(&watcher->worker.mutex);
    return nullptr;
}

struct error *watcher_start(struct watcher *watcher) {
    struct glance *glance = &watcher->round.glance;
    const struct perf_plan *plan = &watcher->switch_plan;
    if (!glance->trace.frames)
        TRY(glance_init(glance, watcher->engine->capture,
                        plan->count && !plan->attrs[0].exclude_callchain_kernel));
    pace_begin(&watcher->pace, clock_now(CLOCK_MONOTONIC));
    return worker_start(&watcher->worker, watch, watcher);
}

// A thread only ever moves towards the start of `all`, so a flush that goes on later misses none.
bool watcher_flush(struct watcher *watcher, bool forgets) {
    pthread_mutex_lock(&watcher->worker.mutex);
    take_arrivals(watcher);
    size_t bytes = 0,
           left = watcher->unflushed ? MIN(watcher->unflushed, watcher->all.count) : watcher->all.count;
    while (left > 0 && bytes < LARGEST_FLUSH) {
        struct watched *watched = watcher->all.items[--left];
        bytes += !watcher->worker.is_running && atomic_load(&watched->is_gone)
                     ? drop(watcher, left)
                     : watched_flush(watched, &watcher->round, forgets);
    }
    watcher->unflushed = left;
    pthread_mutex_unlock(&watcher->worker.mutex);
    return left == 0;
}
