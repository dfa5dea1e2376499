#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "arch/memory.h"
#include "os/process.h"
#include "os/signals.h"
#include "unit.h"

static volatile int filtered, behind;
static volatile uintptr_t loaded, fault_address;
static sigjmp_buf after_fault;

static bool take_queued(int number, siginfo_t *info, ucontext_t *context) {
    (void)number;
    if (info->si_code == SI_TKILL)
        return false;
    signals_allow_faults(context);
    loaded = peek(8);
    filtered++;
    return true;
}

static void count(int number) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    behind += sigismember(&mask, number) && !sigismember(&mask, SIGALRM);
}

static void note_fault(int number, siginfo_t *info, void *context) {
    (void)number, (void)context;
    fault_address = (uintptr_t)info->si_addr;
    siglongjmp(after_fault, 1);
}

static void change_mask(int how, int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    pthread_sigmask(how, &set, nullptr);
}

TEST(bad_loads_give_zero) {
    FILE *empty = opened(tmpfile());
    void *past_the_end = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE, fileno(empty), 0);
    const uintptr_t addresses[] = {0, UINTPTR_MAX - 7, UINT64_C(1) << 60, (uintptr_t)past_the_end};
    for (size_t i = 0; i < ARRAY_SIZE(addresses); i++)
        assert_int_equal(
            peek(addresses[i]) | peek32(addresses[i]) | peek16(addresses[i]) | peek8(addresses[i]), 0);
    fclose(empty);
}

TEST(other_faults_reach_a_handler_installed_later) {
    struct sigaction action = {.sa_sigaction = note_fault, .sa_flags = SA_SIGINFO}, old;
    assert_int_equal(signals_sigaction(SIGSEGV, &action, &old), 0);
    volatile char *page = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(peek((uintptr_t)page), 0);
    assert_int_equal(fault_address, 0);
    if (!sigsetjmp(after_fault, 1))
        page[5] = 1;
    assert_int_equal(fault_address, page + 5);
    signals_sigaction(SIGSEGV, &old, nullptr);
}

TEST(foreign_signals_are_passed_on_with_their_own_mask) {
    signal(SIGPROF, count);
    assert_ok(signals_claim(SIGPROF, take_queued));
    raise(SIGPROF);
    pthread_sigqueue(pthread_self(), SIGPROF, (union sigval){});
    assert_int_equal(behind, 1);
    assert_int_equal(filtered, 1);
    assert_ptr_equal(signals_signal(SIGPROF, SIG_IGN), count);
    raise(SIGPROF);
    assert_int_equal(behind, 1);
}

TEST(a_filter_may_load_though_the_thread_blocks_faults) {
    assert_ok(signals_claim(SIGPROF, take_queued));
    loaded = 1;
    change_mask(SIG_BLOCK, SIGSEGV);
    pthread_sigqueue(pthread_self(), SIGPROF, (union sigval){});
    change_mask(SIG_UNBLOCK, SIGSEGV);
    assert_int_equal(loaded, 0);
}

TEST(a_fault_while_a_perf_trap_is_pending_and_blocked) {
    assert_ok(signals_claim(SIGTRAP, take_queued));
    change_mask(SIG_BLOCK, SIGTRAP);
    siginfo_t info = {.si_signo = SIGTRAP, .si_code = 6};
    assert_int_equal(syscall(SYS_rt_tgsigqueueinfo, getpid(), process_own_tid(), SIGTRAP, &info), 0);
    assert_int_equal(peek(16), 0);
    change_mask(SIG_UNBLOCK, SIGTRAP);
}

TEST(a_signal_that_nobody_handles_still_kills) {
    assert_ok(signals_claim(SIGVTALRM, take_queued));
    pid_t child = fork();
    if (child == 0)
        _exit(raise(SIGVTALRM));
    int status;
    waitpid(child, &status, 0);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGVTALRM);
}

static struct sigaction displaced;

static void pass_on(int number, siginfo_t *info, void *context) {
    displaced.sa_sigaction(number, info, context);
}

static bool take_none(int number, siginfo_t *info, ucontext_t *context) {
    (void)number, (void)info, (void)context;
    filtered++;
    return false;
}

TEST(a_descriptors_signal_that_comes_back_through_another_handler_does_not_kill) {
    assert_ok(signals_claim(SIGIO, take_none));
    sigaction(SIGIO, &(struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO}, &displaced);
    signals_defend();
    filtered = 0;
    siginfo_t info = {.si_signo = SIGIO, .si_code = POLL_IN};
    assert_int_equal(syscall(SYS_rt_tgsigqueueinfo, getpid(), process_own_tid(), SIGIO, &info), 0);
    assert_int_equal(filtered, 2);
}

RUN_TESTS(CASE(bad_loads_give_zero), CASE(other_faults_reach_a_handler_installed_later),
          CASE(foreign_signals_are_passed_on_with_their_own_mask),
          CASE(a_filter_may_load_though_the_thread_blocks_faults),
          CASE(a_fault_while_a_perf_trap_is_pending_and_blocked),
          CASE(a_signal_that_nobody_handles_still_kills),
          CASE(a_descriptors_signal_that_comes_back_through_another_handler_does_not_kill))
