#include "os/signals.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <pthread.h>
#include <sched.h>

#include "os/signal_chain.h"

// sigaction() may be called from a handler, so this lock is a spin lock, held with all signals blocked.
// It holds the pid of its owner: a forked child takes over a lock that was held at the fork.
static atomic_int lock_owner;

static void lock(sigset_t *saved) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, saved);
    for (pid_t pid = getpid(); atomic_exchange(&lock_owner, pid) == pid;)
        sched_yield();
}

static void unlock(const sigset_t *saved) {
    atomic_store(&lock_owner, 0);
    pthread_sigmask(SIG_SETMASK, saved, nullptr);
}

// A child of vfork() shares our memory, but its signal handlers are its own.
static pid_t claiming_pid;
static bool has_libjsig;
static atomic_uint displacements;

// As they were when we came. Another profiler may point our imports to stand-ins of its own, which call ours.
// Volatile, or the compiler would call through the imports after all.
static volatile typeof(&sigaction) next_sigaction = sigaction;
static volatile typeof(&signal) next_signal = signal;

static bool is_claimed(int number) {
    return number > 0 && number < NSIG && atomic_load(&signal_chains[number].filter) &&
           getpid() == claiming_pid;
}

// Installs a level, with that handler behind it. If it is one of ours, someone is putting that level back.
static int install(int number, unsigned level, const struct sigaction *handler) {
    struct signal_chain *chain = &signal_chains[number];
    if (signal_level_of((uintptr_t)handler->sa_sigaction) < SIGNAL_LEVELS) {
        level = signal_level_of((uintptr_t)handler->sa_sigaction);
    } else {
        *signal_level_behind(&chain->levels[level], 1) = *handler;
        atomic_fetch_add(&chain->levels[level].current, 1);
    }
    atomic_store(&chain->front, level);
    const struct sigaction *behind = signal_chain_behind(chain);
    struct sigaction ours = {.sa_sigaction = signal_entries[level], .sa_flags = SA_SIGINFO};
    if (signal_is_fault(number)) {
        ours.sa_mask = behind->sa_mask;
        ours.sa_flags |= behind->sa_flags & (SA_ONSTACK | SA_NODEFER | SA_RESTART);
    } else {
        sigfillset(&ours.sa_mask);
        sigdelset(&ours.sa_mask, SIGSEGV);
        sigdelset(&ours.sa_mask, SIGBUS);
        sigdelset(&ours.sa_mask, ARCH_COUNTER_FAULT);
        ours.sa_flags |= SA_ONSTACK | SA_RESTART;
    }
    return signal_real_sigaction(number, &ours, nullptr);
}

// Needs the lock. Returns 0 or an errno value.
static int regain(int number) {
    struct signal_chain *chain = &signal_chains[number];
    struct sigaction found;
    if (signal_real_sigaction(number, nullptr, &found) != 0)
        return errno;
    unsigned level = signal_level_of((uintptr_t)found.sa_sigaction);
    if (level < SIGNAL_LEVELS) {
        atomic_store(&chain->front, level);
        return 0;
    }
    // The default action, and a handler that we know already, call no level that they did not before.
    bool is_new = found.sa_handler != SIG_DFL && found.sa_handler != SIG_IGN &&
                  found.sa_handler != signal_chain_behind(chain)->sa_handler;
    level = atomic_load(&chain->front) + is_new;
    if (level == SIGNAL_LEVELS)
        return EBUSY;
    atomic_fetch_add(&displacements, !signal_is_fault(number));
    return install(number, level, &found) == 0 ? 0 : errno;
}

sigset_t signals_defend(void) {
    sigset_t saved, lost;
    sigemptyset(&lost);
    lock(&saved);
    for (int number = 1; number < NSIG; number++) {
        if (is_claimed(number) && regain(number) != 0)
            sigaddset(&lost, number);
    }
    unlock(&saved);
    return lost;
}

unsigned signals_displacements(void) {
    return atomic_load(&displacements);
}

static void find_functions(void) {
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), *real = libc ? dlsym(libc, "sigaction") : nullptr;
    signal_real_sigaction = real ? (typeof(&sigaction))real : sigaction;
    claiming_pid = getpid();
    has_libjsig = dlsym(RTLD_DEFAULT, "JVM_begin_signal_setting") != nullptr;
}

// Needs the lock, and takes the levels if they are the first. Returns 0 or an errno value.
static int claim(int number, signal_filter *filter, struct signal_level **levels) {
    struct signal_chain *chain = &signal_chains[number];
    if (atomic_load(&chain->filter)) {
        atomic_store(&chain->filter, filter);
        return regain(number);
    }
    if (!chain->levels) {
        chain->levels = *levels;
        *levels = nullptr;
    }
    struct sigaction found;
    atomic_store(&chain->filter, filter);
    if (signal_real_sigaction(number, nullptr, &found) == 0 && install(number, 0, &found) == 0)
        return 0;
    atomic_store(&chain->filter, nullptr);
    return errno;
}

struct error *signals_claim(int number, signal_filter *filter) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_functions);
    AUTO_FREE struct signal_level *levels = calloc(SIGNAL_LEVELS, sizeof(*levels));
    if (!levels)
        return &error_no_memory;
    sigset_t saved;
    lock(&saved);
    int code = claim(number, filter, &levels);
    unlock(&saved);
    return code == EBUSY
               ? error_create(
                     "cannot handle signal %d: other handlers keep taking it; choose another with signal=",
                     number)
           : code ? error_from_code(code, "cannot handle signal %d", number)
                  : nullptr;
}

struct error *signals_guard_loads(void) {
    TRY(signals_claim(SIGSEGV, signal_chain_recover_load));
    TRY(signals_claim(ARCH_COUNTER_FAULT, signal_chain_recover_load));
    return signals_claim(SIGBUS, signal_chain_recover_load);
}

int signals_sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    // With libjsig, whoever handles faults asks to go behind the JVM's handler, which is behind ours.
    if (!is_claimed(number) || (signal_is_fault(number) && has_libjsig))
        return next_sigaction(number, action, old);
    sigset_t saved;
    lock(&saved);
    struct signal_chain *chain = &signal_chains[number];
    if (regain(number) != 0) {
        unlock(&saved);
        return next_sigaction(number, action, old);
    }
    struct sigaction previous = *signal_chain_behind(chain);
    int result = action ? install(number, atomic_load(&chain->front), action) : 0;
    unlock(&saved);
    if (old)
        *old = previous;
    return result;
}

sighandler_t signals_signal(int number, sighandler_t handler) {
    if (!is_claimed(number))
        return next_signal(number, handler);
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, old;
    return signals_sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}
