#include "watch/watched.h"

#include <string.h>

#include "os/clock.h"

enum {
    // Looks. For the first few of a wait, the kernel is asked whether it is over.
    YOUNG = 4,
    FILES_KEPT_FOR = 64,
    // A thread's clock goes unread for at most this part of the time that it has been still.
    LAZY_SHARE = 8,
    // Samples of the queue that may wait for a look to find the thread there.
    MOST_UNPLACED = 4,
};

// Without a stack they are lost.
static size_t write_samples(const struct watched *watched, const struct round *round, uint64_t samples,
                            uint64_t time, enum marker state) {
    if (!samples)
        return 0;
    struct sample head = watched->sample ? *watched->sample : (struct sample){{.is_lost = true}};
    struct sample_parts parts = watched->sample ? sample_parts(watched->sample) : (struct sample_parts){};
    if (!watched->sample)
        sample_set_thread(&head, &parts, watched->subject.tid, nullptr, watched->subject.task_name);
    head.metric = round->engine->metric;
    head.tick.amount = (struct amount){samples, samples * round->interval};
    head.tick.time = time;
    head.tick.span = (samples - 1) * round->interval;
    head.tick.leaf = state ? state : head.tick.leaf;
    capture_write(round->engine->capture, &head, &parts);
    return sample_size(&head);
}

static size_t write_held(struct watched *watched, const struct round *round, uint64_t time) {
    size_t bytes = write_samples(watched, round, watched->held, time, MARKER_NONE);
    watched->held = watched->unchecked = 0;
    return bytes;
}

// Takes whole samples out of the credit.
static uint64_t take_credit(struct watched *watched, const struct round *round, uint64_t least,
                            uint64_t most) {
    uint64_t samples = watched->credit > 0 ? (uint64_t)watched->credit / round->interval : 0;
    samples = samples < least ? 0 : MIN(samples, most);
    watched->credit -= (int64_t)(samples * round->interval);
    return samples;
}

static void take_back_from_timer(struct watched *watched, const struct round *round) {
    watched->credit += (int64_t)(atomic_exchange(&watched->for_timer, 0) * round->interval);
}

// It changes whenever the thread goes on with its Java code, unless that comes back to the very same place.
static uint64_t posture_of(const struct hotspot *vm, uintptr_t java_thread) {
    struct anchor anchor =
        java_thread ? vm_read_anchor(vm, java_thread + vm->thread.anchor) : (struct anchor){};
    return anchor.sp ? hash_add(anchor.sp ^ anchor.fp << 20, anchor.pc) : 0;
}

static bool seems_still(const struct watched *watched, const struct round *round) {
    uint32_t stride = MIN(round->stride, watched->still / LAZY_SHARE + 1);
    return watched->posture && stride > 1 &&
           (watched->still + (uint32_t)watched->subject.tid) % stride != 0 &&
           posture_of(round->glance.capture->unwinder.vm, watched->subject.java_thread) == watched->posture;
}

static void stay(struct watched *watched, struct round *round) {
    watched->held += round->intervals;
    watched->unchecked += watched->still >= YOUNG ? round->intervals : 0;
    watched->still += watched->still < UINT32_MAX;
    if (watched->still == FILES_KEPT_FOR)
        task_close_files(&round->reader, &watched->task);
}

// The end of a long wait may have been spent in the queue.
static void note_run(struct watched *watched, struct round *round, uint64_t cpu_time) {
    uint64_t queue_time;
    bool knows = task_read_queue_time(&round->reader, &watched->task, &queue_time);
    if (knows && watched->knows_queue_time)
        watched->credit += (int64_t)(queue_time - watched->queue_time - watched->advance);
    watched->knows_queue_time = knows;
    watched->queue_time = queue_time;
    watched->advance = 0;
    uint64_t queued = take_credit(watched, round, 1, watched->unchecked);
    watched->held -= queued;
    write_held(watched, round, round->previous_time);
    write_samples(watched, round, queued, round->previous_time, MARKER_RUN_QUEUE);
    watched->cpu_time = cpu_time;
    watched->is_current = false;
    watched->posture = watched->still = 0;
}

static bool have_same_frames(const struct sample *a, const struct sample *b) {
    return a->frame_count == b->frame_count &&
           memcmp(sample_parts(a).frames, sample_parts(b).frames, a->frame_count * sizeof(uint32_t)) == 0;
}

// Returns whether the thread has a sample that is current.
static bool take_sample(struct watched *watched, struct round *round, const struct task_stop *stop) {
    const struct hotspot *vm = round->glance.capture->unwinder.vm;
    struct subject *subject = &watched->subject;
    uint64_t posture = posture_of(vm, subject->java_thread);
    if (subject->java_thread && (!vm_is_java_thread(vm, subject->java_thread) ||
                                 vm_thread_id(vm, subject->java_thread) != subject->tid))
        subject->java_thread = posture = 0;
    struct sample *sample = glance_take(&round->glance, subject, stop);
    if (!sample || clock_now(task_cpu_clock(subject->tid)) != watched->cpu_time) {
        free(sample);
        return false;
    }
    posture = stop->kind == TASK_BLOCKED && !trace_is_broken(&round->glance.trace) ? posture : 0;
    watched->has_lookalikes |= posture && posture == watched->sample_posture && watched->sample &&
                               !have_same_frames(sample, watched->sample);
    free(watched->sample);
    watched->sample = sample;
    watched->sample_posture = posture;
    watched->posture = watched->has_lookalikes ? 0 : posture;
    // A collection may have been moving the frames of a virtual thread.
    watched->is_current = !trace_is_broken(&round->glance.trace) || watched->still >= YOUNG;
    return true;
}

static bool is_blocked(const struct watched *watched) {
    return watched->is_current && watched->sample->tick.leaf != MARKER_RUN_QUEUE;
}

static void find_blocked(struct watched *watched, struct round *round, const struct task_stop *stop) {
    if (!is_blocked(watched)) {
        write_held(watched, round, round->previous_time);
        if (!take_sample(watched, round, stop)) {
            watched->missed += round->intervals;
            return;
        }
    }
    watched->held += watched->missed;
    watched->missed = 0;
    stay(watched, round);
    take_back_from_timer(watched, round);
    write_samples(watched, round, take_credit(watched, round, MOST_UNPLACED, UINT64_MAX), round->time,
                  MARKER_RUN_QUEUE);
}

static void find_runnable(struct watched *watched, struct round *round, const struct task_stop *stop,
                          bool has_run) {
    if (!has_run) {
        watched->advance += round->intervals * round->interval;
        watched->credit += (int64_t)(round->intervals * round->interval);
    }
    write_held(watched, round, round->previous_time);
    watched->posture = watched->still = 0;
    if (watched->credit < (int64_t)round->interval)
        return;
    if (watched->is_current || take_sample(watched, round, stop))
        write_samples(watched, round, take_credit(watched, round, 1, UINT64_MAX), round->time,
                      MARKER_RUN_QUEUE);
    else if (watched->has_timer)
        atomic_fetch_add(&watched->for_timer, take_credit(watched, round, 1, UINT64_MAX));
}

void watched_look(struct watched *watched, struct round *round) {
    if (seems_still(watched, round)) {
        stay(watched, round);
        return;
    }
    uint64_t cpu_time = clock_now(task_cpu_clock(watched->subject.tid));
    bool has_run = cpu_time != watched->cpu_time;
    if (has_run)
        note_run(watched, round, cpu_time);
    if (is_blocked(watched) && watched->still >= YOUNG) {
        stay(watched, round);
        return;
    }
    struct task_stop stop = task_read_stop(&round->reader, &watched->task);
    if (stop.kind == TASK_BLOCKED)
        find_blocked(watched, round, &stop);
    else if (stop.kind == TASK_RUNNABLE)
        find_runnable(watched, round, &stop, has_run);
}

size_t watched_flush(struct watched *watched, const struct round *round, bool forgets) {
    size_t bytes = write_held(watched, round, round->time);
    if (forgets) {
        bytes += watched->sample ? watched_finish(watched, round) : 0;
        watched->is_current = false;
        watched->posture = 0;
    }
    return bytes;
}

size_t watched_finish(struct watched *watched, const struct round *round) {
    watched->held += watched->missed;
    watched->missed = 0;
    take_back_from_timer(watched, round);
    size_t bytes = write_held(watched, round, round->time) +
                   write_samples(watched, round, take_credit(watched, round, 1, UINT64_MAX), round->time,
                                 MARKER_RUN_QUEUE);
    free(watched->sample);
    watched->sample = nullptr;
    return bytes;
}
