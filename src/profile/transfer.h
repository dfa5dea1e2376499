// A profile on its way from the agent to the command-line tool: its arrays as they are in memory. Both ends
// have the same version, and nothing is ever stored this way.
#pragma once

#include <sys/uio.h>

#include "profile/profile.h"

enum {
    TRANSFER_ARRAYS = 10,
    TRANSFER_FACTS = sizeof(struct profile) - offsetof(struct profile, metrics),
};

struct transfer {
    uint64_t sizes[TRANSFER_ARRAYS];
    struct iovec parts[2 + TRANSFER_ARRAYS]; // these point into the profile, and to `sizes`
};

void transfer_describe(const struct profile *profile, struct transfer *transfer);

// Trusts nothing in the bytes. The result is like profile_copy()'s; call profile_deinit() whatever happens.
[[nodiscard]] struct error *transfer_read(const char *bytes, size_t size, struct profile *profile);
