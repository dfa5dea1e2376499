// libpfm4, which knows the vendors' names for events, as a shared object of its own.
//
// On x86-64 its tables have 41,000 relocations, which would cost every run 2 MB and a millisecond if they
// were in the agent. So the agent carries this module compressed, and loads it only to look a name up.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct pfm_encoding {
    uint64_t config, config1, config2;
    uint32_t type;
    uint8_t precision;
    bool in_user, in_kernel;
};

struct pfm_module {
    // Gives an encoding for each PMU that knows the name, and returns how many. If that is none, `complaint`
    // says what is wrong with a name that is known, or else is null.
    size_t (*encode)(const char *name, struct pfm_encoding *encodings, size_t most, const char **complaint);
    // Visits each event of the cores, with each of its unit masks.
    void (*each)(void (*visit)(const char *name, const char *description, void *context), void *context);
    void (*close)(void);
};

// Returns null if libpfm4 does not start.
typedef const struct pfm_module *pfm_module_opener(void);
#define PFM_MODULE_OPENER "hwagent_open_libpfm"
