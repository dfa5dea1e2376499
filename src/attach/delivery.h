// Getting the library to where a target can load it.
#pragma once

#include "attach/target.h"

// Beside this program, or in the lib folder next to its own.
[[nodiscard]] struct error *delivery_find_library(struct text *path);

// Whether the target sees that very file under the same path, and may run it.
bool delivery_is_needless(const struct target_process *target, const char *library);

// A copy under a name that nobody can guess, in a folder of the target's from which code may run.
struct delivery {
    const struct target_process *target;
    int folder;
    bool is_ours; // the target could not have made it
    char name[48];
    struct text path; // as the target sees it
};

// Call delivery_deinit() whatever happens. That removes the copy.
[[nodiscard]] struct error *delivery_init(struct delivery *delivery, const struct target_process *target,
                                          const char *library);
void delivery_deinit(struct delivery *delivery);
