#include "cli/child.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/log.h"
#include "cli/terminal.h"

struct error *child_fork(struct child *child) {
    sigset_t before;
    signal(SIGCHLD, SIG_DFL);
    child->signals = terminal_catch(
        (const int[]){SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, 0}, &before);
    child->pid = fork();
    if (child->pid == 0)
        sigprocmask(SIG_SETMASK, &before, nullptr);
    return child->pid < 0 ? error_from_code(errno, "cannot start a process") : nullptr;
}

_Noreturn void child_become(char **words) {
    enum {
        NOT_RUNNABLE = 126,
        NOT_FOUND = 127
    };
    execvp(words[0], words);
    int code = errno;
    log_error(error_from_code(code, "cannot run %s", words[0]));
    _exit(code == ENOENT ? NOT_FOUND : NOT_RUNNABLE);
}

bool child_take_signal(const struct child *child, int *status) {
    struct signalfd_siginfo info;
    if (read(child->signals, &info, sizeof(info)) <= 0)
        return false;
    // What the terminal sends goes to the whole group already.
    if (info.ssi_signo != SIGCHLD && (info.ssi_code != SI_KERNEL || info.ssi_signo == SIGHUP))
        kill(child->pid, (int)info.ssi_signo);
    return info.ssi_signo == SIGCHLD && waitpid(child->pid, status, WNOHANG) == child->pid;
}

int child_follow(int status) {
    if (WIFSIGNALED(status)) {
        sigset_t set;
        sigemptyset(&set);
        sigaddset(&set, WTERMSIG(status));
        setrlimit(RLIMIT_CORE, &(struct rlimit){});
        signal(WTERMSIG(status), SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &set, nullptr);
        raise(WTERMSIG(status));
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}
