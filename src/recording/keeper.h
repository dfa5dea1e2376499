// The thread that does whatever a recording must do unasked, and listens to the tool that stays with it.
//
// It holds its owner's mutex, except while it waits. So must whoever calls these, but for keeper_join().
#pragma once

#include <pthread.h>

#include "channel/channel.h"

struct keeper {
    pthread_mutex_t *mutex;
    // Does what is due, and returns when to be called again, on CLOCK_MONOTONIC. Its messages go to the
    // channel.
    uint64_t (*tend)(struct keeper *keeper, void *context);
    void *context;
    struct channel channel;

    pthread_t thread;
    pthread_cond_t wake;
    bool is_dismissed, will_be_joined;
};

// Takes over the channel's socket, unless it fails. `channel` may be null.
[[nodiscard]] struct error *keeper_start(struct keeper settings, struct channel *channel,
                                         struct keeper **keeper);

// Tells the tool the outcome, and ends the thread. Returns the keeper if it must be joined, which is when the
// caller is another thread; otherwise it frees itself.
[[nodiscard]] struct keeper *keeper_dismiss(struct keeper *keeper, enum outcome outcome);
// Takes null too.
void keeper_join(struct keeper *keeper);
