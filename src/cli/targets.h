// Finding the JVMs that the command line means.
#pragma once

#include "attach/target.h"
#include "cli/arguments.h"

struct targets {
    VEC(struct target_process) all;
};

void targets_deinit(struct targets *targets);

// All that fit, and with no names every JVM. Of those that a name fits, only those that it fits best.
[[nodiscard]] struct error *targets_find(const struct arguments *arguments, struct targets *targets);

// The same, but a name must fit some JVM, and without --all only one.
[[nodiscard]] struct error *targets_choose(const struct arguments *arguments, struct targets *targets);

void targets_print(const struct targets *targets, FILE *out);

// Appends the start of what it runs, as text that a terminal only shows.
void target_describe(const struct target_process *target, size_t longest, struct text *out);
