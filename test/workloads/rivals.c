// Native half of Rivals.java: handlers that are installed where no import shows it.
#include <dlfcn.h>
#include <jni.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

enum way {
    BY_IMPORT,
    BY_LOOKUP,
    UNSEEN,
};

enum {
    RIVALS = 10
};

static struct sigaction before[RIVALS][NSIG];
static atomic_int own_calls, other_calls;
static volatile char *trap_page;
static sigjmp_buf after_fault;

// It passes on what is not its own, as a crash reporter or another profiler does.
static void handle(int rival, int number, siginfo_t *info, void *context) {
    if (number == SIGSEGV && info->si_addr == trap_page)
        siglongjmp(after_fault, 1);
    if (number != SIGSEGV && info->si_code == SI_TKILL) {
        own_calls++;
        return;
    }
    other_calls += number != SIGSEGV;
    if (before[rival][number].sa_flags & SA_SIGINFO)
        before[rival][number].sa_sigaction(number, info, context);
}

#define EACH(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9)
#define DEFINE(rival)                                                                                        \
    static void rival_##rival(int number, siginfo_t *info, void *context) {                                  \
        handle(rival, number, info, context);                                                                \
    }
#define NAME_OF(rival) rival_##rival,
EACH(DEFINE)
static void (*const handlers[RIVALS])(int, siginfo_t *, void *) = {EACH(NAME_OF)};

static int change(enum way way, int number, const struct sigaction *action, struct sigaction *old) {
    if (way == BY_IMPORT)
        return sigaction(number, action, old);
    typeof(&sigaction) found = dlsym(way == UNSEEN ? RTLD_NEXT : RTLD_DEFAULT, "sigaction");
    return found(number, action, old);
}

JNIEXPORT void Java_Rivals_install(JNIEnv *env, jclass class, jint way, jint rival, jint number) {
    struct sigaction action = {.sa_sigaction = handlers[rival], .sa_flags = SA_SIGINFO | SA_RESTART}, old;
    // What comes after the change must find where to go.
    for (int pass = 0; pass < 2; pass++) {
        if (change(way, number, pass ? &action : nullptr, &old) == 0 && old.sa_sigaction != handlers[rival])
            before[rival][number] = old;
    }
}

JNIEXPORT void Java_Rivals_remove(JNIEnv *env, jclass class, jint way, jint rival, jint number) {
    change(way, number, &before[rival][number], nullptr);
}

__attribute__((constructor)) static void install_on_load(void) {
    trap_page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (getenv("RIVALS_ON_LOAD")) {
        Java_Rivals_install(nullptr, nullptr, BY_IMPORT, 0, SIGSEGV);
        Java_Rivals_install(nullptr, nullptr, BY_IMPORT, 0, SIGPROF);
    }
}

// Returns how many of that many signals have come to a rival. SIGSEGV is a real fault.
JNIEXPORT jint Java_Rivals_signal(JNIEnv *env, jclass class, jint number, jint times) {
    own_calls = 0;
    for (volatile int i = 0; i < times; i++) {
        if (number != SIGSEGV)
            raise(number);
        else if (sigsetjmp(after_fault, 1))
            own_calls++;
        else
            *trap_page = 1;
    }
    return own_calls;
}

JNIEXPORT jint Java_Rivals_takeStrayCount(JNIEnv *env, jclass class) {
    return atomic_exchange(&other_calls, 0);
}
