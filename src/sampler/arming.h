// Gives each thread its state and a stream of each engine, and keeps those working.
#pragma once

#include "os/lockers.h"
#include "sampler/capture.h"
#include "sampler/thread_filter.h"

struct arming {
    struct capture *capture;
    struct engine *engines[MAX_STREAMS];
    struct thread_filter filter;
    struct lockers buffers; // for the handler of the thread in each slot; most threads are never sampled
};

// Set the capture and the filter first. Call arming_deinit() whatever happens.
[[nodiscard]] struct error *arming_init(struct arming *arming);
void arming_deinit(struct arming *arming);

// Each takes a locked thread, and the arming as its context.
void arming_attach(struct thread *thread, void *context);
void arming_detach(struct thread *thread, void *context);
// Disarms a thread that the filter leaves out, and arms one that it no longer does.
void arming_apply_filter(struct thread *thread, void *context);
// Renews the thread's name, and the streams that have died.
void arming_tend(struct thread *thread, void *context);
