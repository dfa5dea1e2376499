// The PMUs that sysfs lists, and the terms in which their events are spelled. Private to this folder.
// The format is that of the kernel's Documentation/ABI/testing/sysfs-bus-event_source-devices-*.
#pragma once

#include "base/text.h"
#include "event/event.h"

struct pmu {
    char name[64];
    uint32_t type;
    bool is_core;
    bool is_shared; // counts for a whole socket or device, and never for one thread
};

struct pmus {
    char *folder;
    VEC(struct pmu) all; // those of the cores first, and then by name
    size_t core_count;
};

// Finds none if sysfs cannot be read.
void pmus_init(struct pmus *pmus, const char *root);
void pmus_deinit(struct pmus *pmus);

const struct pmu *pmus_find(const struct pmus *pmus, const char *name);
const struct pmu *pmus_find_type(const struct pmus *pmus, uint64_t type);

// `kind` is "events" or "format". Names match in any letter case.
bool pmu_read(const struct pmus *pmus, const struct pmu *pmu, const char *kind, const char *name,
              struct text *content);
void pmu_each_name(const struct pmus *pmus, const struct pmu *pmu, const char *kind,
                   void (*visit)(const char *name, void *context), void *context);

// Puts a value in the bits that the term's format names. The error's code is ENOENT if there is no such term.
[[nodiscard]] struct error *pmu_set_term(const struct pmus *pmus, const struct pmu *pmu, const char *term,
                                         uint64_t value, struct event_code *code);
