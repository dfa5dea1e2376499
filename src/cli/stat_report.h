// What `hwagent stat` prints.
#pragma once

#include <stdio.h>

#include "base/text.h"
#include "counting/counters.h"

struct stat_report {
    struct counters counters; // have been read
    struct text subject;
    uint64_t elapsed;
    struct text refusals;     // of default events: a name and a cause in turn, each with a NUL
    struct text thread_names; // one for each thread of the counters, with a NUL; or none
};

[[nodiscard]] struct error *stat_report_write(const struct stat_report *report, bool as_json, FILE *out);
