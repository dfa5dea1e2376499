// What a JVM is running, and whether that fits a name that a user gave.
#pragma once

#include "base/text.h"

// All zero is empty.
struct command_line {
    struct text arguments; // each ends with a NUL
    struct text program;   // the main class or jar, and then its arguments
};

// Reads a file like /proc/self/cmdline. `program` is the JVM's own idea of it, or null to work it out.
void command_line_read(struct command_line *command, const char *path, const char *program);
void command_line_deinit(struct command_line *command);

enum fit {
    FIT_NONE,
    FIT_OPTIONS, // the name is a part of the JVM's own options
    FIT_PROGRAM, // a part of the program or its arguments
    FIT_WHOLE,   // the main class or jar, with or without its package or folder; or a glob that matches
};

enum fit command_line_fit(const struct command_line *command, const char *name);

struct jvm_filter {
    struct patterns wanted, unwanted;
};

bool jvm_filter_keeps(const struct jvm_filter *filter, const struct command_line *command);
