// The state that signals.c writes and its handler reads. Private to those two.
#pragma once

#include <stdatomic.h>

#include "arch/arch.h"
#include "os/signals.h"

enum {
    SIGNAL_LEVELS = 8
};

// One installation of our handler. Whoever displaces it may go on calling it, or put it back, so the next
// installation is a level of its own, with another entry point.
struct signal_level {
    // The handler behind ours. A change fills the next copy and then switches to it, so that a handler
    // running meanwhile never sees half of one.
    struct sigaction behind[4];
    atomic_uint current;
};

struct signal_chain {
    signal_filter *_Atomic filter;
    atomic_uint front; // the level that was last seen installed
    struct signal_level *levels;
};

typedef void signal_entry(int number, siginfo_t *info, void *context);
extern signal_entry *const signal_entries[SIGNAL_LEVELS];

extern struct signal_chain signal_chains[NSIG];

// The C library's own sigaction(), even when the JDK's libjsig has replaced it.
extern int (*signal_real_sigaction)(int number, const struct sigaction *action, struct sigaction *old);

static inline struct sigaction *signal_level_behind(struct signal_level *level, unsigned ahead) {
    return &level->behind[(atomic_load(&level->current) + ahead) % ARRAY_SIZE(level->behind)];
}

static inline struct sigaction *signal_chain_behind(struct signal_chain *chain) {
    return signal_level_behind(&chain->levels[atomic_load(&chain->front)], 0);
}

// The level of an entry point of ours, or else SIGNAL_LEVELS.
static inline unsigned signal_level_of(uintptr_t handler) {
    unsigned level = 0;
    while (level < SIGNAL_LEVELS && (uintptr_t)signal_entries[level] != handler)
        level++;
    return level;
}

static inline bool signal_is_fault(int number) {
    return number == SIGSEGV || number == SIGBUS ||
           (ARCH_COUNTER_FAULT != SIGSEGV && number == ARCH_COUNTER_FAULT);
}

signal_filter signal_chain_recover_load;
