#include "recording/keeper.h"

#include <errno.h>
#include <poll.h>

#include "os/clock.h"
#include "sampler/threads.h"

// Another thread, which waits for a receipt, may take a request to stop from under the keeper's eyes.
#define LONGEST_LISTEN (250 * NS_PER_MS)

static void destroy(struct keeper *keeper) {
    channel_deinit(&keeper->channel);
    pthread_cond_destroy(&keeper->wake);
    free(keeper);
}

static void wait_until(struct keeper *keeper, uint64_t time) {
    if (!channel_is_open(&keeper->channel)) {
        channel_deinit(&keeper->channel);
        struct timespec until = clock_timespec(time);
        pthread_cond_timedwait(&keeper->wake, keeper->mutex, &until);
        return;
    }
    pthread_mutex_unlock(keeper->mutex);
    bool can_wait =
        socket_wait(keeper->channel.fd, POLLIN, MIN(time, clock_now(CLOCK_MONOTONIC) + LONGEST_LISTEN)) ||
        errno == ETIMEDOUT;
    pthread_mutex_lock(keeper->mutex);
    if (!can_wait)
        channel_lose(&keeper->channel);
    if (channel_has_input(&keeper->channel)) {
        CLEANUP(message_deinit) struct message message;
        channel_receive(&keeper->channel, 0, &message);
    }
}

static void *keep(void *context) {
    struct keeper *keeper = context;
    pthread_mutex_lock(keeper->mutex);
    log_divert(channel_is_open(&keeper->channel) ? &keeper->channel.sink : nullptr);
    while (!keeper->is_dismissed) {
        uint64_t next = keeper->tend(keeper, keeper->context);
        if (!keeper->is_dismissed)
            wait_until(keeper, next);
    }
    pthread_mutex_unlock(keeper->mutex);
    if (!keeper->will_be_joined) {
        pthread_detach(pthread_self());
        destroy(keeper);
    }
    return nullptr;
}

struct error *keeper_start(struct keeper settings, struct channel *channel, struct keeper **out) {
    struct keeper *keeper = malloc(sizeof(*keeper));
    if (!keeper)
        return &error_no_memory;
    *keeper = settings;
    channel_init(&keeper->channel, -1);
    clock_init_condition(&keeper->wake);
    struct error *error = threads_start_own(&keeper->thread, keep, keeper);
    if (error) {
        destroy(keeper);
        return error;
    }
    if (channel) {
        keeper->channel = *channel;
        channel->fd = -1;
    }
    *out = keeper;
    return nullptr;
}

struct keeper *keeper_dismiss(struct keeper *keeper, enum outcome outcome) {
    channel_say(&keeper->channel, (struct message_head){MESSAGE_END, outcome}, nullptr);
    channel_lose(&keeper->channel);
    keeper->is_dismissed = true;
    keeper->will_be_joined = !pthread_equal(keeper->thread, pthread_self());
    pthread_cond_signal(&keeper->wake);
    return keeper->will_be_joined ? keeper : nullptr;
}

void keeper_join(struct keeper *keeper) {
    if (!keeper)
        return;
    pthread_join(keeper->thread, nullptr);
    destroy(keeper);
}
