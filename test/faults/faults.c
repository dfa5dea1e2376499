// Linked into a build of the agent with MEMORY_HOOK, and with --wrap for each function that is wrapped here.
// A test steers it through the file "faults" in the working folder, which case.py describes in the same way.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "arch/arch.h"
#include "arch/memory.h"
#include "base/hash.h"
#include "base/util.h"

enum {
    PATHS = 1 << 14,
    BLOCKS = 1 << 20,
};

static struct control {
    _Atomic int64_t countdown;  // the call that brings it to 0 fails
    _Atomic int64_t lasts;      // so do all later ones; with 2, only allocations ever do
    _Atomic int64_t failed;     // calls, or reads
    _Atomic int64_t blocks;     // that are allocated
    _Atomic int64_t bytes;      // in those, and in mappings
    _Atomic int64_t read_odds;  // one guarded read in so many goes to a page that faults
    _Atomic int64_t wild_reads; // so many of the walker's reads are not guarded either
    char last[32];              // the function that failed first
    // Loops and clocks repeat a call thousands of times. It counts only the first time that it comes from one
    // place at one depth of the stack.
    _Atomic uint8_t has_come[PATHS];
} *control;

static void *forbidden;

#define REAL(name) __real_##name
// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names
#define DECLARE(type, name, parameters)                                                                      \
    type REAL(name) parameters;                                                                              \
    type __wrap_##name parameters
DECLARE(int, open, (const char *path, int flags, int mode));
DECLARE(void *, mmap, (void *at, size_t size, int access, int flags, int fd, off_t offset));

__attribute__((constructor(101))) static void prepare(void) {
    AUTO_CLOSE int fd = REAL(open)("faults", O_RDWR | O_CLOEXEC, 0);
    control = REAL(mmap)(nullptr, sizeof(*control), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    forbidden = REAL(mmap)(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (control == MAP_FAILED)
        abort();
}

static bool fails(const char *name, int code, const void *caller) {
    uint64_t path = hash_add((uintptr_t)caller, (uintptr_t)__builtin_frame_address(0) % 4096);
    if (control->lasts == 2 && code != ENOMEM)
        return false;
    bool is_due = control->countdown > 0 && !atomic_exchange(&control->has_come[path % PATHS], 1) &&
                  atomic_fetch_sub(&control->countdown, 1) == 1;
    if (is_due)
        memcpy(control->last, name, strlen(name) + 1);
    if (!is_due && !(control->lasts && control->failed))
        return false;
    control->failed++;
    errno = code;
    return true;
}

#define FAILS(name, code) fails(#name, code, __builtin_return_address(0))

// --- Allocations. The C library makes some that the agent frees, so the agent's own are listed.

static void *_Atomic blocks[BLOCKS];

static bool exchange_block(void *key, void *before, void *after) {
    for (size_t i = 0, first = hash_add(0, (uintptr_t)key); key && i < 64; i++) {
        if (atomic_compare_exchange_strong(&blocks[(first + i) % BLOCKS], &(void *){before}, after))
            return true;
    }
    return false;
}

static void *listed(void *block) {
    if (exchange_block(block, nullptr, block)) {
        control->blocks++;
        control->bytes += (int64_t)malloc_usable_size(block);
    }
    return block;
}

DECLARE(void, free, (void *block));
void __wrap_free(void *block) {
    if (exchange_block(block, block, nullptr)) {
        control->blocks--;
        control->bytes -= (int64_t)malloc_usable_size(block);
    }
    REAL(free)(block);
}

#define WRAP(type, name, parameters, call, failure, code)                                                    \
    DECLARE(type, name, parameters);                                                                         \
    type __wrap_##name parameters {                                                                          \
        return FAILS(name, code) ? (failure) : (call);                                                       \
    }
#define ALLOCATOR(name, parameters, arguments)                                                               \
    WRAP(void *, name, parameters, listed(REAL(name) arguments), nullptr, ENOMEM)

ALLOCATOR(malloc, (size_t size), (size))
ALLOCATOR(calloc, (size_t count, size_t size), (count, size))
ALLOCATOR(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
ALLOCATOR(strdup, (const char *text), (text))
ALLOCATOR(strndup, (const char *text, size_t most), (text, most))
ALLOCATOR(realpath, (const char *path, char *out), (path, out))
WRAP(int, vasprintf, (char **out, const char *format, va_list arguments), ({
         int length = REAL(vasprintf)(out, format, arguments);
         listed(*out);
         length;
     }),
     -1, ENOMEM)

// --- System calls, and the C library's functions that make them. Their arguments are passed on as words.

#define WORDS (long a, long b, long c, long d, long e, long f)
#define CALL(name, failure, code) WRAP(long, name, WORDS, REAL(name)(a, b, c, d, e, f), failure, code)

int __wrap_open(const char *path, int flags, int mode) {
    return FAILS(open, EMFILE) ? -1 : REAL(open)(path, flags, mode);
}

void *__wrap_mmap(void *at, size_t size, int access, int flags, int fd, off_t offset) {
    void *memory = FAILS(mmap, ENOMEM) ? MAP_FAILED : REAL(mmap)(at, size, access, flags, fd, offset);
    control->bytes += memory == MAP_FAILED ? 0 : (int64_t)size;
    return memory;
}

DECLARE(int, munmap, (void *memory, size_t size));
int __wrap_munmap(void *memory, size_t size) {
    control->bytes -= (int64_t)size;
    return REAL(munmap)(memory, size);
}

CALL(access, -1, EIO)
CALL(connect, -1, ECONNREFUSED)
CALL(fchmod, -1, EIO)
CALL(fcntl, -1, EINVAL)
CALL(fdopen, 0, ENOMEM)
CALL(fflush, -1, ENOSPC)
CALL(fopen, 0, EMFILE)
CALL(fstat, -1, EIO)
CALL(ftruncate, -1, EIO)
CALL(gethostname, -1, EPERM)
CALL(getrlimit, -1, EPERM)
CALL(getsockname, -1, ENOBUFS)
CALL(getsockopt, -1, ENOBUFS)
CALL(ioctl, -1, EINVAL)
CALL(lstat, -1, EIO)
CALL(madvise, -1, EINVAL)
CALL(mprotect, -1, EACCES)
CALL(openat, -1, EMFILE)
CALL(opendir, 0, EMFILE)
CALL(prctl, -1, EPERM)
CALL(pread, -1, EIO)
CALL(pthread_create, EAGAIN, EAGAIN)
CALL(pthread_key_create, EAGAIN, EAGAIN)
CALL(pthread_setspecific, ENOMEM, ENOMEM)
CALL(read, -1, EIO)
CALL(readlink, -1, EIO)
CALL(rename, -1, ENOSPC)
CALL(scandirat, -1, EMFILE)
CALL(socket, -1, EMFILE)
CALL(stat, -1, EIO)
CALL(uname, -1, EPERM)
CALL(write, -1, ENOSPC)

// What gives a resource back, and gettid(), cannot fail.
DECLARE(long, syscall, (long number, long a, long b, long c, long d, long e, long f));
long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f) {
    bool can_fail = number != SYS_gettid && number != SYS_close && number != SYS_timer_delete;
    return can_fail && FAILS(syscall, EMFILE) ? -1 : REAL(syscall)(number, a, b, c, d, e, f);
}

// --- The walker's reads

static _Atomic pthread_t walker; // only one at a time is disturbed

DECLARE(void, unwind, (const void *unwinder, uintptr_t context, uintptr_t thread, void *trace));
void __wrap_unwind(const void *unwinder, uintptr_t context, uintptr_t thread, void *trace) {
    bool is_chosen = atomic_compare_exchange_strong(&walker, &(pthread_t){}, pthread_self());
    REAL(unwind)(unwinder, context, thread, trace);
    if (is_chosen)
        walker = 0;
}
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)

uint64_t memory_hook(uintptr_t address, unsigned size) {
    static uint64_t seed;
    if (control->read_odds && walker == pthread_self() &&
        random_next(&seed) % (uint64_t)control->read_odds == 0) {
        control->failed++;
        address = (uintptr_t)forbidden;
        if (control->wild_reads && control->wild_reads--) {
            walker = 0;
            return *(volatile uint64_t *)forbidden;
        }
    }
    return arch_load(address, size);
}
