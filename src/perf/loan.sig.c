#include "perf/loan.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>

#include "os/clock.h"
#include "os/process.h"
#include "os/socket.h"

#define PATIENCE NS_PER_S

static atomic_int lender = -1;
static atomic_bool is_silent; // the application waits for a silent lender only once

void loan_set_lender(int socket) {
    int before = atomic_exchange(&lender, socket);
    if (before >= 0)
        syscall(SYS_close, before);
    atomic_store(&is_silent, false);
}

static bool send_request(const struct loan_request *request, const struct socket_fds *fds,
                         uint64_t deadline) {
    while (socket_send(lender, request, sizeof(*request), fds) < 0) {
        if (errno != EAGAIN || !socket_wait(lender, POLLOUT, deadline))
            return false;
    }
    return true;
}

int loan_open(const struct perf_event_attr *attr, pid_t tid, int leader) {
    int code = errno, ends[2];
    if (lender < 0 || is_silent ||
        syscall(SYS_socketpair, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    uint64_t deadline = clock_now(CLOCK_MONOTONIC) + PATIENCE;
    struct socket_fds event = {};
    bool sent = send_request(&(struct loan_request){*attr, tid ? tid : process_own_tid()},
                             &(struct socket_fds){leader < 0 ? 1 : 2, {ends[1], leader}}, deadline);
    syscall(SYS_close, ends[1]);
    if (!sent || !socket_wait(ends[0], POLLIN, deadline) ||
        socket_receive(ends[0], &code, sizeof(code), &event) <= 0)
        is_silent = true;
    syscall(SYS_close, ends[0]);
    errno = code ? code : EMFILE;
    return event.count ? event.items[0] : -1;
}
