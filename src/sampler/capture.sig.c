#include "sampler/capture.h"

#include <sys/prctl.h>

#include "os/process.h"
#include "os/shield.h"

static_assert((int)MAX_STREAMS <= (int)THREAD_COOKIES, "each stream needs a cookie");

static void count_dropped(struct capture *capture, size_t metric, const struct tick *tick,
                          const uint64_t *values) {
    for (size_t i = 0; i <= tick->value_count; i++) {
        atomic_fetch_add(&capture->dropped[metric + i].weight, i ? values[i - 1] : tick->amount.weight);
        atomic_fetch_add(&capture->dropped[metric + i].samples, tick->amount.samples);
    }
}

bool capture_write(struct capture *capture, const struct sample *head, const struct sample_parts *parts) {
    size_t size = sample_size(head);
    struct sample *sample = ring_reserve(&capture->ring, size);
    if (UNLIKELY(!sample)) {
        count_dropped(capture, head->metric, &head->tick, parts->values);
        return false;
    }
    sample_pack(sample, head, parts);
    ring_commit(sample, size);
    return true;
}

struct walk_job {
    const struct unwinder *unwinder;
    struct walk_start start;
    struct trace *trace;
};

static void walk(void *context) {
    const struct walk_job *job = context;
    if (job->start.chunk)
        unwind_frozen(job->unwinder, job->start.chunk, job->trace);
    else
        unwind(job->unwinder, job->start.context, job->start.java_thread, job->trace);
}

void capture_walk(struct capture *capture, struct walk_start start, struct trace *trace) {
    if (LIKELY(shield_run(walk, &(struct walk_job){&capture->unwinder, start, trace})))
        return;
    capture_fail(capture, "the stack walker has faulted, which is a bug in hwagent");
    trace->frames[0] = MARKER_BROKEN_FAULT;
    trace->count = 1;
}

// The C library keeps a thread's control block at the top of its stack. The VM touches pages far below sp.
static bool is_own_stack(const struct captured_thread *state, uintptr_t address) {
    enum {
        BELOW_IN_JAVA = 128 << 10,
        BELOW = 256,
        LARGEST_STACK = 1 << 30
    };
    uintptr_t top = (uintptr_t)state->self;
    return top - state->sp < LARGEST_STACK &&
           in_range(address, state->sp - (state->java_thread ? BELOW_IN_JAVA : BELOW), top);
}

static void write_sample(struct thread *thread, size_t stream, const struct tick *tick) {
    struct captured_thread *state = thread->state;
    struct sample head = {*tick, .frame_count = tick->amount.samples ? state->trace.count : 0,
                          .cpu = tick->is_lost ? 0 : capture_cpu(state->capture),
                          .metric = state->streams[stream].engine->metric,
                          .is_own_stack = tick->has_access && is_own_stack(state, tick->access.address)};
    struct sample_parts parts = {state->words->values, state->words->kernel, state->trace.frames};
    state->used_task_name |=
        sample_set_thread(&head, &parts, capture_target(thread, stream).tid,
                          state->java_thread ? &state->java_names : nullptr, state->task_name);
    capture_write(state->capture, &head, &parts);
}

static void look_at_thread(struct captured_thread *state, const ucontext_t *context) {
    const struct unwinder *unwinder = &state->capture->unwinder;
    signals_allow_faults(context);
    uintptr_t java_thread = vm_current_java_thread(unwinder->vm);
    capture_walk(state->capture, (struct walk_start){(uintptr_t)context, java_thread}, &state->trace);
    state->sp = (uintptr_t)ARCH_CONTEXT_SP(context);
    state->java_thread = java_thread;
    if (java_thread)
        vm_update_thread_names(unwinder->vm, java_thread, &state->java_names);
}

// Returns a bit for each stream that has something to report.
static unsigned poll_streams(struct thread *thread, struct moment moment) {
    struct captured_thread *state = thread->state;
    unsigned ready = 0;
    for (size_t i = 0; i < state->capture->stream_count; i++) {
        struct stream *stream = &state->streams[i];
        if (stream->engine && stream->engine->ops->poll &&
            stream->engine->ops->poll(stream, &moment, capture_target(thread, i)))
            ready |= 1U << i;
    }
    return ready;
}

// All the ticks that one signal brings share the user stack: the thread has not run since the first. Ticks of
// CPU time that come during the walk are taken too, so even a walk longer than the interval lets it go on.
static void take_ticks(struct thread *thread, unsigned ready, const ucontext_t *context) {
    struct captured_thread *state = thread->state;
    size_t count = state->capture->stream_count;
    bool has_looked = false;
    for (size_t i = 0; i < count; i++) {
        struct stream *stream = &state->streams[i];
        if (!(ready & 1U << i))
            continue;
        for (struct tick tick; stream->engine->ops->next(stream, &tick, state->words);) {
            tick.is_lost |= !context;
            if (!has_looked && !tick.is_lost && tick.amount.samples) {
                look_at_thread(state, context);
                has_looked = true;
            }
            write_sample(thread, i, &tick);
        }
        if (context && stream->engine->ops->settle)
            stream->engine->ops->settle(stream, capture_target(thread, i));
    }
}

void capture_leftovers(struct thread *thread) {
    ((struct captured_thread *)thread->state)->trace.count = 0;
    take_ticks(thread, poll_streams(thread, (struct moment){}), nullptr);
}

void capture_leave(struct thread *thread) {
    struct captured_thread *state = thread->state;
    for (struct stream *stream = state->streams; stream < state->streams + state->capture->stream_count;
         stream++) {
        if (stream->engine && stream->engine->ops->leave)
            stream->engine->ops->leave(stream);
    }
}

// A signal that was blocked for long may bring the cookie of a slot that is now another thread's. The streams
// are polled before any call is made, since that could be the very event that they count.
static bool take_signal(struct thread *thread, const siginfo_t *info, const ucontext_t *context) {
    struct captured_thread *state = thread->state;
    void *self = __builtin_thread_pointer();
    if (state->self && state->self != self)
        return false;
    unsigned ready = poll_streams(thread, (struct moment){info, context});
    if (UNLIKELY(!state->self)) {
        if (atomic_load(&thread->tid) != process_own_tid())
            return false;
        state->self = self;
        prctl(PR_GET_NAME, state->task_name);
    }
    take_ticks(thread, ready, context);
    capture_leave(thread);
    return true;
}

// Our descriptors are closed, so their numbers prove nothing.
static bool may_be_from_our_fd(const struct captured_thread *state, const siginfo_t *info) {
    for (size_t i = 0; state && i < state->capture->stream_count; i++) {
        const struct engine *engine = state->streams[i].engine;
        if (engine && engine->signals_by_fd && engine->signal == info->si_signo)
            return true;
    }
    return false;
}

bool capture_signal(int number, siginfo_t *info, ucontext_t *context) {
    (void)number;
    bool by_fd = signal_is_from_fd(info);
    struct thread *thread = by_fd ? thread_find(process_own_tid()) : thread_of_cookie(signal_cookie(info));
    if (!thread || !thread_try_lock(thread))
        return thread != nullptr;
    bool is_ours = !by_fd; // by its cookie, even if its thread has been detached since
    struct captured_thread *state = thread->state;
    if (state && (!by_fd || may_be_from_our_fd(state, info)))
        is_ours |= take_signal(thread, info, context);
    thread_unlock(thread);
    return is_ours;
}
