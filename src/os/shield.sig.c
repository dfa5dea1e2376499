// A fortified longjmp() aborts on an alternate stack that it does not know.
#undef _FORTIFY_SOURCE
#include "os/shield.h"

#include <setjmp.h>
#include <signal.h>

#include "arch/arch.h"
#include "arch/memory.h"
#include "base/hash.h"

// A handler has no thread-local variable, so a shield is found on the stack, by a word that depends on its
// place.
struct shield {
    volatile uint64_t mark;
    jmp_buf escape;
};

enum {
    DEEPEST_WORK = 16 << 10 // bytes of stack; `make lint` holds it to far less
};

static uint64_t mark_at(uintptr_t address) {
    return address ^ HASH_MULTIPLIER;
}

bool shield_run(void (*work)(void *context), void *context) {
    struct shield shield;
    if (_setjmp(shield.escape)) {
        shield.mark = 0;
        return false;
    }
    shield.mark = mark_at((uintptr_t)&shield);
    work(context);
    shield.mark = 0;
    return true;
}

// This handler may have blocked the fault's signal, and the search can run off the stack.
void shield_catch(const ucontext_t *context) {
    sigset_t before;
    pthread_sigmask(SIG_SETMASK, &context->uc_sigmask, &before);
    uintptr_t sp = (uintptr_t)ARCH_CONTEXT_SP(context) & -(uintptr_t)ARCH_WORD;
    for (uintptr_t place = sp; place - sp < DEEPEST_WORK; place += ARCH_WORD) {
        if (arch_load64(place) == mark_at(place))
            _longjmp(((struct shield *)place)->escape, 1);
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}
