#include "sampler/sampler.h"

#include "hotspot/flags.h"
#include "os/clock.h"
#include "os/process.h"
#include "sampler/arming.h"
#include "sampler/collector.h"
#include "sampler/reporter.h"
#include "sampler/worker.h"

enum {
    RING_SIZE = 32 << 20,
    LARGEST_PASS = 1 << 20, // of the collector, which holds up commands meanwhile
};

#define TEND_PERIOD (500 * NS_PER_MS)

struct sampler {
    struct capture capture;
    struct profile *profile;
    struct arming arming;
    size_t started_count; // of the engines
    struct sampler_settings settings;

    struct worker worker; // its mutex guards the profile and what follows
    struct collector collector;
    unsigned displacements;       // that have been counted, or came while it was not running
    uint64_t wall_mark, cpu_mark; // when the profile's times were last brought up to date
    uint64_t own_cpu;             // the profiler's since then
};

static const struct import_hook hooks[] = {
    {"sigaction", sigaction, signals_sigaction, .answers_lookups = true},
    {"signal", signal, signals_signal, .answers_lookups = true},
    {"pthread_create", pthread_create, threads_create},
};

// With -Xcheck:jni the JVM looks at its handlers every 10 ms, through a sigaction() that it has looked up.
static void answer_checks(const struct hotspot *vm) {
    if (vm_flag(vm, "CheckJNICalls", false))
        imports_patch_loaded(vm->library_bias, imports_patch_copies, hooks, 1);
}

struct error *sampler_install(const struct hotspot *vm) {
    answer_checks(vm);
    TRY(signals_guard_loads());
    loader_watch(libraries_observer, hooks, ARRAY_SIZE(hooks));
    answer_checks(vm); // its first look may have come meanwhile
    return nullptr;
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
        struct engine *engine = sampler->arming.engines[i];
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
        threads_each(forget_trace, nullptr);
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

static void defend_signals(struct sampler *sampler) {
    sigset_t lost = signals_defend();
    unsigned before = sampler->displacements;
    sampler->displacements = signals_displacements();
    for (size_t i = 0; i < sampler->capture.stream_count; i++) {
        const struct engine *engine = sampler->arming.engines[i];
        sampler->profile->metrics[engine->metric].displaced +=
            engine->signal ? sampler->displacements - before : 0;
        for (; engine; engine = engine->fallback) {
            if (engine->signal && sigismember(&lost, engine->signal))
                capture_fail(&sampler->capture, "other handlers keep taking a signal that it needs");
        }
    }
}

static void *collect(void *context) {
    struct sampler *sampler = context;
    const struct sampler_settings *settings = &sampler->settings;
    uint64_t period = settings->drain_period, tended = clock_now(CLOCK_MONOTONIC), cpu = 0;
    pthread_mutex_lock(&sampler->worker.mutex);
    for (uint64_t now; worker_sleep_until(&sampler->worker, now = clock_now(CLOCK_MONOTONIC) + period);) {
        period = next_period(sampler, period, collector_drain(&sampler->collector, LARGEST_PASS));
        if (catalog_is_filling(&sampler->capture.unwinder.catalog))
            turn_catalog(sampler);
        if (thread_filter_is_set(&settings->filter))
            threads_each(arming_apply_filter, &sampler->arming);
        defend_signals(sampler);
        if (sampler_failure(sampler) && settings->on_failure)
            settings->on_failure(settings->owner);
        uint64_t previous_cpu = cpu;
        cpu = clock_now(CLOCK_THREAD_CPUTIME_ID);
        sampler->own_cpu += cpu - previous_cpu;
        if (now - tended < TEND_PERIOD)
            continue;
        tended = now;
        threads_refresh();
        threads_each(arming_tend, &sampler->arming);
    }
    pthread_mutex_unlock(&sampler->worker.mutex);
    return nullptr;
}

const char *sampler_failure(const struct sampler *sampler) {
    return atomic_load(&sampler->capture.failure);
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
        struct engine *engine = sampler->arming.engines[--sampler->started_count];
        if (engine->ops->stop)
            engine->ops->stop(engine);
    }
}

static struct error *start_engines_and_collector(struct sampler *sampler) {
    for (; sampler->started_count < sampler->capture.stream_count; sampler->started_count++) {
        struct engine *engine = sampler->arming.engines[sampler->started_count];
        TRY(engine->ops->start ? engine->ops->start(engine) : nullptr);
    }
    return worker_start(&sampler->worker, collect, sampler);
}

static void finish(struct sampler *sampler) {
    stop_engines(sampler);
    update_times(sampler, true);
    threads_unfollow();
    gather(sampler, true);
    // What comes next is mostly a write, which needs memory too.
    struct catalog *catalog = &sampler->capture.unwinder.catalog;
    catalog_clear(catalog, atomic_load(&catalog->current));
    release_pages(sampler->capture.ring.memory, RING_SIZE);
}

struct error *sampler_start(struct sampler *sampler) {
    loader_sync();
    update_times(sampler, false);
    signals_defend();
    sampler->displacements = signals_displacements();
    TRY(threads_follow((struct thread_follower){arming_attach, arming_detach, &sampler->arming}));
    struct error *error = start_engines_and_collector(sampler);
    if (error)
        finish(sampler);
    return error;
}

void sampler_stop(struct sampler *sampler) {
    worker_stop(&sampler->worker);
    finish(sampler);
}

static void lock_and_count(struct sampler *sampler, bool by_stack) {
    pthread_mutex_lock(&sampler->worker.mutex);
    update_times(sampler, sampler->worker.is_running);
    gather(sampler, false);
    survivors_count(&sampler->collector.survivors, sampler->profile, by_stack);
    for (size_t i = 0; i < sampler->capture.stream_count; i++) {
        const struct engine *engine = sampler->arming.engines[i];
        struct metric *metric = &sampler->profile->metrics[engine->metric];
        metric->fallback_threads = atomic_load(&engine->fallback_threads);
        metric->unsampled_threads = atomic_load(&engine->unsampled_threads);
        if (sampler_failure(sampler))
            METRIC_SET(metric->failure, sampler_failure(sampler));
    }
}

void sampler_look(struct sampler *sampler, void (*look)(const struct profile *profile, void *context),
                  void *context) {
    lock_and_count(sampler, false);
    look(sampler->profile, context);
    pthread_mutex_unlock(&sampler->worker.mutex);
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
        sampler->profile->journal = (typeof(copy->journal)){};
    }
    if (!error && successor) {
        struct profile full = *sampler->profile;
        *sampler->profile = *successor;
        *successor = full;
        update_times(sampler, false);
        survivors_clear(&sampler->collector.survivors);
        namer_forget(&sampler->collector.namer, &sampler->capture.unwinder.catalog);
    }
    pthread_mutex_unlock(&sampler->worker.mutex);
    return error;
}

struct error *sampler_update(struct sampler *sampler) {
    return update(sampler, nullptr, false, nullptr);
}

struct error *sampler_copy(struct sampler *sampler, bool takes_journal, struct profile *copy) {
    *copy = (struct profile){};
    return update(sampler, copy, takes_journal, nullptr);
}

struct error *sampler_exchange(struct sampler *sampler, struct profile *other) {
    return update(sampler, nullptr, false, other);
}

void sampler_discount(struct sampler *sampler, uint64_t cpu_time) {
    pthread_mutex_lock(&sampler->worker.mutex);
    sampler->own_cpu += cpu_time;
    pthread_mutex_unlock(&sampler->worker.mutex);
}

static struct error *init(struct sampler *sampler, struct engine *const *engines) {
    enum {
        SURVIVORS_SHARE = 8 // of the memory limit
    };
    TRY(catalog_init(&sampler->capture.unwinder.catalog, sampler->settings.catalog_size));
    TRY(arming_init(&sampler->arming));
    TRY(ring_init(&sampler->capture.ring, RING_SIZE));
    TRY(collector_init(&sampler->collector, &sampler->capture, sampler->profile, sampler->settings.depth,
                       sampler->settings.bci_as_line));
    sampler->collector.filter = sampler->settings.filter;
    for (size_t metric = 0; metric < sampler->profile->metric_count; metric += (*engines++)->metric_count) {
        sampler->arming.engines[sampler->capture.stream_count++] = *engines;
        if ((*engines)->ops->judge)
            survivors_init(&sampler->collector.survivors, *engines,
                           sampler->profile->memory_limit / SURVIVORS_SHARE);
        for (struct engine *engine = *engines; engine; engine = engine->fallback) {
            engine->capture = &sampler->capture;
            engine->metric = (uint8_t)metric;
            TRY(engine->signal ? signals_claim(engine->signal, capture_signal) : nullptr);
        }
    }
    return nullptr;
}

struct error *sampler_create(const struct hotspot *vm, struct profile *profile, struct engine *const *engines,
                             struct sampler_settings settings, struct sampler **out) {
    struct sampler *sampler = aligned_alloc(alignof(struct sampler), sizeof(*sampler));
    if (!sampler)
        return &error_no_memory;
    *sampler = (struct sampler){
        .capture = {.unwinder = {.vm = vm, .java_only = settings.java_only},
                    .notes_cpu = profile->keeps_journal,
                    .depth = settings.depth,
                    .clock = settings.clock},
        .profile = profile,
        .settings = settings,
        .arming = {&sampler->capture, .filter = settings.filter},
    };
    worker_init(&sampler->worker);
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
    arming_deinit(&sampler->arming);
    ring_deinit(&sampler->capture.ring);
    catalog_deinit(&sampler->capture.unwinder.catalog);
    worker_deinit(&sampler->worker);
    free(sampler);
}
