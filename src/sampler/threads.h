// The registry of the process's threads, while someone follows them.
//
// A thread made by pthread_create() registers itself before its start routine and leaves as it exits. Any
// other is found by listing the process's tasks.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"
#include "os/imports.h"

enum {
    MAX_THREADS = 1 << 17,
    THREAD_COOKIES = 8, // a thread's cookies are its address plus a number below this
};

// Never freed, only reused, so a late signal's cookie still leads somewhere.
struct thread {
    // Its signal handler takes the first of these, and its own other code the second. The lock is both.
    atomic_bool locked, is_held;
    bool leaves_by_itself;
    _Atomic pid_t tid; // 0 if the slot is free
    void *state;       // the follower's
    struct thread *next_free;
};

// Called with the thread's lock held, on any thread.
struct thread_follower {
    void (*attach)(struct thread *thread, void *context);
    void (*detach)(struct thread *thread, void *context);
    void *context;
};

// Attaches every thread there is, and from now on every new one.
[[nodiscard]] struct error *threads_follow(struct thread_follower follower);
// Detaches every thread.
void threads_unfollow(void);

// Starts a thread of the profiler's own. It is never followed, and takes none of the application's signals.
[[nodiscard]] struct error *threads_start_own(pthread_t *thread, void *(*routine)(void *), void *argument);

// Returns false if the thread has not ended within that many nanoseconds.
bool threads_join_own(pthread_t thread, uint64_t patience);

// Looks for threads that came or went unannounced.
void threads_refresh(void);

// Visits each thread with its lock held, so it also waits for every handler that is running.
void threads_each(void (*visit)(struct thread *thread, void *context), void *context);

// Keeps everything but its signal handler away from a thread's state. Returns null unless it is attached. Do
// nothing slow before thread_release().
struct thread *thread_hold(pid_t tid);
void thread_release(struct thread *thread);

// The stand-in for pthread_create() in other libraries.
int threads_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument);

// The rest is safe in a signal handler.

struct thread_table {
    struct thread *slots;
    _Atomic uint32_t *by_tid; // slot numbers plus one, at or a little after the tid's place
    atomic_uint longest_probe;
};

extern struct thread_table thread_table;

// The thread that a cookie belongs to, or null if it is not one of ours.
static inline struct thread *thread_of_cookie(const void *cookie) {
    size_t slot = ((uintptr_t)cookie - (uintptr_t)thread_table.slots) / sizeof(struct thread);
    return thread_table.slots && slot < MAX_THREADS ? &thread_table.slots[slot] : nullptr;
}

// Where the tid's slot number is, or null.
_Atomic uint32_t *thread_place(pid_t tid);
struct thread *thread_find(pid_t tid);

static inline bool thread_try_lock(struct thread *thread) {
    return !atomic_exchange_explicit(&thread->locked, true, memory_order_acquire);
}

static inline void thread_unlock(struct thread *thread) {
    atomic_store_explicit(&thread->locked, false, memory_order_release);
}
