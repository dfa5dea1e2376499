// Root's side of perf/loan.h: a process that opens perf events for a target which may not.
//
// It opens only the events that root has named, only for one thread of that target at a time, and with
// nothing in their samples but what the agent itself asks for.
#pragma once

#include "attach/target.h"
#include "event/event.h"
#include "perf/loan.h"

struct lendable {
    VEC(struct event_code) codes;
    bool has_switches; // those of perf_switch_plan()
};

// Fails for a perf event that is not CPU time, a software event or a core's counter.
[[nodiscard]] struct error *lendable_add(struct lendable *lendable, const struct event *event);

bool lendable_allows(const struct lendable *lendable, const struct perf_event_attr *attr);

// Answers requests on the socket until that is closed, or `lifeline` becomes readable or is.
void lender_serve(const struct target_process *target, const struct lendable *lendable, int socket,
                  int lifeline);
