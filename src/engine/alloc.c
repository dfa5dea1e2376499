#include "engine/alloc.h"

#include "engine/alloc_weight.h"
#include "hotspot/heap.h"
#include "java/subscription.h"
#include "os/clock.h"
#include "os/process.h"
#include "sampler/reporter.h"

// The headers of JDK 8 lack these. The numbers and places are those of the JVMTI specification.
enum {
    EVENT_SAMPLED_OBJECT_ALLOC = 86,
    CAPABILITY_SAMPLED_OBJECT_ALLOC = 43,
    FUNCTION_SET_HEAP_SAMPLING_INTERVAL = 156,
};

enum {
    JVMS_OWN_INTERVAL = 512 << 10,
    FIRST_TO_DRAW_FAIRLY = 14, // JDK; the earlier ones also sample the first object of every thread
};

static struct {
    struct java *java;
    jvmtiEnv *jvmti;
    unsigned users; // engines; the recorder's mutex guards it
    atomic_bool is_on, tracks;
    _Atomic uint64_t interval, earlier_interval; // which is 0 if the JVM has never sampled
    _Atomic uint64_t changed_at;                 // the interval, on CLOCK_MONOTONIC

    // Only a thread of the JVM's can delete a reference, so the callbacks do.
    pthread_mutex_t mutex;
    VEC(jweak) released;
} shared = {.mutex = PTHREAD_MUTEX_INITIALIZER};

// A thread that is running already has drawn its distance, and if the interval is new, for the one before.
static bool arm(struct engine *engine, struct stream *stream, struct target target) {
    (void)engine;
    const struct hotspot *vm = shared.java->vm;
    bool is_new = target.tid == process_own_tid() && !vm_current_java_thread(vm),
         has_drawn_anew = clock_now(CLOCK_MONOTONIC) - atomic_load(&shared.changed_at) > NS_PER_S;
    uint64_t interval = atomic_load(is_new || has_drawn_anew ? &shared.interval : &shared.earlier_interval);
    if (vm->version < FIRST_TO_DRAW_FAIRLY && (is_new || !interval))
        interval = 1;
    *stream = (struct stream){.draw.interval = interval ? interval : JVMS_OWN_INTERVAL};
    return true;
}

static void disarm(struct stream *stream) {
    (void)stream;
}

static struct error *start(struct engine *engine) {
    (void)engine;
    atomic_store(&shared.is_on, true);
    return nullptr;
}

static void stop(struct engine *engine) {
    (void)engine;
    atomic_store(&shared.is_on, false);
}

// A weak reference is the address of a word, with a tag in its low bits.
static enum fate judge(struct engine *engine, struct tracked object) {
    (void)engine;
    const struct java *java = shared.java;
    uint32_t ended = java_collections(java, true);
    if (!vm_object(java->vm, peek(object.reference & -(uintptr_t)sizeof(uint32_t))))
        return FATE_DEAD;
    return object.collections < ended ? FATE_ALIVE : FATE_OPEN;
}

static void release(struct engine *engine, struct tracked object) {
    (void)engine;
    pthread_mutex_lock(&shared.mutex);
    (void)vec_push(&shared.released, (jweak)object.reference);
    pthread_mutex_unlock(&shared.mutex);
}

static const struct engine_ops alloc_ops = {arm, disarm, .start = start, .stop = stop};
static const struct engine_ops live_ops = {arm,          disarm,         .start = start,
                                           .stop = stop, .judge = judge, .release = release};

static void delete_released(JNIEnv *jni, size_t most) {
    for (; most > 0; most--) {
        pthread_mutex_lock(&shared.mutex);
        jweak reference = shared.released.count ? shared.released.items[--shared.released.count] : nullptr;
        if (!shared.released.count)
            vec_deinit(&shared.released);
        pthread_mutex_unlock(&shared.mutex);
        if (!reference)
            return;
        (*jni)->DeleteWeakGlobalRef(jni, reference);
    }
}

// After an allocation outside a thread's buffer, JDK 11 may forget to sample the rest of the buffer.
static void report_blind_spot(struct reporter *reporter, const struct engine *engine, uint64_t gap,
                              uint64_t interval) {
    enum {
        BEYOND_CHANCE = 16 // intervals
    };
    reporter->trace.count = 0;
    if (gap / BEYOND_CHANCE > interval)
        reporter_write(reporter, engine, (struct tick){{gap / interval - 1, gap - interval}, .is_lost = true},
                       0, nullptr);
}

static uint64_t weigh(const struct hotspot *vm, struct reporter *reporter, struct stream *stream,
                      uint64_t size) {
    struct allocation allocation = {size};
    uint64_t interval = stream->draw.interval;
    stream->draw.interval = atomic_load_explicit(&shared.interval, memory_order_relaxed);
    if (vm->version < FIRST_TO_DRAW_FAIRLY) {
        uint64_t end = vm_allocated_bytes(vm, reporter->java_thread), start = end - MIN(end, size);
        allocation =
            (struct allocation){size, stream->draw.last_size, start - MIN(start, stream->draw.last_end)};
        stream->draw.last_size = size;
        stream->draw.last_end = end;
    }
    if (allocation.last_size)
        report_blind_spot(reporter, stream->engine, allocation.gap, interval);
    return alloc_weight(allocation, interval);
}

// Returns whether the tracked object has been taken over.
static bool report(const struct hotspot *vm, uintptr_t class, uint64_t size, struct tracked object) {
    struct reporter *reporter = reporter_begin(vm);
    if (!reporter)
        return false;
    struct stream *all = reporter_stream(reporter, &alloc_ops),
                  *live = object.reference ? reporter_stream(reporter, &live_ops) : nullptr;
    struct amount amount = {1};
    if (all || live) {
        amount.weight = weigh(vm, reporter, all ? all : live, size);
        reporter_walk(reporter);
    }
    if (all)
        reporter_write(reporter, all->engine, (struct tick){amount}, class, nullptr);
    bool is_taken = live && reporter_write(reporter, live->engine, (struct tick){amount, .object = object},
                                           class, nullptr);
    reporter_end(reporter);
    return is_taken;
}

static void JNICALL on_allocation(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object, jclass class,
                                  jlong size) {
    (void)jvmti, (void)thread, (void)class;
    const struct java *java = shared.java;
    struct tracked tracked = {};
    if (!atomic_load_explicit(&shared.is_on, memory_order_relaxed))
        return;
    if (atomic_load_explicit(&shared.tracks, memory_order_relaxed)) {
        delete_released(jni, 2);
        tracked.reference = (uintptr_t)(*jni)->NewWeakGlobalRef(jni, object);
        tracked.collections = java_collections(java, false);
    }
    if (!report(java->vm, java_class_of(java, jni, object), (uint64_t)size, tracked) && tracked.reference)
        (*jni)->DeleteWeakGlobalRef(jni, (jweak)tracked.reference);
}

static void destroy(struct engine *engine) {
    CLEANUP(java_leave) struct java_visit visit = {};
    if (engine->ops == &live_ops) {
        atomic_store(&shared.tracks, false);
        if (!error_dismiss(java_enter(shared.java, &visit)) && visit.jni)
            delete_released(visit.jni, SIZE_MAX);
    }
    if (--shared.users == 0)
        subscription_close(shared.java, shared.jvmti);
    free(engine);
}

static struct error *subscribe(struct java *java, uint64_t interval) {
    union {
        jvmtiCapabilities all;
        uint8_t bits[sizeof(jvmtiCapabilities)];
    } capabilities = {
        .bits = {[CAPABILITY_SAMPLED_OBJECT_ALLOC / 8] = 1 << CAPABILITY_SAMPLED_OBJECT_ALLOC % 8}};
    void *callbacks[EVENT_SAMPLED_OBJECT_ALLOC - JVMTI_MIN_EVENT_TYPE_VAL + 1] = {};
    callbacks[ARRAY_SIZE(callbacks) - 1] = on_allocation;
    // NOLINTBEGIN(bugprone-invalid-enum-default-initialization): a zero ends the list
    struct subscription_terms terms = {"allocations",
                                       capabilities.all,
                                       {(jvmtiEvent)EVENT_SAMPLED_OBJECT_ALLOC},
                                       callbacks,
                                       sizeof(callbacks)};
    // NOLINTEND(bugprone-invalid-enum-default-initialization)
    shared.java = java;
    TRY(subscription_open(java, &terms, &shared.jvmti));
    jvmtiEnv *jvmti = shared.jvmti;
    jvmtiError (*set_interval)(jvmtiEnv *, jint) =
        ((void *const *)*jvmti)[FUNCTION_SET_HEAP_SAMPLING_INTERVAL - 1];
    uint64_t earlier = atomic_exchange(&shared.interval, interval);
    atomic_store(&shared.earlier_interval, atomic_load(&java->phase) == JAVA_STARTING ? interval : earlier);
    atomic_store(&shared.changed_at, clock_now(CLOCK_MONOTONIC));
    jvmtiError code = set_interval(jvmti, interval > 1 ? (jint)interval : 0);
    return code ? error_create("the JVM refuses to sample allocations: JVMTI error %d", code) : nullptr;
}

struct error *alloc_select(const struct event_request *request, const struct engine_settings *settings,
                           struct engine_choice *choice) {
    bool tracks = request->event->kind == EVENT_LIVE;
    struct engine *engine = malloc(sizeof(*engine));
    if (!engine)
        return &error_no_memory;
    *engine = (struct engine){tracks ? &live_ops : &alloc_ops, .destroy = destroy};
    choice->engine = engine;
    METRIC_SET(choice->metrics->mechanism, tracks ? "JVMTI and weak references" : "JVMTI");
    if (tracks)
        atomic_store(&shared.tracks, true);
    return shared.users++ ? nullptr : subscribe(settings->java, request->interval);
}
