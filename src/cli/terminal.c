#include "cli/terminal.h"

#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>

static int shown;

bool terminal_shows_progress(void) {
    return isatty(STDERR_FILENO);
}

void terminal_show_progress(const char *line) {
    fprintf(stderr, "\r%-*s", shown, line);
    shown = MAX(shown, (int)strlen(line));
}

void terminal_clear_progress(void) {
    if (shown)
        fprintf(stderr, "\r%*s\r", shown, "");
    shown = 0;
}

int terminal_catch(const int *signals, sigset_t *before) {
    sigset_t set;
    sigemptyset(&set);
    for (; *signals; signals++) {
        struct sigaction action;
        // Under nohup, a hang-up is not meant for us.
        if (*signals != SIGHUP || (sigaction(SIGHUP, nullptr, &action) == 0 && action.sa_handler != SIG_IGN))
            sigaddset(&set, *signals);
    }
    int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    // A write that fails must be an error and not the end.
    sigaddset(&set, SIGPIPE);
    sigaddset(&set, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &set, before);
    return fd;
}
