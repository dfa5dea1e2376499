#include "os/signal_chain.h"

#include <errno.h>

#include "arch/arch.h"
#include "os/shield.h"

struct signal_chain signal_chains[NSIG];
int (*signal_real_sigaction)(int number, const struct sigaction *action, struct sigaction *old);

// When a thread faults while a perf SIGTRAP is pending, even a blocked one, the kernel delivers the SIGTRAP
// first and the fault on top of it, as if our handler's first instruction had faulted. No handler could make
// sense of that, and none needs to: the true instruction will run again, and fault again.
static bool is_misplaced(const siginfo_t *info, const ucontext_t *context) {
    enum {
        FIRST_PUSH = 512
    }; // a fault this near below sp is the handler's own: the stack has run out
    uintptr_t sp = (uintptr_t)ARCH_CONTEXT_SP(context);
    return signal_level_of((uintptr_t)ARCH_CONTEXT_PC(context)) < SIGNAL_LEVELS &&
           !in_range((uintptr_t)info->si_addr, sp - FIRST_PUSH, sp);
}

bool signal_chain_recover_load(int number, siginfo_t *info, ucontext_t *context) {
    (void)number;
    if (info->si_code <= 0 || !arch_is_own_code((uintptr_t)ARCH_CONTEXT_PC(context)))
        return false; // HotSpot faults on purpose all the time
    if (arch_recover_load(context) || is_misplaced(info, context))
        return true;
    shield_catch(context);
    return false;
}

static void take_default_action(int number, const siginfo_t *info) {
    if (!signal_is_fault(number) && signal_is_from_fd(info))
        return;
    struct sigaction action = {.sa_handler = SIG_DFL};
    signal_real_sigaction(number, &action, nullptr);
    // A real fault comes again when the handler returns, and then the core file blames the right place.
    if (!signal_is_fault(number) || info->si_code <= 0)
        raise(number);
}

// Gives the handler behind ours the mask that the kernel would have given it.
static void adopt_mask(int number, const struct sigaction *behind, const ucontext_t *context) {
    sigset_t mask = behind->sa_mask;
    for (int other = 1; other < NSIG; other++) {
        if (sigismember(&context->uc_sigmask, other) == 1)
            sigaddset(&mask, other);
    }
    if (!(behind->sa_flags & SA_NODEFER))
        sigaddset(&mask, number);
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
}

static void call_behind(struct sigaction *stored, int number, siginfo_t *info, ucontext_t *context) {
    struct sigaction behind = *stored;
    bool ignored = behind.sa_handler == SIG_IGN;
    if (behind.sa_handler == SIG_DFL || (ignored && signal_is_fault(number) && info->si_code > 0)) {
        take_default_action(number, info);
    } else if (!ignored) {
        if (behind.sa_flags & SA_RESETHAND)
            stored->sa_handler = SIG_DFL;
        if (!signal_is_fault(number)) // for faults, ours is installed with the same mask
            adopt_mask(number, &behind, context);
        if (behind.sa_flags & SA_SIGINFO)
            behind.sa_sigaction(number, info, context);
        else
            behind.sa_handler(number);
    }
}

// A handler behind ours may have installed itself again since, and so pass the signal back to this level or a
// higher one. The context's link, which the kernel clears and never reads, tells how far down it has been.
__attribute__((noinline)) static void pass_on(unsigned number_of_level, int number, siginfo_t *info,
                                              ucontext_t *context) {
    struct signal_level *levels = signal_chains[number].levels, *level = &levels[number_of_level];
    struct signal_level *reached = (struct signal_level *)context->uc_link;
    if (reached == levels)
        return;
    if (in_range((uintptr_t)reached, (uintptr_t)levels, (uintptr_t)(level + 1)))
        level = reached - 1;
    context->uc_link = (ucontext_t *)level;
    call_behind(signal_level_behind(level, 0), number, info, context);
    context->uc_link = (ucontext_t *)reached;
}

// The kernel kills a thread that faults while it blocks the fault's signal. Returning restores the mask.
__attribute__((noinline)) static void unblock_faults(void) {
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    sigaddset(&faults, ARCH_COUNTER_FAULT);
    pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
}

void signals_allow_faults(const ucontext_t *context) {
    uint64_t mask;
    __builtin_memcpy(&mask, &context->uc_sigmask, sizeof(mask));
    if (UNLIKELY(mask & (1U << (SIGSEGV - 1) | 1U << (SIGBUS - 1) | 1U << (ARCH_COUNTER_FAULT - 1))))
        unblock_faults();
}

__attribute__((always_inline)) static inline void dispatch(unsigned level, int number, siginfo_t *info,
                                                           void *context) {
    // A handler that has displaced ours may have been given neither.
    if (!info || !context)
        return;
    arch_enter_handler(context);
    int saved_errno = errno;
    bool consumed = atomic_load(&signal_chains[number].filter)(number, info, context);
    errno = saved_errno;
    if (!consumed)
        pass_on(level, number, info, context);
}

#define EACH_LEVEL(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7)
#define DEFINE_ENTRY(level)                                                                                  \
    static void hwagent_signal_##level(int number, siginfo_t *info, void *context) {                         \
        dispatch(level, number, info, context);                                                              \
    }
#define NAME_ENTRY(level) hwagent_signal_##level,

EACH_LEVEL(DEFINE_ENTRY)
signal_entry *const signal_entries[SIGNAL_LEVELS] = {EACH_LEVEL(NAME_ENTRY)};
