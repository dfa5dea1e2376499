// Bytes and descriptors over Unix sockets. Safe in a signal handler; nothing here blocks but socket_wait().
#pragma once

#include <sys/socket.h>

#include "base/util.h"

enum {
    SOCKET_MAX_FDS = 2
};

struct socket_fds {
    size_t count;
    int items[SOCKET_MAX_FDS];
};

// Like send() and recv(). `fds` may be null. Descriptors that arrive are added to it, or else closed.
ssize_t socket_send(int socket, const void *bytes, size_t size, const struct socket_fds *fds);
ssize_t socket_receive(int socket, void *bytes, size_t size, struct socket_fds *fds);

void socket_close_fds(struct socket_fds *fds);

// Waits for POLLIN or POLLOUT, or for the socket's end. Returns false if it cannot, or with ETIMEDOUT at the
// deadline, on CLOCK_MONOTONIC.
bool socket_wait(int socket, short events, uint64_t deadline);

// Who made the other end. The pid is 0 if that is not known.
static inline struct ucred socket_peer(int socket) {
    struct ucred peer = {0, (uid_t)-1, (gid_t)-1};
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)});
    return peer;
}
