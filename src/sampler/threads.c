#include "sampler/threads.h"

#include <sched.h>
#include <signal.h>

#include "os/clock.h"
#include "os/process.h"

// The mutex comes before any thread's lock. It is not held while a thread attaches or detaches itself, so
// that threads can start and end side by side.
static struct {
    pthread_mutex_t mutex;
    atomic_bool following;
    struct thread_follower follower;
    pthread_key_t exit_key;
    size_t slots_used, count;
    struct thread *free;
    unsigned refreshes;
    VEC(pid_t) own;
} registry = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static void hold(struct thread *thread) {
    while (atomic_exchange_explicit(&thread->is_held, true, memory_order_acquire))
        sched_yield();
}

void thread_release(struct thread *thread) {
    atomic_store_explicit(&thread->is_held, false, memory_order_release);
}

struct thread *thread_hold(pid_t tid) {
    struct thread *thread = atomic_load(&registry.following) ? thread_find(tid) : nullptr;
    if (!thread)
        return nullptr;
    hold(thread);
    if (thread->state && atomic_load(&thread->tid) == tid)
        return thread;
    thread_release(thread);
    return nullptr;
}

static void lock(struct thread *thread) {
    hold(thread);
    while (!thread_try_lock(thread))
        sched_yield();
}

static void unlock(struct thread *thread) {
    thread_unlock(thread);
    thread_release(thread);
}

static void detach(struct thread *thread) {
    if (thread->state)
        registry.follower.detach(thread, registry.follower.context);
    thread->state = nullptr;
}

// Returns the thread locked, or null if there is no room.
static struct thread *add(pid_t tid) {
    struct thread *thread = registry.free;
    if (thread)
        registry.free = thread->next_free;
    else if (registry.slots_used < MAX_THREADS)
        thread = &thread_table.slots[registry.slots_used++];
    else
        return nullptr;
    lock(thread);
    thread->leaves_by_itself = false;
    atomic_store(&thread->tid, tid);
    unsigned probe = 0;
    while (atomic_load(&thread_table.by_tid[((unsigned)tid + probe) % MAX_THREADS]))
        probe++;
    atomic_store(&thread_table.longest_probe, MAX(atomic_load(&thread_table.longest_probe), probe + 1));
    atomic_store(&thread_table.by_tid[((unsigned)tid + probe) % MAX_THREADS],
                 (uint32_t)(thread - thread_table.slots) + 1);
    registry.count++;
    return thread;
}

static void remove_now(struct thread *thread) {
    lock(thread);
    detach(thread);
    atomic_store(thread_place(atomic_load(&thread->tid)), 0);
    atomic_store(&thread->tid, 0);
    thread->next_free = registry.free;
    registry.free = thread;
    registry.count--;
    unlock(thread);
}

// Detaching is slow, so the slot is given up only afterwards: the next thread would have to wait for it.
static void leave(void *unused) {
    (void)unused;
    pid_t tid = process_own_tid();
    struct thread *thread = atomic_load(&registry.following) ? thread_find(tid) : nullptr;
    if (!thread)
        return;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    lock(thread);
    if (atomic_load(&thread->tid) == tid)
        detach(thread);
    unlock(thread);
    pthread_mutex_lock(&registry.mutex);
    if (atomic_load(&thread->tid) == tid)
        remove_now(thread);
    pthread_mutex_unlock(&registry.mutex);
    pthread_setcancelstate(cancel_state, nullptr);
}

__attribute__((noinline)) static void join(void) {
    pid_t tid = process_own_tid();
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state); // close() would act on a cancellation
    pthread_mutex_lock(&registry.mutex);
    struct thread *thread = thread_find(tid); // an earlier thread with this tid, or this one, just listed
    if (thread)
        remove_now(thread);
    thread = atomic_load(&registry.following) ? add(tid) : nullptr;
    if (thread)
        thread->leaves_by_itself = pthread_setspecific(registry.exit_key, thread) == 0;
    pthread_mutex_unlock(&registry.mutex);
    if (thread) {
        registry.follower.attach(thread, registry.follower.context);
        unlock(thread);
    }
    pthread_setcancelstate(cancel_state, nullptr);
}

struct start {
    void *(*routine)(void *);
    void *argument;
};

// Ends in a tail call, so that it leaves no frame of ours at the root of the thread.
static void *start_thread(void *boxed) {
    struct start start = *(struct start *)boxed;
    free(boxed);
    join();
    return start.routine(start.argument);
}

int threads_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument) {
    struct start *start = atomic_load(&registry.following) ? malloc(sizeof(*start)) : nullptr;
    if (!start)
        return pthread_create(thread, attributes, routine, argument);
    *start = (struct start){routine, argument};
    int result = pthread_create(thread, attributes, start_thread, start);
    if (result != 0)
        free(start);
    return result;
}

static size_t place_among_own(pid_t tid) {
    size_t place = 0;
    while (place < registry.own.count && registry.own.items[place] != tid)
        place++;
    return place;
}

static void *run_own(void *boxed) {
    struct start start = *(struct start *)boxed;
    free(boxed);
    pid_t tid = process_own_tid();
    pthread_setname_np(pthread_self(), "hwagent");
    pthread_mutex_lock(&registry.mutex);
    bool is_listed = vec_push(&registry.own, tid);
    struct thread *thread = atomic_load(&registry.following) ? thread_find(tid) : nullptr;
    if (thread)
        remove_now(thread);
    pthread_mutex_unlock(&registry.mutex);
    start.routine(start.argument);
    pthread_mutex_lock(&registry.mutex);
    if (is_listed) {
        size_t place = place_among_own(tid);
        registry.own.items[place] = registry.own.items[--registry.own.count];
    }
    pthread_mutex_unlock(&registry.mutex);
    return nullptr;
}

struct error *threads_start_own(pthread_t *thread, void *(*routine)(void *), void *argument) {
    struct start *start = malloc(sizeof(*start));
    if (!start)
        return &error_no_memory;
    *start = (struct start){routine, argument};
    sigset_t blocked, saved;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &saved);
    int code = pthread_create(thread, nullptr, run_own, start);
    pthread_sigmask(SIG_SETMASK, &saved, nullptr);
    if (code)
        free(start);
    return code ? error_from_code(code, "cannot start a thread") : nullptr;
}

bool threads_join_own(pthread_t thread, uint64_t patience) {
    struct timespec until = clock_timespec(clock_now(CLOCK_REALTIME) + patience);
    return pthread_timedjoin_np(thread, nullptr, &until) == 0;
}

static void add_listed(pid_t tid, void *context) {
    (void)context;
    pthread_mutex_lock(&registry.mutex);
    struct thread *thread =
        thread_find(tid) || place_among_own(tid) < registry.own.count ? nullptr : add(tid);
    pthread_mutex_unlock(&registry.mutex);
    if (thread) {
        registry.follower.attach(thread, registry.follower.context);
        unlock(thread);
    }
}

void threads_refresh(void) {
    // One thread gone and another come leave the count as it was.
    enum {
        LIST_ANYWAY_EVERY = 16
    };
    pthread_mutex_lock(&registry.mutex);
    bool changed = process_thread_count() != registry.count + registry.own.count ||
                   ++registry.refreshes % LIST_ANYWAY_EVERY == 0;
    for (size_t i = 0; changed && i < registry.slots_used; i++) {
        struct thread *thread = &thread_table.slots[i];
        pid_t tid = atomic_load(&thread->tid);
        if (tid && !thread->leaves_by_itself && !process_has_thread(tid))
            remove_now(thread);
    }
    pthread_mutex_unlock(&registry.mutex);
    if (changed)
        process_each_thread(add_listed, nullptr);
}

void threads_each(void (*visit)(struct thread *thread, void *context), void *context) {
    pthread_mutex_lock(&registry.mutex);
    size_t used = registry.slots_used;
    pthread_mutex_unlock(&registry.mutex);
    for (struct thread *thread = thread_table.slots; thread < thread_table.slots + used; thread++) {
        lock(thread);
        if (thread->state)
            visit(thread, context);
        unlock(thread);
    }
}

// The child has one thread and none of our events, and the mutex may have been held at the fork.
static void forget_in_child(void) {
    atomic_store(&registry.following, false);
    pthread_mutex_init(&registry.mutex, nullptr);
}

static struct error *create_table(void) {
    size_t slots_size = MAX_THREADS * sizeof(struct thread);
    int code = pthread_key_create(&registry.exit_key, leave);
    if (code)
        return error_from_code(code, "cannot follow threads");
    char *memory = process_reserve(slots_size + MAX_THREADS * sizeof(*thread_table.by_tid));
    if (!memory)
        return &error_no_memory;
    thread_table.by_tid = (_Atomic uint32_t *)(memory + slots_size);
    thread_table.slots = (struct thread *)memory;
    pthread_atfork(nullptr, nullptr, forget_in_child);
    return nullptr;
}

struct error *threads_follow(struct thread_follower follower) {
    if (!thread_table.slots)
        TRY(create_table());
    registry.follower = follower;
    atomic_store(&registry.following, true);

    if (!process_each_thread(add_listed, nullptr))
        add_listed(process_own_tid(), nullptr);
    return nullptr;
}

void threads_unfollow(void) {
    pthread_mutex_lock(&registry.mutex);
    atomic_store(&registry.following, false);
    for (struct thread *thread = thread_table.slots; thread < thread_table.slots + registry.slots_used;
         thread++) {
        if (atomic_load(&thread->tid))
            remove_now(thread);
    }
    pthread_mutex_unlock(&registry.mutex);
}
