// The table of options.
#pragma once

#include "recording/options.h"
#include "recording/quantity.h"

struct option {
    const char *name;
    const char *value; // what it is called in the reference; null if the option takes none
    const char *help;
    // value is null if there was none.
    struct error *(*apply)(struct options *options, const struct option *option, const char *value);
    size_t member; // of struct options
    struct quantity_limits limits;
    const struct format *format;
    enum action action;
    bool is_action, may_lack_value;
    char letter; // of its short flag, or 0
};

// Ends with an option that has no name.
extern const struct option option_table[];

// In any letter case. Null if there is none.
const struct option *option_named(const char *name);
