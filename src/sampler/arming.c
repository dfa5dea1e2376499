#include "sampler/arming.h"

#include "os/process.h"
#include "sampler/reporter.h"

struct error *arming_init(struct arming *arming) {
    return lockers_init(&arming->buffers, MAX_THREADS,
                        sizeof(struct tick_words) +
                            trace_capacity(arming->capture->depth) * sizeof(uint32_t));
}

void arming_deinit(struct arming *arming) {
    lockers_deinit(&arming->buffers);
}

static void arm(const struct arming *arming, size_t number, struct stream *stream, struct target target) {
    for (struct engine *engine = arming->engines[number]; engine; engine = engine->fallback) {
        if (stream && engine->ops->arm(engine, stream, target)) {
            stream->engine = engine;
            if (engine != arming->engines[number])
                atomic_fetch_add(&arming->engines[number]->fallback_threads, 1);
            return;
        }
    }
    if (process_has_thread(target.tid))
        atomic_fetch_add(&arming->engines[number]->unsampled_threads, 1);
}

void arming_attach(struct thread *thread, void *context) {
    const struct arming *arming = context;
    size_t count = arming->capture->stream_count;
    bool is_self = thread->leaves_by_itself || atomic_load(&thread->tid) == process_own_tid();
    struct tick_words *words = lockers_get(&arming->buffers, (size_t)(thread - thread_table.slots));
    struct captured_thread *state =
        words ? calloc(1, sizeof(*state) + count * sizeof(struct stream)) : nullptr;
    if (state) {
        state->capture = arming->capture;
        state->words = words;
        state->trace = (struct trace){(uint32_t *)(state->words + 1), arming->capture->depth};
    }
    thread->state = state;
    for (size_t i = 0; i < count; i++)
        arm(arming, i, state ? &state->streams[i] : nullptr, capture_target(thread, i));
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
        stream->engine = nullptr;
    }
}

void arming_detach(struct thread *thread, void *context) {
    (void)context;
    disarm_all(thread);
    free(((struct captured_thread *)thread->state)->reporter);
    free(thread->state);
}

void arming_apply_filter(struct thread *thread, void *context) {
    const struct arming *arming = context;
    struct captured_thread *state = thread->state;
    bool spares = thread_filter_spares(&arming->filter, state, atomic_load(&thread->tid));
    if (spares && !state->is_spared)
        disarm_all(thread);
    for (size_t i = 0; !spares && state->is_spared && i < arming->capture->stream_count; i++)
        arm(arming, i, &state->streams[i], capture_target(thread, i));
    state->is_spared = spares;
}

void arming_tend(struct thread *thread, void *context) {
    const struct arming *arming = context;
    struct captured_thread *state = thread->state;
    // A thread that is not Java's has only the kernel's name, which may change after its first sample.
    if (state->used_task_name)
        task_read_name(atomic_load(&thread->tid), state->task_name);
    state->used_task_name = false;
    for (size_t i = 0; i < arming->capture->stream_count; i++) {
        struct stream *stream = &state->streams[i];
        if (stream->engine && stream->engine->ops->settle &&
            !stream->engine->ops->settle(stream, capture_target(thread, i))) {
            stream->engine->ops->disarm(stream);
            stream->engine = nullptr;
            arm(arming, i, stream, capture_target(thread, i));
        }
    }
}
