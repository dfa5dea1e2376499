// Walks from every instruction of real native code, by single-stepping it. There is no JVM.
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>

#include "libc.h"
#include "unwind/locations.h"
#include "unwind/walk.h"

typedef void callee(void);
void shape_c1(callee *), shape_c2_leaf(callee *), shape_intrinsic(callee *), shape_saver(callee *),
    shape_dispatcher(callee *);

static const uintptr_t nothing[2];
static struct hotspot vm;
static struct unwinder unwinder = {.vm = &vm};
static uint32_t frames[256], root[256];
static size_t root_count;

// Shared between the child that is stepped and the parent that steps it.
static volatile struct {
    size_t steps, wrong, first_wrong_pc;
    bool is_done;
} *progress;

// Every stack must end with the frames that the first one had.
static void check(const ucontext_t *context) {
    struct trace trace = {frames, 100};
    unwind(&unwinder, (uintptr_t)context, 0, &trace);
    if (progress->steps == 0) {
        root_count = trace.count;
        memcpy(root, frames, sizeof(root));
    }
    bool is_right = root_count >= 4 && trace.count >= root_count && trace.count < root_count + 16 &&
                    frames[trace.count - 1] >= MARKER_COUNT;
    for (size_t i = 1; is_right && i <= root_count; i++)
        is_right = frames[trace.count - i] == root[root_count - i];
    if (!is_right && progress->wrong++ == 0)
        progress->first_wrong_pc = arch_context_pc((uintptr_t)context);
    progress->steps++;
}

static bool check_step(int number, siginfo_t *info, ucontext_t *context) {
    (void)number, (void)info;
    check(context);
    return true;
}

static void prepare(void) {
    find_libc();
    vm.code.interpreter = vm.code.call_stub_return = vm.code.heaps = (intptr_t)nothing;
    catalog_deinit(&unwinder.catalog);
    assert_ok(catalog_init(&unwinder.catalog, 8 << 20));
    assert_ok(signals_claim(SIGUSR2, check_step));
    progress = mmap(nullptr, sizeof(*progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

__attribute__((noinline)) static void be_stepped_through(void (*function)(callee *), callee *argument) {
    ucontext_t here;
    getcontext(&here);
    check(&here);
    if (ptrace(PTRACE_TRACEME, 0, 0, 0) != 0)
        _exit(1);
    kill(getpid(), SIGSTOP);
    function(argument);
    progress->is_done = true;
    _exit(0);
}

// Returns the signal that the child stops with.
static int resume(pid_t child, enum __ptrace_request how, int signal) {
    int status;
    assert_int_equal(ptrace(how, child, 0, signal), 0);
    assert_true(waitpid(child, &status, 0) == child && WIFSTOPPED(status));
    return WSTOPSIG(status);
}

// Has the child take a signal where it stands, and stops it as the handler's sigreturn ends.
static void interrupt(pid_t child) {
    size_t steps = progress->steps;
    for (int signal = SIGUSR2; progress->steps == steps;) {
        signal = resume(child, PTRACE_SYSCALL, signal);
        signal = signal == SIGTRAP ? 0 : signal;
    }
    resume(child, PTRACE_SYSCALL, 0);
}

static void assert_every_step_is_whole(void (*function)(callee *), callee *argument, size_t least_steps,
                                       size_t excused) {
    prepare();
    pid_t child = fork();
    if (child == 0)
        be_stepped_through(function, argument);
    int status;
    waitpid(child, &status, 0);
    if (!WIFSTOPPED(status)) {
        print_message("single-stepping needs ptrace, which is not permitted here\n");
        skip();
    }
    for (resume(child, PTRACE_SINGLESTEP, 0); !progress->is_done; resume(child, PTRACE_SINGLESTEP, 0))
        interrupt(child);
    kill(child, SIGKILL);
    waitpid(child, &status, 0);
    assert_true(progress->steps >= least_steps);
    uintptr_t pc = progress->first_wrong_pc;
    if (progress->wrong > excused)
        fail_msg("%zu wrong stacks, the first at %s+%#zx", progress->wrong, libraries_find(pc)->name,
                 pc - libraries_find(pc)->bias);
}

static void do_nothing(void) {
    __asm__ volatile("");
}

TEST(code_with_no_unwind_tables) {
    void (*const shapes[])(callee *) = {shape_c1, shape_c2_leaf, shape_intrinsic, shape_saver,
                                        shape_dispatcher};
    for (size_t i = 0; i < ARRAY_SIZE(shapes); i++)
        assert_every_step_is_whole(shapes[i], do_nothing, 8, 0);
}

// Functions that the sanitizer leaves alone. The first call of each goes through the PLT and the lazy binder.
static void use_libraries(callee *unused) {
    (void)unused;
    struct timespec now;
    timespec_get(&now, TIME_UTC); // the vDSO
    volatile double number = strtod("1.25e10", nullptr);
    (void)number;
}

TEST(the_plt_the_lazy_binder_libc_and_the_vdso) {
    // On aarch64, glibc's table is wrong for the binder's first instruction, and nothing shows it.
    assert_every_step_is_whole(use_libraries, nullptr, 1000, ARCH_CALL_PUSHES ? 0 : 2);
}

static void walk_from_here(int number) {
    (void)number;
    raise(SIGUSR2);
}

__attribute__((noinline)) static void take_signal(void) {
    ucontext_t here;
    getcontext(&here);
    check(&here);
    raise(SIGUSR1);
    __asm__ volatile("");
}

TEST(through_a_signal_frame) {
    prepare();
    signal(SIGUSR1, walk_from_here);
    take_signal();
    assert_int_equal(progress->steps, 2);
    assert_int_equal(progress->wrong, 0);
}

RUN_TESTS(CASE(code_with_no_unwind_tables), CASE(the_plt_the_lazy_binder_libc_and_the_vdso),
          CASE(through_a_signal_frame))
