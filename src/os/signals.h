// Sharing signals with the rest of the process.
//
// Our filter sees a claimed signal first. Whatever it does not consume goes to the handler that the process
// believes it has installed, before or after us. A claim lasts as long as the process.
//
// A descriptor's signal may arrive after its event has gone, when no filter knows it any more. So those never
// get the default action, which kills.
#pragma once

#include <signal.h>

#include "base/error.h"

// Runs in the handler. Returns whether the signal was ours.
typedef bool signal_filter(int number, siginfo_t *info, ucontext_t *context);

// The filter runs with every signal blocked but the faults below.
[[nodiscard]] struct error *signals_claim(int number, signal_filter *filter);

// Takes back each claimed signal for which a handler has been installed behind our back, and puts that one
// behind ours. Returns those that cannot be had any more.
sigset_t signals_defend(void);
// How often that has happened to a signal that is no fault.
unsigned signals_displacements(void);

// A filter calls this before it reads memory that may be gone, since its thread may have blocked the faults.
void signals_allow_faults(const ucontext_t *context);

// Claims SIGSEGV, SIGBUS and ARCH_COUNTER_FAULT, so that a bad read through arch/memory.h yields zero.
[[nodiscard]] struct error *signals_guard_loads(void);

// Whether a signal that is no fault comes from a descriptor with O_ASYNC.
static inline bool signal_is_from_fd(const siginfo_t *info) {
    return info->si_signo != SIGTRAP && (info->si_code == POLL_IN || info->si_code == POLL_HUP);
}

// Stand-ins for sigaction() and signal() in other libraries, which keep their handlers behind ours.
int signals_sigaction(int number, const struct sigaction *action, struct sigaction *old);
sighandler_t signals_signal(int number, sighandler_t handler);
