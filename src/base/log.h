// Messages for the user: one line each, prefixed "hwagent:", on stderr or in a file and never on stdout.
#pragma once

#include "base/error.h"

enum log_level {
    LOG_INFO,
    LOG_ANSWER, // what the user asked to be told
    LOG_ERROR,
};

// Appends messages to path, or to stderr if it is null. quiet drops LOG_INFO.
[[nodiscard]] struct error *log_configure(const char *path, bool quiet);

struct log_sink {
    bool (*take)(struct log_sink *sink, enum log_level level, const char *text); // false if it cannot
};

// Offers the calling thread's messages to the sink first. Null ends that.
void log_divert(struct log_sink *sink);
struct log_sink *log_diversion(void);

void log_line(enum log_level level, const char *text);
PRINTF_LIKE(1, 2) void log_info(const char *format, ...);

// Logs and destroys the error, if there is one. Returns whether there was.
bool log_error(struct error *error);
