// Finds the form in which this machine opens each event, and puts the events together as a group for each
// type of core. Private to this folder.
#pragma once

#include "engine/perf.h"
#include "engine/select.h"

struct fitted {
    const struct event *event;
    struct perf_event_attr attr; // but for the event's code
};

struct fitting {
    const struct engine_settings *settings;
    int signal;
    struct text *notice;
    const char *filter;
    struct fitted events[PERF_MAX_GROUP];
    size_t count;
    bool refuses_filter;
};

void fitting_init(struct fitting *fitting, const struct engine_settings *settings, struct text *notice);

// Each fails with the cause and the remedy, and then leaves the group as it was. An event that may not count
// in kernel mode counts in user mode, and says so, unless it is CPU time.
[[nodiscard]] struct error *fit_leader(struct fitting *fitting, const struct event *event, uint64_t interval,
                                       uint64_t frequency);
[[nodiscard]] struct error *fit_counter(struct fitting *fitting,
                                        const struct event *event); // a leader that only counts
[[nodiscard]] struct error *fit_member(struct fitting *fitting, const struct event *event);

// Fails if the group opens, but other users of the PMU leave it no room.
[[nodiscard]] struct error *fitting_check_room(const struct fitting *fitting);

// With no pages, the setup has only the leader.
void fitting_describe(const struct fitting *fitting, size_t pages, struct perf_setup *setup);

// For a group that only counts. Returns how many plans there are.
size_t fitting_plan_counting(const struct fitting *fitting, struct perf_plan plans[MAX_CORE_TYPES]);

// Whether some type of core is left out.
bool fitting_is_partial(const struct fitting *fitting);

// Adds a sentence to the notice: the error, which it destroys, and what follows from it.
void fitting_note(const struct fitting *fitting, struct error *cause, const char *consequence);
