// The command line. Every option of the agent is a flag, and a few more are the tool's own.
#pragma once

#include "recording/options.h"

enum verb {
    VERB_PROFILE, // no word: start, wait and write
    VERB_ACTION,  // one of the agent's
    VERB_RUN,
    VERB_STAT,
    VERB_PS,
    VERB_DOCTOR,
    VERB_CONVERT,
    VERB_DIFF,
    VERB_HELP,
    VERB_VERSION,
    VERB_MANUAL,
    VERB_COMPLETION,
};

struct verb_entry {
    const char *word, *operands, *help;
    enum verb verb;
};

struct own_flag {
    const char *name, *value, *help;
    char letter;
    bool may_lack_value;
};

// Each ends with an entry that has no word or name.
extern const struct verb_entry verb_table[];
extern const struct own_flag own_flags[];

struct arguments {
    enum verb verb;
    struct text list;          // the agent's options
    struct options options;    // the same, parsed
    VEC(const char *) targets; // or input files
    char **program;            // for `run` and `stat`
    bool all, kernel;
    bool has_bare_output; // it was the last word, and not given with -f
    struct diff diff;
    struct {
        struct text given;  // the options, which the next two point into or come from
        struct text events; // each with a NUL
        const char *file;
        bool as_json;
    } stat;
};

// Call arguments_deinit() whatever happens.
[[nodiscard]] struct error *arguments_parse(struct arguments *arguments, char **words);
void arguments_deinit(struct arguments *arguments);

// Appends "name=value", or with no value "name", to a list of options.
void list_add(struct text *list, const char *name, const char *value);
bool list_entry_is(const char *entry, const char *name);
bool list_has(const struct text *list, const char *name);
