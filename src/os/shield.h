// The last defence against a mistake of our own: a fault in shielded work ends that work, and not the
// process. It needs signals_guard_loads(). Safe in a signal handler.
#pragma once

#include <ucontext.h>

// Returns false if the work has faulted in our own code. It must hold no lock, and nothing that needs
// freeing.
bool shield_run(void (*work)(void *context), void *context);

// For the fault handler. Returns only if the fault is not in shielded work.
void shield_catch(const ucontext_t *context);
