#include "channel/channel.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

#include "os/clock.h"

// For a message that has begun to go on.
#define STALL_LIMIT (10 * NS_PER_S)
#define HURRIED_LIMIT (2 * NS_PER_S)

static atomic_bool is_hurried;

void channel_hurry(void) {
    atomic_store(&is_hurried, true);
}

void message_deinit(struct message *message) {
    text_deinit(&message->body);
    socket_close_fds(&message->fds);
}

static bool send_text(struct log_sink *sink, enum log_level level, const char *text) {
    return channel_say(CONTAINER_OF(sink, struct channel, sink), (struct message_head){MESSAGE_TEXT, level},
                       text);
}

void channel_init(struct channel *channel, int fd) {
    *channel = (struct channel){{send_text}, fd};
}

void channel_deinit(struct channel *channel) {
    close_pointee(&channel->fd);
    channel->fd = -1;
}

void channel_lose(struct channel *channel) {
    if (channel_is_open(channel))
        shutdown(channel->fd, SHUT_RDWR);
    channel->is_lost = true;
}

static bool wait_for(const struct channel *channel, short events, uint64_t patience) {
    for (uint64_t began = clock_now(CLOCK_MONOTONIC), now = began;
         now - began < MIN(patience, is_hurried ? HURRIED_LIMIT : patience);
         now = clock_now(CLOCK_MONOTONIC)) {
        if (socket_wait(channel->fd, events, now + 100 * NS_PER_MS))
            return true;
        if (errno != ETIMEDOUT)
            return false;
    }
    return false;
}

static void send_all(struct channel *channel, struct iovec part, const struct socket_fds *fds) {
    for (size_t done = 0; channel_is_open(channel) && done < part.iov_len;) {
        ssize_t sent =
            socket_send(channel->fd, (char *)part.iov_base + done, part.iov_len - done, done ? nullptr : fds);
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno != EAGAIN || !wait_for(channel, POLLOUT, STALL_LIMIT))
            channel_lose(channel);
    }
}

bool channel_send(struct channel *channel, struct message_head head, const struct iovec *parts, size_t count,
                  const struct socket_fds *fds) {
    for (size_t i = 0; i < count; i++)
        head.size += parts[i].iov_len;
    send_all(channel, (struct iovec){&head, sizeof(head)}, fds);
    for (size_t i = 0; i < count; i++)
        send_all(channel, parts[i], nullptr);
    return channel_is_open(channel);
}

bool channel_say(struct channel *channel, struct message_head head, const char *text) {
    return channel_send(channel, head, &(struct iovec){(void *)text, text ? strlen(text) : 0}, 1, nullptr);
}

static void receive_all(struct channel *channel, uint64_t patience, char *bytes, size_t size,
                        struct socket_fds *fds) {
    for (size_t done = 0; channel_is_open(channel) && done < size;) {
        ssize_t length = socket_receive(channel->fd, bytes + done, size - done, fds);
        if (length > 0)
            done += (size_t)length;
        else if (length == 0 || errno != EAGAIN || !wait_for(channel, POLLIN, done ? STALL_LIMIT : patience))
            channel_lose(channel);
    }
}

bool channel_receive(struct channel *channel, uint64_t patience, struct message *message) {
    *message = (struct message){};
    const struct message_head *head = &message->head;
    receive_all(channel, patience, (char *)&message->head, sizeof(*head), &message->fds);
    // A profile has at most the highest memlimit.
    if (head->size > (head->kind == MESSAGE_PROFILE ? UINT64_C(9) << 30 : 1 << 20) ||
        !vec_reserve(&message->body.bytes, head->size + 1))
        channel_lose(channel);
    receive_all(channel, STALL_LIMIT, message->body.bytes.items, head->size, nullptr);
    if (!channel_is_open(channel))
        return false;
    message->body.bytes.items[message->body.bytes.count = head->size] = '\0';
    channel->was_asked_to_stop |= head->kind == MESSAGE_STOP;
    return true;
}

bool channel_has_input(const struct channel *channel) {
    return channel_is_open(channel) && socket_wait(channel->fd, POLLIN, 0);
}
