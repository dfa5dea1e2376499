// Plain system calls, since the C library's are points at which a thread can be cancelled.
#include "os/socket.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/syscall.h>

#include "os/clock.h"

union control {
    char bytes[CMSG_SPACE(SOCKET_MAX_FDS * sizeof(int))];
    struct cmsghdr header;
};

ssize_t socket_send(int socket, const void *bytes, size_t size, const struct socket_fds *fds) {
    union control control = {};
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes, size}, .msg_iovlen = 1};
    if (fds && fds->count) {
        control.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(fds->count * sizeof(int)),
                                          .cmsg_level = SOL_SOCKET,
                                          .cmsg_type = SCM_RIGHTS};
        memcpy(control.bytes + CMSG_LEN(0), fds->items, fds->count * sizeof(int));
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(fds->count * sizeof(int));
    }
    return syscall(SYS_sendmsg, socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

ssize_t socket_receive(int socket, void *bytes, size_t size, struct socket_fds *fds) {
    union control control = {};
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, size}, .msg_iovlen = 1};
    // The kernel closes those for which there is no room.
    if (fds && fds->count < SOCKET_MAX_FDS) {
        message.msg_control = &control;
        message.msg_controllen = CMSG_LEN((SOCKET_MAX_FDS - fds->count) * sizeof(int));
    }
    ssize_t length = syscall(SYS_recvmsg, socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (length >= 0 && fds && control.header.cmsg_level == SOL_SOCKET &&
        control.header.cmsg_type == SCM_RIGHTS) {
        size_t count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(fds->items + fds->count, control.bytes + CMSG_LEN(0), count * sizeof(int));
        fds->count += count;
    }
    return length;
}

void socket_close_fds(struct socket_fds *fds) {
    while (fds->count > 0)
        syscall(SYS_close, fds->items[--fds->count]);
}

bool socket_wait(int socket, short events, uint64_t deadline) {
    long ready;
    do {
        uint64_t now = clock_now(CLOCK_MONOTONIC);
        struct timespec left = clock_timespec(deadline - MIN(now, deadline));
        ready = syscall(SYS_ppoll, &(struct pollfd){socket, events}, 1, &left, nullptr, 0);
    } while (ready < 0 && errno == EINTR);
    errno = ready == 0 ? ETIMEDOUT : errno;
    return ready > 0;
}
