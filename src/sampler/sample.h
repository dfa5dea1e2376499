// A record in the ring. Safe in a signal handler.
#pragma once

#include "hotspot/thread.h"
#include "profile/profile.h"
#include "sampler/engine.h"

// It is followed by its parts.
struct sample {
    struct tick tick;
    pid_t tid; // 0 for a virtual thread
    uint32_t frame_count;
    uint32_t label; // of labels.h
    uint16_t name_length, owner_length;
    uint16_t cpu;      // plus one, or 0
    uint8_t metric;    // the first of its engine's
    bool is_own_stack; // the memory that it touched
};

struct sample_parts {
    const uint64_t *values, *kernel;
    const uint32_t *frames;
    const char *name;  // of the thread
    const char *owner; // the name of the thread that had the lock
};

static inline struct sample_parts sample_parts(const struct sample *sample) {
    struct sample_parts parts = {(const uint64_t *)(sample + 1)};
    parts.kernel = parts.values + tick_value_words(&sample->tick);
    parts.frames = (const uint32_t *)(parts.kernel + sample->tick.kernel_count);
    parts.name = (const char *)(parts.frames + sample->frame_count);
    parts.owner = parts.name + sample->name_length;
    return parts;
}

static inline size_t sample_size(const struct sample *head) {
    return sizeof(*head) + (tick_value_words(&head->tick) + head->tick.kernel_count) * sizeof(uint64_t) +
           head->frame_count * sizeof(uint32_t) + head->name_length + head->owner_length;
}

// A part that has no length may be null.
void sample_pack(struct sample *room, const struct sample *head, const struct sample_parts *parts);

// Says whose sample it is, with that thread's label: by the Java name if that is known, and else by the
// kernel's. names may be null. Returns whether it took the kernel's.
bool sample_set_thread(struct sample *head, struct sample_parts *parts, pid_t tid,
                       const struct java_thread_names *names, const char *task_name);
