#include "watch/glance.h"

#include <string.h>

#include "watch/states.h"

// Kernel functions that are known only by name go before the trace.
struct error *glance_init(struct glance *glance, struct capture *capture, bool asks_for_kernel_stacks) {
    uint32_t *room = malloc((PERF_MAX_KERNEL_FRAMES + trace_capacity(capture->depth)) * sizeof(*room));
    *glance = (struct glance){
        capture, asks_for_kernel_stacks, {room ? room + PERF_MAX_KERNEL_FRAMES : nullptr, capture->depth}};
    return room ? nullptr : &error_no_memory;
}

void glance_deinit(struct glance *glance) {
    free(glance->trace.frames ? glance->trace.frames - PERF_MAX_KERNEL_FRAMES : nullptr);
    text_deinit(&glance->kernel_names);
    *glance = (struct glance){};
}

// Returns how many there are.
static uint32_t add_kernel_names(struct glance *glance, const struct locator *locator, pid_t tid) {
    uint32_t ids[PERF_MAX_KERNEL_FRAMES], count = 0;
    text_clear(&glance->kernel_names);
    task_read_kernel_stack(tid, &glance->kernel_names);
    FOR_EACH_STRING (name, &glance->kernel_names) {
        if (count < ARRAY_SIZE(ids))
            ids[count++] = locate_kernel_function(locator, name_of(name));
    }
    memcpy(glance->trace.frames - count, ids, count * sizeof(*ids));
    return count;
}

// In Java code a thread sets and clears its anchor in steps.
static bool is_anchored(const struct hotspot *vm, uintptr_t java_thread) {
    return java_thread && vm_thread_state(vm, java_thread) != THREAD_IN_JAVA &&
           vm_read_anchor(vm, java_thread + vm->thread.anchor).sp;
}

static void read_names(const struct hotspot *vm, struct subject *subject, struct java_thread_names *names) {
    enum {
        OFTEN = 64
    };
    if (subject->java_thread)
        vm_update_thread_names(vm, subject->java_thread, names);
    if (java_thread_name(names))
        return;
    // ZGC may have put the name out of reach since the thread started.
    struct thread *thread = subject->java_thread ? thread_hold(subject->tid) : nullptr;
    if (thread) {
        const struct java_thread_names *known = &((struct captured_thread *)thread->state)->java_names;
        names->platform = known->platform;
        names->has_platform = known->has_platform;
        thread_release(thread);
    }
    // A thread mostly names itself as it starts.
    if (subject->glances % OFTEN == 0 ||
        (subject->glances < OFTEN && !(subject->glances & (subject->glances - 1))))
        task_read_name(subject->tid, subject->task_name);
    subject->glances++;
}

struct sample *glance_take(struct glance *glance, struct subject *subject, const struct task_stop *stop) {
    const struct unwinder *unwinder = &glance->capture->unwinder;
    struct locator locator = unwinder_locator(unwinder);
    struct perf_switch *last = &glance->last_switch;
    bool is_blocked = stop->kind == TASK_BLOCKED;
    bool has_switch = subject->switches && perf_ring_last_switch(subject->switches, last);
    if (!has_switch) {
        if (!is_blocked && !is_anchored(unwinder->vm, subject->java_thread))
            return nullptr;
        last->kernel_count = 0;
        arch_set_context(&last->context, (const uint64_t[ARCH_REGISTER_COUNT + 1]){});
        ARCH_CONTEXT_SP(&last->context) = (intptr_t)stop->sp;
        ARCH_CONTEXT_PC(&last->context) = (intptr_t)stop->pc;
    }
    struct trace *trace = &glance->trace;
    capture_walk(
        glance->capture,
        (struct walk_start){has_switch || stop->sp ? (uintptr_t)&last->context : 0, subject->java_thread},
        trace);
    if (!is_blocked && trace_is_broken(trace))
        return nullptr;

    uint32_t named = !has_switch && is_blocked && glance->asks_for_kernel_stacks
                         ? add_kernel_names(glance, &locator, subject->tid)
                         : 0;
    struct sample head = {{.leaf = is_blocked ? state_of_blocked(&locator, trace, subject->java_thread, stop)
                                              : MARKER_RUN_QUEUE,
                           .kernel_count = (uint8_t)last->kernel_count},
                          .frame_count = named + trace->count};
    struct sample_parts parts = {.kernel = last->kernel, .frames = trace->frames - named};
    struct java_thread_names names = {};
    read_names(unwinder->vm, subject, &names);
    sample_set_thread(&head, &parts, subject->tid, &names, subject->task_name);
    struct sample *sample = malloc(sample_size(&head));
    if (sample)
        sample_pack(sample, &head, &parts);
    return sample;
}
