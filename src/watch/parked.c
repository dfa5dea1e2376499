#include "watch/parked.h"

#include <string.h>

#include "hotspot/locks.h"
#include "os/clock.h"
#include "sampler/capture.h"
#include "sampler/labels.h"
#include "sampler/worker.h"
#include "watch/census.h"
#include "watch/pace.h"
#include "watch/states.h"

enum {
    CORE_SHARE = 25, // it takes at most one part in so many
    STATE_COUNT = 32,
    DEEPEST_CHUNK = 64,
};

#define BURST (10 * NS_PER_MS)
#define FIRST_THREAD_WITHIN (20 * NS_PER_MS)

struct parked {
    struct parked_settings settings;

    // JNI is never called with its mutex held, and the engine is never touched without.
    struct worker worker;
    bool is_abandoned, has_ended;

    struct census census;
    uint8_t states[STATE_COUNT]; // a marker for each of VirtualThread's states in which it is on no carrier
    uint64_t intervals;          // that the round stands for
    struct trace trace;
    uint32_t frames[];
};

// What JNI has told of a thread.
struct sighted {
    jobject chunk;
    enum marker state;
    uint64_t id;
    uintptr_t lock_class;
    struct thread_name name, owner;
};

static void destroy(struct parked *parked) {
    worker_deinit(&parked->worker);
    free(parked);
}

// The states' numbers change between updates.
static void learn_states(struct parked *parked, JNIEnv *jni) {
    static const struct {
        const char *name;
        enum marker state;
    } names[] = {{"PARKED", MARKER_PARK},        {"TIMED_PARKED", MARKER_PARK},
                 {"BLOCKED", MARKER_MONITOR},    {"WAIT", MARKER_WAIT},
                 {"TIMED_WAIT", MARKER_WAIT},    {"STARTED", MARKER_RUN_QUEUE},
                 {"RUNNABLE", MARKER_RUN_QUEUE}, {"UNPARKED", MARKER_RUN_QUEUE},
                 {"YIELDED", MARKER_RUN_QUEUE},  {"UNBLOCKED", MARKER_RUN_QUEUE}};
    jclass class = java_boot_class(parked->settings.java, jni, "java/lang/VirtualThread");
    for (size_t i = 0; class && i < ARRAY_SIZE(names); i++) {
        jfieldID id = (*jni)->GetStaticFieldID(jni, class, names[i].name, "I");
        uint32_t number =
            java_failed(jni) ? STATE_COUNT : (uint32_t)(*jni)->GetStaticIntField(jni, class, id);
        if (number < STATE_COUNT)
            parked->states[number] = (uint8_t)names[i].state;
    }
}

static enum marker read_state(struct parked *parked, jobject thread) {
    uint8_t number = (uint8_t)census_int(&parked->census, thread, CENSUS_THREAD_STATE); // above are flags
    return number < STATE_COUNT ? parked->states[number] : MARKER_NONE;
}

static void read_name(struct census *census, jobject thread, struct thread_name *name) {
    enum {
        MOST_BYTES_A_CHARACTER = 3
    };
    JNIEnv *jni = census->jni;
    jstring string = census_object(census, thread, CENSUS_THREAD_NAME);
    jsize length = string ? (*jni)->GetStringLength(jni, string) : 0;
    if (length && (*jni)->GetStringUTFLength(jni, string) >= THREAD_NAME_SIZE)
        length = MIN(length, (THREAD_NAME_SIZE - 1) / MOST_BYTES_A_CHARACTER);
    memset(name->text, 0, sizeof(name->text));
    if (length)
        (*jni)->GetStringUTFRegion(jni, string, 0, length, name->text);
    name->length = java_failed(jni) ? 0 : (uint16_t)strlen(name->text);
}

static bool read_lock(struct parked *parked, jobject thread, struct sighted *sighted) {
    struct census *census = &parked->census;
    jobject blocker =
        sighted->state == MARKER_PARK ? census_object(census, thread, CENSUS_THREAD_BLOCKER) : nullptr;
    uintptr_t owner;
    sighted->lock_class = vm_lock_class(census->java->vm, java_address(blocker), &owner);
    if (!sighted->lock_class || sighted->lock_class != java_class_of(census->java, census->jni, blocker))
        return false;
    read_name(census, owner ? census_object(census, blocker, CENSUS_LOCK_OWNER) : nullptr, &sighted->owner);
    return true;
}

// Reading a reference through JNI also mends it, if the collector has left it stale.
static jobject read_chunks(struct census *census, jobject thread) {
    jobject tail = census_object(census, census_object(census, thread, CENSUS_THREAD_CONTINUATION),
                                 CENSUS_CONTINUATION_TAIL);
    jobject chunk = census_object(census, tail, CENSUS_CHUNK_PARENT);
    for (int depth = 0; chunk && depth < DEEPEST_CHUNK; depth++)
        chunk = census_object(census, chunk, CENSUS_CHUNK_PARENT);
    return tail;
}

// Returns false if the walk has failed, and another try might not.
static bool write_sample(struct parked *parked, const struct sighted *sighted, uint64_t weight,
                         bool is_last_try) {
    const struct engine *engine = parked->settings.engine;
    struct capture *capture = engine->capture;
    struct locator locator = unwinder_locator(&capture->unwinder);
    struct trace *trace = &parked->trace;
    uintptr_t chunk = java_address(sighted->chunk);
    if (chunk)
        capture_walk(capture, (struct walk_start){.chunk = chunk}, trace);
    bool is_empty = !chunk || trace->frames[0] == MARKER_NATIVE;
    // With no frames it has not started, or has just been mounted.
    if (is_empty && sighted->state != MARKER_RUN_QUEUE)
        return true;
    if (!is_empty && !is_last_try && (trace_is_broken(trace) || chunk != java_address(sighted->chunk)))
        return false;
    uint64_t samples = weight * parked->intervals, interval = parked->settings.interval;
    struct sample head = {{{samples, samples * interval},
                           clock_now(capture->clock),
                           (parked->intervals - 1) * interval,
                           .leaf = sighted->lock_class ? locate_class(&locator, sighted->lock_class)
                                   : sighted->state == MARKER_PARK ? state_of_parked(&locator, trace)
                                                                   : sighted->state},
                          .frame_count = is_empty ? 0 : trace->count,
                          .label = label_of_thread(label_key(0, sighted->id)),
                          .name_length = sighted->name.length,
                          .owner_length = sighted->owner.length,
                          .metric = engine->metric};
    capture_write(capture, &head,
                  &(struct sample_parts){
                      .frames = trace->frames, .name = sighted->name.text, .owner = sighted->owner.text});
    return true;
}

static bool visit(void *context, jobject thread, uint64_t weight) {
    enum {
        TRIES = 3
    };
    struct parked *parked = context;
    struct census *census = &parked->census;
    JNIEnv *jni = census->jni;
    bool is_done = false, is_stopped = false;
    for (int try = 1; !is_done && (*jni)->PushLocalFrame(jni, 2 * DEEPEST_CHUNK) == JNI_OK; try++) {
        struct sighted sighted = {.state = read_state(parked, thread)};
        is_done = !sighted.state || (parked->settings.only_locks && !read_lock(parked, thread, &sighted));
        if (!is_done) {
            read_name(census, thread, &sighted.name);
            sighted.id = (uint64_t)census_long(census, thread, CENSUS_THREAD_ID);
            sighted.chunk = read_chunks(census, thread);
            pthread_mutex_lock(&parked->worker.mutex);
            is_stopped = !parked->worker.is_running;
            is_done = is_stopped || write_sample(parked, &sighted, weight, try == TRIES);
            pthread_mutex_unlock(&parked->worker.mutex);
        }
        (*jni)->PopLocalFrame(jni, nullptr);
    }
    return !java_failed(jni) && !is_stopped;
}

// Returns false if it has been stopped.
static bool sleep_until(struct parked *parked, uint64_t time) {
    pthread_mutex_lock(&parked->worker.mutex);
    bool goes_on = worker_sleep_until(&parked->worker, time);
    pthread_mutex_unlock(&parked->worker.mutex);
    return goes_on;
}

static bool await_first_thread(struct parked *parked) {
    const struct java *java = parked->settings.java;
    for (uintptr_t class = 0;
         atomic_load(&java->phase) != JAVA_LIVE || !census_has_subjects(java->vm, &class);) {
        if (!sleep_until(parked, clock_now(CLOCK_MONOTONIC) + FIRST_THREAD_WITHIN))
            return false;
    }
    return true;
}

static void sample(struct parked *parked, JNIEnv *jni) {
    const struct engine *engine = parked->settings.engine;
    struct pace pace = {parked->settings.interval, CORE_SHARE, BURST};
    pace_begin(&pace, clock_now(CLOCK_MONOTONIC));
    parked->census = (struct census){parked->settings.java, jni, visit, parked};
    census_init(&parked->census);
    learn_states(parked, jni);
    for (uint64_t cpu = clock_now(CLOCK_THREAD_CPUTIME_ID); sleep_until(parked, pace.due);) {
        uint64_t now = clock_now(CLOCK_MONOTONIC);
        parked->intervals = pace_take(&pace, now);
        census_take(&parked->census);
        uint64_t work = clock_now(CLOCK_THREAD_CPUTIME_ID) - cpu;
        cpu += work;
        pthread_mutex_lock(&parked->worker.mutex);
        if (parked->worker.is_running)
            capture_note_work(engine->capture, engine, work, pace_charge(&pace, now, work));
        pthread_mutex_unlock(&parked->worker.mutex);
    }
    census_deinit(&parked->census);
}

static void *run(void *context) {
    struct parked *parked = context;
    struct java_visit java = {};
    task_be_punctual();
    if (await_first_thread(parked) && !error_dismiss(java_enter(parked->settings.java, &java)))
        sample(parked, java.jni);
    java_leave(&java);
    pthread_mutex_lock(&parked->worker.mutex);
    bool is_abandoned = parked->is_abandoned;
    parked->has_ended = true;
    pthread_mutex_unlock(&parked->worker.mutex);
    if (is_abandoned)
        destroy(parked);
    return nullptr;
}

struct error *parked_start(struct parked_settings settings, struct parked **out) {
    uint32_t depth = settings.engine->capture->depth;
    if (!settings.java || !hotspot_has_continuations(settings.java->vm))
        return nullptr;
    struct parked *parked = malloc(sizeof(*parked) + trace_capacity(depth) * sizeof(uint32_t));
    if (!parked)
        return &error_no_memory;
    *parked = (struct parked){settings, .trace = {parked->frames, depth}};
    worker_init(&parked->worker);
    struct error *error = worker_start(&parked->worker, run, parked);
    if (error)
        destroy(parked);
    else
        *out = parked;
    return error;
}

void parked_flush(struct parked *parked) {
    if (!parked)
        return;
    pthread_mutex_lock(&parked->worker.mutex);
    pthread_mutex_unlock(&parked->worker.mutex);
}

void parked_stop(struct parked *parked) {
    if (!parked)
        return;
    pthread_t thread = parked->worker.thread;
    worker_dismiss(&parked->worker);
    if (!threads_join_own(thread, 200 * NS_PER_MS))
        pthread_detach(thread);
    pthread_mutex_lock(&parked->worker.mutex);
    bool has_ended = parked->has_ended;
    parked->is_abandoned = true;
    pthread_mutex_unlock(&parked->worker.mutex);
    if (has_ended)
        destroy(parked);
}
