#include "sampler/reporter.h"

#include <string.h>
#include <sys/prctl.h>

#include "os/clock.h"

static struct captured_thread *state_of(const struct reporter *reporter) {
    return reporter->thread->state;
}

static struct reporter *create(struct thread *thread) {
    const struct captured_thread *state = thread->state;
    uint32_t depth = state->capture->depth;
    struct reporter *reporter = malloc(sizeof(*reporter) + trace_capacity(depth) * sizeof(uint32_t));
    if (reporter)
        *reporter = (struct reporter){thread, .names = state->java_names, .trace = {reporter->frames, depth},
                                      .random = hash_add(clock_now(CLOCK_MONOTONIC), (uintptr_t)thread)};
    return reporter;
}

struct reporter *reporter_begin(const struct hotspot *vm) {
    uintptr_t java_thread = vm_current_java_thread(vm);
    struct thread *thread = java_thread ? thread_hold(vm_thread_id(vm, java_thread)) : nullptr;
    if (!thread)
        return nullptr;
    struct captured_thread *state = thread->state;
    if (!state->reporter && !(state->reporter = create(thread))) {
        thread_release(thread);
        return nullptr;
    }
    if (state->reporter->java_thread != java_thread)
        prctl(PR_GET_NAME, state->reporter->task_name);
    state->reporter->java_thread = java_thread;
    state->reporter->cpu = capture_cpu(state->capture);
    return state->reporter;
}

struct stream *reporter_stream(const struct reporter *reporter, const struct engine_ops *ops) {
    struct captured_thread *state = state_of(reporter);
    for (struct stream *stream = state->streams; stream < state->streams + state->capture->stream_count;
         stream++) {
        if (stream->engine && stream->engine->ops == ops)
            return stream;
    }
    return nullptr;
}

// Each compiler calls the VM through a stub of its own, which would only split the stack.
static void drop_stub(const struct unwinder *unwinder, struct trace *trace) {
    struct locator locator = unwinder_locator(unwinder);
    const struct location *first = catalog_entry(&locator.catalog, trace->frames[0]);
    if (trace->count > 1 && trace->frames[0] >= MARKER_COUNT && first->kind == FRAME_JVM)
        memmove(trace->frames, trace->frames + 1, --trace->count * sizeof(*trace->frames));
}

void reporter_walk(struct reporter *reporter) {
    const struct unwinder *unwinder = &state_of(reporter)->capture->unwinder;
    capture_walk(state_of(reporter)->capture, (struct walk_start){.java_thread = reporter->java_thread},
                 &reporter->trace);
    drop_stub(unwinder, &reporter->trace);
    vm_update_thread_names(unwinder->vm, reporter->java_thread, &reporter->names);
}

bool reporter_write(struct reporter *reporter, const struct engine *engine, struct tick tick, uintptr_t class,
                    const struct thread_name *owner) {
    struct capture *capture = engine->capture;
    struct locator locator = unwinder_locator(&capture->unwinder);
    tick.leaf = tick.is_lost ? 0 : locate_class(&locator, class);
    tick.time = clock_now(capture->clock);
    struct sample head = {tick, .frame_count = reporter->trace.count,
                          .owner_length = owner ? owner->length : 0, .cpu = reporter->cpu,
                          .metric = engine->metric};
    struct sample_parts parts = {.frames = reporter->trace.frames, .owner = owner ? owner->text : nullptr};
    sample_set_thread(&head, &parts, atomic_load(&reporter->thread->tid), &reporter->names,
                      reporter->task_name);
    return capture_write(capture, &head, &parts);
}
