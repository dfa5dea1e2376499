// Runs a command as it would run in a container: restrict [--block-perf] [--nobody] COMMAND...
#include <errno.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int block_perf(void) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof(filter) / sizeof(filter[0]), filter};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

static int become_nobody(void) {
    enum {
        NOBODY = 65534
    };
    return geteuid() == 0 && (setgroups(0, nullptr) || setgid(NOBODY) || setuid(NOBODY));
}

int main(int count, char **arguments) {
    int at = 1, failed = 0;
    for (; at < count && arguments[at][0] == '-'; at++)
        failed |= strcmp(arguments[at], "--nobody") == 0 ? become_nobody() : block_perf();
    if (!failed && at < count)
        execvp(arguments[at], arguments + at);
    perror("restrict");
    return 1;
}
