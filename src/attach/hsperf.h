// The counters that a JVM publishes in its hsperfdata file. Nothing in the file is trusted.
#pragma once

#include "base/text.h"

// The JVM marks the file once it has finished starting.
bool hsperf_is_ready(const struct text *file);

// The value of a text counter, inside the file; or null.
const char *hsperf_text(const struct text *file, const char *name);
