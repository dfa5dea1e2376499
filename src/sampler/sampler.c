#include "sampler/sampler.h"

#include <errno.h>
#include <string.h>

#include "os/clock.h"
#include "os/process.h"
#include "sampler/collector.h"
#include "sampler/reporter.h"

enum {
    RING_SIZE = 32 << 20,
    LARGEST_PASS = 1 << 20, // of the collector, which holds up commands meanwhile
};

#define TEND_PERIOD (500 * NS_PER_MS)

struct sampler {
    struct capture capture;
    struct profile *profile;
    struct engine *engines[MAX_STREAMS];
    size_t started_count; // of the engines
    struct sampler_settings settings;

    pthread_mutex_t mutex; // guards the profile and what follows
    pthread_cond_t wake;
    struct collector collector;
    pthread_t thread;
    bool is_running;
    uint64_t wall_mark, cpu_mark; // when the profile's times were last brought up to date
    uint64_t own_cpu;             // the profiler's since then
};

struct error *sampler_install(void) {
    static const struct import_hook hooks[] = {
        {"pthread_create", pthread_create, threads_create},
        {"sigaction", sigaction, signals_sigaction},
        {"signal", signal, signals_signal},
    };
    TRY(signals_guard_loads());
    loader_watch(libraries_observer, hooks, ARRAY_SIZE(hooks));
    return NULL;
}

void sampler_note_own_name(void) {
    struct thread *thread = thread_find(process_own_tid());
    if (!thread || !thread_try_lock(thread))
        return;
    struct captured_thread *state = thread->state;
    uintptr_t java_thread = state && atomic_load(&thread->tid) == process_own_tid()
                                ? vm_current_java_thread(state->capture->unwinder.vm)
                                : 0;
    if (java_thread)
        vm_update_thread_names(state->capture->unwinder.vm, java_thread, &state->java_names);
    thread_unlock(thread);
}

static void arm(struct sampler *sampler, size_t number, struct stream *stream, struct target target) {
    for (struct engine *engine = sampler->engines[number]; engine; engine = engine->fallback) {
        if (stream && engine->ops->arm(engine, stream, target)) {
            stream->engine = engine;
            if (engine != sampler->engines[number])
                atomic_fetch_add(&sampler->engines[number]->fallback_threads, 1);
            return;
        }
    }
    if (process_has_thread(target.tid))
        atomic_fetch_add(&sampler->engines[number]->unsampled_threads, 1);
}

static void attach(struct thread *thread, void *context) {
    struct sampler *sampler = context;
    size_t count = sampler->capture.stream_count,
           head = sizeof(struct captured_thread) + count * sizeof(struct stream);
    bool is_self = thread->leaves_by_itself || atomic_load(&thread->tid) == process_own_tid();
    // The buffers stay untouched, and so cost no memory, until the thread is sampled.
    struct captured_thread *state =
        malloc(head + sizeof(struct tick_words) + trace_capacity(sampler->settings.depth) * sizeof(uint32_t));
    if (state) {
        memset(state, 0, head);
        state->capture = &sampler->capture;
        state->words = (struct tick_words *)((char *)state + head);
        state->trace = (struct trace){(uint32_t *)(state->words + 1), sampler->settings.depth};
    }
    thread->state = state;
    for (size_t i = 0; i < count; i++)
        arm(sampler, i, state ? &state->streams[i] : NULL, capture_target(thread, i));
    if (state && is_self)
        capture_leave(thread);
}

static void disarm_all(struct thread *thread) {
    struct captured_thread *state = thread->state;
    capture_leftovers(thread);
    for (struct stream *stream = state->streams; stream < state->streams + state->capture->stream_count;
         stream++) {
        if (stream->engine)
            stream->engine->ops->disarm(stream);
        stream->engine = NULL;
    }
}

static void detach(struct thread *thread, void *context) {
    (void)context;
    disarm_all(thread);
    free(((struct captured_thread *)thread->state)->reporter);
    free(thread->state);
}

static void apply_filter(struct thread *thread, void *context) {
    struct sampler *sampler = context;
    struct captured_thread *state = thread->state;
    bool spares = thread_filter_spares(&sampler->settings.filter, state, atomic_load(&thread->tid));
    if (spares && !state->is_spared)
        disarm_all(thread);
    for (size_t i = 0; !spares && state->is_spared && i < sampler->capture.stream_count; i++)
        arm(sampler, i, &state->streams[i], capture_target(thread, i));
    state->is_spared = spares;
}

static void tend_thread(struct thread *thread, void *context) {
    struct sampler *sampler = context;
    struct captured_thread *state = thread->state;
    // A thread that is not Java's has only the kernel's name, which may change after its first sample.
    if (state->used_task_name)
        task_read_name(atomic_load(&thread->tid), state->task_name);
    state->used_task_name = false;
    for (size_t i = 0; i < sampler->capture.stream_count; i++) {
        struct stream *stream = &state->streams[i];
        if (stream->engine && stream->engine->ops->settle &&
            !stream->engine->ops->settle(stream, capture_target(thread, i))) {
            stream->engine->ops->disarm(stream);
            stream->engine = NULL;
            arm(sampler, i, stream, capture_target(thread, i));
        }
    }
}

static void forget_trace(struct thread *thread, void *context) {
    (void)context;
    struct captured_thread *state = thread->state;
    state->trace.count = 0;
    if (state->reporter)
        state->reporter->trace.count = 0;
}

// Takes all that the engines have, in the ring or not.
static void gather(struct sampler *sampler, bool forgets) {
    for (size_t i = 0; i < sampler->capture.stream_count; i++) {
        struct engine *engine = sampler->engines[i];
        while (engine->ops->flush && !engine->ops->flush(engine, forgets))
            collector_drain(&sampler->collector, RING_SIZE);
    }
    collector_drain(&sampler->collector, RING_SIZE);
}

static void turn_catalog(struct sampler *sampler) {
    struct catalog *catalog = &sampler->capture.unwinder.catalog;
    struct catalog_half *old = catalog_turn(catalog);
    // After the first round no walk uses the old half. After the second, no record that was reserved before
    // one of theirs is still being written, so the drain reaches them all.
    for (int round = 0; round < 2; round++) {
        threads_each(forget_trace, NULL);
        gather(sampler, true);
    }
    catalog_clear(catalog, old);
}

// Comes back sooner while the ring is filling fast.
static uint64_t next_period(const struct sampler *sampler, uint64_t period, size_t drained) {
    enum {
        BUSY = 256 << 10
    };
    if (drained >= LARGEST_PASS)
        return 0;
    if (drained > BUSY)
        return MAX(period / 2, NS_PER_MS);
    period = MAX(period, NS_PER_MS);
    return MIN(drained < BUSY / 4 ? period * 2 : period, sampler->settings.drain_period);
}

static void *collect(void *context) {
    struct sampler *sampler = context;

    uint64_t period = sampler->settings.drain_period, tended = clock_now(CLOCK_MONOTONIC), cpu = 0;
    pthread_mutex_lock(&sampler->mutex);
    while (sampler->is_running) {
        struct timespec until = clock_timespec(clock_now(CLOCK_MONOTONIC) + period);
        if (pthread_cond_timedwait(&sampler->wake, &sampler->mutex, &until) != ETIMEDOUT)
            continue;
        period = next_period(sampler, period, collector_drain(&sampler->collector, LARGEST_PASS));
        if (catalog_is_filling(&sampler->capture.unwinder.catalog))
            turn_catalog(sampler);
        if (thread_filter_is_set(&sampler->settings.filter))
            threads_each(apply_filter, sampler);
        uint64_t previous_cpu = cpu;
        cpu = clock_now(CLOCK_THREAD_CPUTIME_ID);
        sampler->own_cpu += cpu - previous_cpu;
        if (clock_ns(until) - tended < TEND_PERIOD)
            continue;
        tended = clock_ns(until);
        threads_refresh();
        threads_each(tend_thread, sampler);
    }
    pthread_mutex_unlock(&sampler->mutex);
    return NULL;
}

static void update_times(struct sampler *sampler, bool was_running) {
    uint64_t wall = clock_now(CLOCK_MONOTONIC), cpu = clock_now(CLOCK_PROCESS_CPUTIME_ID);
    struct timeline *timeline = &sampler->profile->timeline;
    uint64_t now = clock_now(sampler->settings.clock), *origin = &sampler->collector.origin;
    if (!timeline->began_at) {
        timeline->began_at = clock_now(CLOCK_REALTIME);
        *origin = now;
    }
    if (was_running) {
        profile_extend(sampler->profile, now - MIN(now, *origin));
        sampler->profile->duration += wall - sampler->wall_mark;
        uint64_t *used = &sampler->profile->process_cpu_time;
        sampler->own_cpu += atomic_exchange(&sampler->capture.engines_cpu_time, 0);
        *used += cpu - sampler->cpu_mark;
        *used -= MIN(sampler->own_cpu, *used);
    }
    sampler->wall_mark = wall;
    sampler->cpu_mark = cpu;
    sampler->own_cpu = 0;
}

static void stop_engines(struct sampler *sampler) {
    while (sampler->started_count > 0) {
        struct engine *engine = sampler->engines[--sampler->started_count];
        if (engine->ops->stop)
            engine->ops->stop(engine);
    }
}

static struct error *start_engines_and_collector(struct sampler *sampler) {
    for (; sampler->started_count < sampler->capture.stream_count; sampler->started_count++) {
        struct engine *engine = sampler->engines[sampler->started_count];
        TRY(engine->ops->start ? engine->ops->start(engine) : NULL);
    }
    return threads_start_own(&sampler->thread, collect, sampler);
}

static void finish(struct sampler *sampler) {
    sampler->is_running = false;
    stop_engines(sampler);
    update_times(sampler, true);
    threads_unfollow();
    gather(sampler, true);
}

struct error *sampler_start(struct sampler *sampler) {
    loader_sync();
    update_times(sampler, false);
    TRY(threads_follow((struct thread_follower){attach, detach, sampler}));
    sampler->is_running = true;
    struct error *error = start_engines_and_collector(sampler);
    if (error)
        finish(sampler);
    return error;
}

void sampler_stop(struct sampler *sampler) {
    pthread_mutex_lock(&sampler->mutex);
    sampler->is_running = false;
    pthread_cond_signal(&sampler->wake);
    pthread_mutex_unlock(&sampler->mutex);
    pthread_join(sampler->thread, NULL);
    finish(sampler);
}

static void lock_and_count(struct sampler *sampler, bool by_stack) {
    pthread_mutex_lock(&sampler->mutex);
    update_times(sampler, sampler->is_running);
    gather(sampler, false);
    survivors_count(&sampler->collector.survivors, sampler->profile, by_stack);
    for (size_t i = 0; i < sampler->capture.stream_count; i++) {
        const struct engine *engine = sampler->engines[i];
        struct metric *metric = &sampler->profile->metrics[engine->metric];
        metric->fallback_threads = atomic_load(&engine->fallback_threads);
        metric->unsampled_threads = atomic_load(&engine->unsampled_threads);
    }
}

void sampler_look(struct sampler *sampler, void (*look)(const struct profile *profile, void *context),
                  void *context) {
    lock_and_count(sampler, false);
    look(sampler->profile, context);
    pthread_mutex_unlock(&sampler->mutex);
}

static struct error *update(struct sampler *sampler, struct profile *copy, bool takes_journal,
                            struct profile *successor) {
    lock_and_count(sampler, true);
    struct error *error = namer_resolve(&sampler->collector.namer);
    if (!error && copy)
        error = profile_copy(sampler->profile, copy);
    if (!error && takes_journal) {
        copy->keeps_journal = sampler->profile->keeps_journal;
        copy->journal = sampler->profile->journal;
        sampler->profile->journal = (__typeof__(copy->journal)){0};
    }
    if (!error && successor) {
        struct profile full = *sampler->profile;
        *sampler->profile = *successor;
        *successor = full;
        update_times(sampler, false);
        survivors_clear(&sampler->collector.survivors);
        namer_forget(&sampler->collector.namer, &sampler->capture.unwinder.catalog);
    }
    pthread_mutex_unlock(&sampler->mutex);
    return error;
}

struct error *sampler_update(struct sampler *sampler) {
    return update(sampler, NULL, false, NULL);
}

struct error *sampler_copy(struct sampler *sampler, bool takes_journal, struct profile *copy) {
    *copy = (struct profile){0};
    return update(sampler, copy, takes_journal, NULL);
}

struct error *sampler_exchange(struct sampler *sampler, struct profile *other) {
    return update(sampler, NULL, false, other);
}

void sampler_discount(struct sampler *sampler, uint64_t cpu_time) {
    pthread_mutex_lock(&sampler->mutex);
    sampler->own_cpu += cpu_time;
    pthread_mutex_unlock(&sampler->mutex);
}

static struct error *init(struct sampler *sampler, struct engine *const *engines) {
    enum {
        SURVIVORS_SHARE = 8 // of the memory limit
    };
    TRY(catalog_init(&sampler->capture.unwinder.catalog, sampler->settings.catalog_size));
    TRY(ring_init(&sampler->capture.ring, RING_SIZE));
    TRY(collector_init(&sampler->collector, &sampler->capture, sampler->profile, sampler->settings.depth,
                       sampler->settings.bci_as_line));
    sampler->collector.filter = sampler->settings.filter;
    for (size_t metric = 0; metric < sampler->profile->metric_count; metric += (*engines++)->metric_count) {
        sampler->engines[sampler->capture.stream_count++] = *engines;
        if ((*engines)->ops->judge)
            survivors_init(&sampler->collector.survivors, *engines,
                           sampler->profile->memory_limit / SURVIVORS_SHARE);
        for (struct engine *engine = *engines; engine; engine = engine->fallback) {
            engine->capture = &sampler->capture;
            engine->metric = (uint8_t)metric;
            TRY(engine->signal ? signals_claim(engine->signal, capture_signal) : NULL);
        }
    }
    return NULL;
}

struct error *sampler_create(const struct hotspot *vm, struct profile *profile, struct engine *const *engines,
                             struct sampler_settings settings, struct sampler **out) {
    struct sampler *sampler = aligned_alloc(_Alignof(struct sampler), sizeof(*sampler));
    if (!sampler)
        return &error_no_memory;
    *sampler = (struct sampler){
        .capture = {.unwinder = {.vm = vm, .java_only = settings.java_only},
                    .notes_cpu = profile->keeps_journal,
                    .depth = settings.depth,
                    .clock = settings.clock},
        .profile = profile,
        .settings = settings,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
    };
    clock_init_condition(&sampler->wake);
    struct error *error = init(sampler, engines);
    if (error)
        sampler_destroy(sampler);
    else
        *out = sampler;
    return error;
}

void sampler_destroy(struct sampler *sampler) {
    if (!sampler)
        return;
    collector_deinit(&sampler->collector);
    ring_deinit(&sampler->capture.ring);
    catalog_deinit(&sampler->capture.unwinder.catalog);
    pthread_cond_destroy(&sampler->wake);
    free(sampler);
}
