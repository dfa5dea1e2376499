#include "engine/lock.h"

#include "hotspot/continuation.h"
#include "hotspot/locks.h"
#include "java/subscription.h"
#include "os/clock.h"
#include "sampler/reporter.h"
#include "watch/parked.h"

#define LONG_WAIT (250 * NS_PER_MS) // is reported in parts, so that the timeline shows it where it was
#define SHORTEST_LOOK_INTERVAL (10 * NS_PER_MS)

struct lock_engine {
    struct engine engine;
    uint64_t interval;
    jvmtiEnv *jvmti;
    struct parked *parked;
};

struct lock_wait {
    struct reporter *reporter;
    uint64_t since; // on CLOCK_MONOTONIC, or 0 if the thread is not waiting
    uintptr_t class;
    struct thread_name owner;
};

// For the callbacks and the hooks, which outlive every engine.
static struct {
    struct java *java;
    atomic_bool is_on;
} hooks;

static const struct engine_ops ops;

static bool is_on(void) {
    return atomic_load_explicit(&hooks.is_on, memory_order_relaxed);
}

static struct lock_engine *lock_engine_of(struct engine *engine) {
    return CONTAINER_OF(engine, struct lock_engine, engine);
}

// A wait that is shorter than the interval has that share of a chance to be a sample of a whole one.
static void report_so_far(const struct stream *stream, uint64_t least) {
    struct lock_wait *wait = stream->wait;
    uint64_t now = wait && wait->since ? clock_now(CLOCK_MONOTONIC) : 0;
    if (!now || now - wait->since < least)
        return;
    uint64_t length = now - wait->since, interval = lock_engine_of(stream->engine)->interval;
    wait->since = now;
    if (length < interval && random_next(&wait->reporter->random) % interval >= length)
        return;
    if (wait->reporter->trace.count == 0)
        reporter_walk(wait->reporter);
    reporter_write(wait->reporter, stream->engine, (struct tick){{1, MAX(length, interval)}}, wait->class,
                   &wait->owner);
}

// `owner` is a java.lang.Thread, or 0.
static void begin_wait(uint64_t since, uintptr_t class, uintptr_t owner) {
    const struct hotspot *vm = hooks.java->vm;
    struct reporter *reporter = reporter_begin(vm);
    if (!reporter)
        return;
    struct stream *stream = reporter_stream(reporter, &ops);
    if (stream && (stream->wait || (stream->wait = malloc(sizeof(*stream->wait))))) {
        struct lock_wait *wait = stream->wait;
        wait->reporter = reporter;
        wait->since = since;
        wait->class = class;
        if (!vm_read_thread_name(vm, owner, &wait->owner))
            wait->owner.length = 0;
        reporter_walk(reporter);
    }
    reporter_end(reporter);
}

static void end_wait(void) {
    struct reporter *reporter = reporter_begin(hooks.java->vm);
    if (!reporter)
        return;
    const struct stream *stream = reporter_stream(reporter, &ops);
    if (stream && stream->wait) {
        report_so_far(stream, 0);
        stream->wait->since = 0;
    }
    reporter_end(reporter);
}

// --- Monitors

// From JDK 24 on, a virtual thread leaves its carrier to wait for a monitor, and may come back on another.
static bool may_leave_carrier(const struct hotspot *vm) {
    return vm->version >= 24 && vm_continuation_entry(vm, vm_current_java_thread(vm), 0);
}

static void JNICALL on_contention(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object) {
    (void)thread;
    const struct hotspot *vm = hooks.java->vm;
    if (!is_on())
        return;
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    if (may_leave_carrier(vm)) {
        (*jvmti)->SetThreadLocalStorage(jvmti, nullptr, (void *)now);
        return;
    }
    uintptr_t class = java_class_of(hooks.java, jni, object);
    uintptr_t owner = vm_monitor_owner(vm, vm_current_java_thread(vm), java_address(object));
    begin_wait(now, class, owner ? vm_thread_object(vm, owner) : 0);
}

static void JNICALL on_entry(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object) {
    (void)thread;
    void *since = nullptr;
    if (may_leave_carrier(hooks.java->vm) && !(*jvmti)->GetThreadLocalStorage(jvmti, nullptr, &since) &&
        since) {
        (*jvmti)->SetThreadLocalStorage(jvmti, nullptr, nullptr);
        begin_wait((uintptr_t)since, java_class_of(hooks.java, jni, object), 0);
    }
    end_wait();
}

// --- Parks

// Every wait of the JVM's comes this way.
static bool begin_park(void) {
    const struct hotspot *vm = hooks.java->vm;
    uintptr_t thread = is_on() ? vm_current_java_thread(vm) : 0;
    uintptr_t blocker = thread && !vm_pending_monitor(vm, thread) ? vm_park_blocker(vm, thread) : 0, owner;
    uintptr_t class = blocker ? vm_lock_class(vm, blocker, &owner) : 0;
    if (class)
        begin_wait(clock_now(CLOCK_MONOTONIC), class, owner);
    return class;
}

static int wait_for_lock(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *deadline) {
    int result =
        deadline ? pthread_cond_timedwait(condition, mutex, deadline) : pthread_cond_wait(condition, mutex);
    end_wait();
    return result;
}

// These end in tail calls, so that they leave no frame of ours in any other wait.
static int hooked_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    return begin_park() ? wait_for_lock(condition, mutex, nullptr) : pthread_cond_wait(condition, mutex);
}

static int hooked_timed_wait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                             const struct timespec *deadline) {
    return begin_park() ? wait_for_lock(condition, mutex, deadline)
                        : pthread_cond_timedwait(condition, mutex, deadline);
}

static const struct import_hook waits[] = {
    {"pthread_cond_wait", pthread_cond_wait, hooked_wait},
    {"pthread_cond_timedwait", pthread_cond_timedwait, hooked_timed_wait}};

// --- The engine

static bool arm(struct engine *engine, struct stream *stream, struct target target) {
    (void)engine, (void)target;
    stream->wait = nullptr;
    return true;
}

static void disarm(struct stream *stream) {
    report_so_far(stream, 0);
    free(stream->wait);
}

static bool settle(struct stream *stream, struct target target) {
    (void)target;
    report_so_far(stream, LONG_WAIT);
    return true;
}

static void report_open_wait(struct thread *thread, void *context) {
    (void)context;
    const struct reporter *reporter = ((const struct captured_thread *)thread->state)->reporter;
    const struct stream *stream = reporter ? reporter_stream(reporter, &ops) : nullptr;
    if (stream)
        report_so_far(stream, 0);
}

static bool flush(struct engine *engine, bool forgets) {
    parked_flush(lock_engine_of(engine)->parked);
    if (!forgets)
        threads_each(report_open_wait, nullptr);
    return true;
}

static void stop(struct engine *base) {
    struct lock_engine *engine = lock_engine_of(base);
    atomic_store(&hooks.is_on, false);
    parked_stop(engine->parked);
    engine->parked = nullptr;
}

static struct error *start(struct engine *base) {
    struct lock_engine *engine = lock_engine_of(base);
    uint64_t look_interval = MAX(engine->interval, SHORTEST_LOOK_INTERVAL);
    TRY(parked_start((struct parked_settings){hooks.java, base, look_interval, true}, &engine->parked));
    imports_patch_loaded(hooks.java->vm->library_bias, imports_patch, waits, ARRAY_SIZE(waits));
    atomic_store(&hooks.is_on, true);
    return nullptr;
}

static const struct engine_ops ops = {arm,          disarm,        .settle = settle, .start = start,
                                      .stop = stop, .flush = flush};

static void destroy(struct engine *base) {
    subscription_close(hooks.java, lock_engine_of(base)->jvmti);
    free(lock_engine_of(base));
}

struct error *lock_select(const struct engine_settings *settings, struct engine_choice *choice) {
    struct lock_engine *engine = malloc(sizeof(*engine));
    if (!engine)
        return &error_no_memory;
    *engine = (struct lock_engine){{&ops, .destroy = destroy}, choice->metrics->interval};
    choice->engine = &engine->engine;
    hooks.java = settings->java;
    METRIC_SET(choice->metrics->mechanism, "JVMTI and the JVM's parks");
    jvmtiEventCallbacks callbacks = {.MonitorContendedEnter = on_contention,
                                     .MonitorContendedEntered = on_entry};
    struct subscription_terms terms = {
        "contended monitors",
        {.can_generate_monitor_events = 1},
        {JVMTI_EVENT_MONITOR_CONTENDED_ENTERED, JVMTI_EVENT_MONITOR_CONTENDED_ENTER},
        &callbacks,
        sizeof(callbacks)};
    return subscription_open(settings->java, &terms, &engine->jvmti);
}
