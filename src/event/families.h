// The families of events. Private to this folder.
//
// A family's parser leaves the event's kind EVENT_UNKNOWN if the text is not one of its own. The text has no
// modifiers.
#pragma once

#include "event/pmus.h"

struct loaded_libpfm {
    const struct pfm_module *module; // null until it is needed
    void *library;
    int file;
};

struct lookup {
    const char *root;
    struct pmus pmus; // use lookup_pmus()
    struct loaded_libpfm libpfm;
    struct suggestion nearest;
    char nearest_name[METRIC_NAME_SIZE];
    struct error *last_resort; // the absence to give if no family knows the text
};

struct family {
    struct error *(*parse)(struct lookup *lookup, const char *text, struct event *event);
    void (*each)(struct lookup *lookup, const struct event_visitor *visitor); // may be null
};

extern const struct family generic_family, own_family, ticks_family, probe_family, sysfs_family,
    tracepoint_family, vendor_family, function_family;

const struct pmus *lookup_pmus(struct lookup *lookup);
// Offers a name that the text may have meant.
void lookup_offer(struct lookup *lookup, const char *name);
// Parses a name with one family, and gives the event to the visitor.
void lookup_visit(struct lookup *lookup, const struct family *family, const char *name,
                  const char *description, const struct event_visitor *visitor);

// Makes it a hardware event, and returns the code to fill in for one type of core.
struct event_code *event_add_core(struct lookup *lookup, struct event *event, size_t core_type);
// Makes it an event of the PMU, and returns the code to fill in.
struct event_code *event_on_pmu(struct lookup *lookup, struct event *event, const struct pmu *pmu);

// Makes it the event that has these numbers, or adds them for another type of core.
void event_set_numbers(struct lookup *lookup, struct event_code numbers, struct event *event);

// Takes over the error as the event's absence, and returns null.
struct error *event_set_absent(struct event *event, enum event_kind kind, struct error *absence);

// A hardware or cache event by its generic name, for one PMU of the cores. Returns false if there is none.
bool generic_on_pmu(struct lookup *lookup, const char *name, const struct pmu *pmu, struct event *event);

// Makes it the software event with this number.
void generic_software(uint64_t config, struct event *event);

bool own_is_named(const char *text);

void vendor_close(struct loaded_libpfm *libpfm);

// Decimal, or hexadecimal after "0x". Returns what follows, or null if there is no number or it is too large.
const char *event_read_number(const char *text, uint64_t *number);
// What follows the prefix, which may be in any letter case, or null.
const char *event_after_prefix(const char *text, const char *prefix);
