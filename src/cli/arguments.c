#include "cli/arguments.h"

#include <string.h>

#include "recording/option_table.h"

const struct verb_entry verb_table[] = {
    {"start", "TARGET", "Start a recording and return", VERB_ACTION},
    {"pause", "TARGET", "Stop sampling, and keep the recording", VERB_ACTION},
    {"resume", "TARGET", "Go on with a paused recording", VERB_ACTION},
    {"dump", "TARGET", "Write the profile so far", VERB_ACTION},
    {"stop", "TARGET", "Write the profile and end the recording", VERB_ACTION},
    {"status", "TARGET", "Print the state and the quality statement", VERB_ACTION},
    {"run", "-- COMMAND...", "Run a command and profile the JVMs that it starts", VERB_RUN},
    {"stat", "TARGET | -- COMMAND...", "Count events in a process or a command, without sampling", VERB_STAT},
    {"list", "[TARGET]", "Print the events that open here or in a JVM, and why the others do not",
     VERB_ACTION},
    {"ps", "[TARGET]", "List the JVMs that are running", VERB_PS},
    {"doctor", "[TARGET]", "Say what this machine and a JVM allow, and how to lift each limit", VERB_DOCTOR},
    {"convert", "IN... OUT", "Merge pprof and collapsed files, and write them in any format", VERB_CONVERT},
    {"diff", "BEFORE AFTER OUT", "Show what has changed between two profiles", VERB_DIFF},
    {"help", "", "Print the commands and flags", VERB_HELP},
    {"manual", "", "Print the manual page, in roff", VERB_MANUAL},
    {"completion", "", "Print the completion script for bash", VERB_COMPLETION},
    {},
};

const struct own_flag own_flags[] = {
    {"all", nullptr, "Take every JVM that matches. Each gets files of its own"},
    {"kernel", nullptr,
     "As root, open perf events with kernel stacks for the threads of a JVM that may not do so itself"},
    {"json", nullptr, "Have `stat` print JSON"},
    {"shares", nullptr, "In a diff, compare shares of each profile's total, not amounts"},
    {"work", "BEFORE:AFTER",
     "In a diff, scale by the work that each run did, such as its requests: `1200:4800`"},
    {"output", "FORMAT", "The format, whatever the file's ending: " FORMAT_WORDS, 'o'},
    {"help", nullptr, "Print the commands and flags", 'h'},
    {"version", nullptr, "Print the version", 'v'},
    {},
};

void list_add(struct text *list, const char *name, const char *value) {
    text_format(list, "%s%s%s", name, value ? "=" : "", value ? value : "");
    text_append(list, "", 1);
}

bool list_entry_is(const char *entry, const char *name) {
    return text_starts_with(entry, name) && strchr("=", entry[strlen(name)]);
}

bool list_has(const struct text *list, const char *name) {
    FOR_EACH_STRING (entry, list) {
        if (list_entry_is(entry, name))
            return true;
    }
    return false;
}

// Other words for a flag or a format, most of them async-profiler's.
static const char *own_word(const char *word) {
    static const char *const synonyms[][2] = {
        {"all-user", "alluser"}, {"html", "flamegraph"}, {"flat", "text"}, {"traces", "text"}};
    for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++) {
        if (text_same_word(word, synonyms[i][0]))
            return synonyms[i][1];
    }
    return word;
}

// A flag of either table.
static struct own_flag find_flag(const char *name, char letter, struct suggestion *nearest) {
    for (const struct own_flag *flag = own_flags; flag->name; flag++) {
        if (letter ? flag->letter == letter : text_same_word(name, flag->name))
            return *flag;
        suggestion_offer(nearest, flag->name);
    }
    for (const struct option *option = option_table; option->name; option++) {
        if (letter ? option->letter == letter : text_same_word(own_word(name), option->name))
            return (struct own_flag){option->name, option->value, .may_lack_value = option->may_lack_value};
        suggestion_offer(nearest, option->name);
    }
    return (struct own_flag){};
}

static struct error *add_format(struct arguments *arguments, const char *word) {
    const struct option *option = option_named(own_word(word));
    if (!option || !option->format)
        return error_create("-o %s is no format: give " FORMAT_WORDS, word);
    list_add(&arguments->list, option->name, nullptr);
    return nullptr;
}

static struct error *add_events(struct arguments *arguments, const char *events) {
    for (const char *end;; events = end + 1) {
        end = options_end_of_event(events);
        AUTO_FREE char *event = strndup(events, (size_t)(end - events));
        if (!event)
            return &error_no_memory;
        list_add(&arguments->list, "event", text_trim(event));
        if (!*end)
            return nullptr;
    }
}

static struct error *set_work(struct diff *diff, const char *value) {
    const struct quantity_limits limits = {QUANTITY_THOUSANDTHS, 1, UINT64_C(1000000000000000)};
    const char *colon = strchr(value, ':');
    AUTO_FREE char *before = colon ? strndup(value, (size_t)(colon - value)) : nullptr;
    if (!before)
        return error_create("--work %s needs two numbers with a colon between: 1200:4800", value);
    TRY(quantity_parse("work", before, limits, &diff->work_before));
    return quantity_parse("work", colon + 1, limits, &diff->work_after);
}

static struct error *apply(struct arguments *arguments, const char *name, const char *value) {
    bool *own = strcmp(name, "all") == 0      ? &arguments->all
                : strcmp(name, "kernel") == 0 ? &arguments->kernel
                : strcmp(name, "json") == 0   ? &arguments->stat.as_json
                : strcmp(name, "shares") == 0 ? &arguments->diff.as_shares
                                              : nullptr;
    if (own && value)
        return error_create("--%s takes no value", name);
    if (own)
        *own = true;
    else if (strcmp(name, "help") == 0 || strcmp(name, "version") == 0)
        arguments->verb = name[0] == 'h' ? VERB_HELP : VERB_VERSION;
    else if (value && strcmp(name, "output") == 0)
        return add_format(arguments, value);
    else if (value && strcmp(name, "work") == 0)
        return set_work(&arguments->diff, value);
    else if (value && strcmp(name, "event") == 0)
        return add_events(arguments, value);
    else
        list_add(&arguments->list, name, value);
    return nullptr;
}

static bool has_operand(char *const *words) {
    for (; *words; words++) {
        if (words[0][0] != '-' || strcmp(*words, "--") == 0)
            return true;
        bool is_long = words[0][1] == '-';
        struct own_flag flag =
            find_flag(*words + 2, is_long || words[0][2] ? 0 : words[0][1], &(struct suggestion){""});
        words += flag.value && !flag.may_lack_value && words[1];
    }
    return false;
}

// A bare number is the target's pid if nothing else could be.
static bool is_followed_by_interval(const struct arguments *arguments, char *const *words) {
    const char *next = words[1];
    return next && is_digit(*next) &&
           (next[strspn(next, "0123456789")] || arguments->targets.count || has_operand(words + 2));
}

// Moves past the flag's value, if that is the next word.
static struct error *take_flag(struct arguments *arguments, char ***words) {
    const char *word = **words;
    bool is_long = word[1] == '-';
    AUTO_FREE char *name = strndup(word + 1 + is_long, strcspn(word + 1 + is_long, "="));
    if (!name)
        return &error_no_memory;
    struct suggestion nearest = {name};
    struct own_flag flag = find_flag(name, 0, &nearest);
    const char *value = strchr(word, '=') ? strchr(word, '=') + 1 : nullptr;
    // "-threads" is neither "--threads" nor "-t hreads".
    if (!is_long && !flag.name) {
        flag = find_flag(name, word[1], &nearest);
        value = word[2] ? word + 2 + (word[2] == '=') : nullptr;
        flag.name = value && !flag.value ? nullptr : flag.name;
    }
    if (!flag.name)
        return error_create("unknown flag '%s'; the nearest is '--%s'", word, nearest.best);
    if (flag.may_lack_value && !value && !is_followed_by_interval(arguments, *words))
        return apply(arguments, flag.name, nullptr);
    if (flag.value && !value && !(value = (*words)[1]))
        return error_create("%s needs a value: %s %s", word, word, flag.value);
    *words += flag.value && value == (*words)[1];
    return apply(arguments, flag.name, value);
}

static bool take_verb(struct arguments *arguments, const char *word) {
    for (const struct verb_entry *entry = verb_table; entry->word; entry++) {
        if (!text_same_word(word, entry->word))
            continue;
        arguments->verb = entry->verb;
        if (entry->verb == VERB_ACTION)
            list_add(&arguments->list, entry->word, nullptr);
        return true;
    }
    return false;
}

static struct error *check(const struct arguments *arguments) {
    const struct options *options = &arguments->options;
    enum verb verb = arguments->verb;
    bool starts = verb == VERB_PROFILE || (verb == VERB_ACTION && options->action == ACTION_START);
    if (verb == VERB_RUN && (!arguments->program || !*arguments->program))
        return error_create("run needs a command: hwagent run [FLAGS] -- java ...");
    if (verb == VERB_RUN && options->action != ACTION_START)
        return error_create("run starts a recording, so it cannot take --%s", options->action_word);
    if (arguments->stat.as_json && verb != VERB_STAT)
        return error_create("--json is for stat");
    if (arguments->kernel && !starts)
        return error_create("--kernel is for starting a recording in a running JVM");
    if (arguments->kernel && geteuid() != 0)
        return error_create("--kernel needs root");
    if ((arguments->diff.as_shares || arguments->diff.work_before) && verb != VERB_DIFF)
        return error_create("--shares and --work are for diff");
    if (arguments->diff.as_shares && arguments->diff.work_before)
        return error_create("--shares and --work are two ways to scale; give one");
    if ((verb == VERB_ACTION && !starts && options->action != ACTION_LIST) || verb == VERB_CONVERT ||
        verb == VERB_DIFF) {
        static const char *const for_start[] = {
            "event",  "interval", "freq",    "counters", "timeout", "delay", "loop", "checkpoint",
            "thread", "nothread", "precise", "wall",     "lock",    "alloc", "live", "nogc"};
        for (size_t i = 0; i < ARRAY_SIZE(for_start); i++) {
            if (list_has(&arguments->list, for_start[i]))
                return error_create("--%s is for starting a recording, and %s cannot change it", for_start[i],
                                    verb == VERB_ACTION ? options->action_word : "a file");
        }
    }
    return nullptr;
}

// The last word is the output, unless -f has named that. The stream "-" has collapsed stacks by default.
static struct error *take_output(struct arguments *arguments) {
    bool is_diff = arguments->diff.is_on = arguments->verb == VERB_DIFF;
    size_t *count = &arguments->targets.count;
    arguments->has_bare_output = !list_has(&arguments->list, "file");
    size_t inputs = *count - MIN(*count, arguments->has_bare_output);
    if (is_diff ? inputs != 2 : inputs == 0)
        return error_create("give the inputs and then the output: hwagent %s",
                            is_diff ? "diff BEFORE AFTER OUT" : "convert IN... OUT");
    if (arguments->has_bare_output) {
        const char *path = arguments->targets.items[--*count];
        bool is_stream = strcmp(path, "-") == 0;
        list_add(&arguments->list, "file", is_stream ? "/dev/stdout" : path);
        bool has_format = false;
        for (const struct option *option = option_table; option->name; option++)
            has_format |= option->format && list_has(&arguments->list, option->name);
        if (is_stream && !has_format)
            list_add(&arguments->list, "collapsed", nullptr);
    }
    if (!list_has(&arguments->list, "memlimit"))
        list_add(&arguments->list, "memlimit", "2g");
    return nullptr;
}

// Its events and its file are not a profile's, and few other options mean anything to it.
static struct error *take_stat_options(struct arguments *arguments) {
    arguments->stat.given = arguments->list;
    arguments->list = (struct text){};
    FOR_EACH_STRING (entry, &arguments->stat.given) {
        const char *value = strchr(entry, '=');
        bool is_for_process = list_entry_is(entry, "timeout") || list_entry_is(entry, "threads");
        if (list_entry_is(entry, "event"))
            list_add(&arguments->stat.events, value + 1, nullptr);
        else if (list_entry_is(entry, "file") && !arguments->stat.file)
            arguments->stat.file = value + 1;
        else if (is_for_process ? !arguments->program
                                : list_entry_is(entry, "quiet") || list_entry_is(entry, "log"))
            list_add(&arguments->list, entry, nullptr);
        else
            return error_create("stat%s cannot take --%s", is_for_process ? " of a command" : "", entry);
    }
    bool has_one =
        arguments->program ? *arguments->program && !arguments->targets.count : arguments->targets.count == 1;
    return has_one && !arguments->all ? nullptr : error_create("stat needs one process, or -- and a command");
}

struct error *arguments_parse(struct arguments *arguments, char **words) {
    *arguments = (struct arguments){.verb = *words ? VERB_PROFILE : VERB_HELP};
    for (bool takes_flags = true; *words && !arguments->program; words++) {
        bool is_flag = takes_flags && words[0][0] == '-' && words[0][1],
             ends_flags = is_flag && strcmp(*words, "--") == 0;
        takes_flags &= !ends_flags;
        if (arguments->verb == VERB_RUN ? ends_flags || !is_flag : arguments->verb == VERB_STAT && ends_flags)
            arguments->program = words + ends_flags;
        else if (is_flag && !ends_flags)
            TRY(take_flag(arguments, &words));
        else if (!is_flag &&
                 !(takes_flags && arguments->verb == VERB_PROFILE && !arguments->targets.count &&
                   take_verb(arguments, *words)) &&
                 !vec_push(&arguments->targets, *words))
            return &error_no_memory;
    }
    if (arguments->verb >= VERB_HELP)
        return nullptr;
    if (arguments->verb == VERB_CONVERT || arguments->verb == VERB_DIFF)
        TRY(take_output(arguments));
    if (arguments->verb == VERB_STAT)
        TRY(take_stat_options(arguments));
    TRY(options_parse_list(&arguments->options, &arguments->list, !arguments->kernel));
    if (arguments->verb == VERB_PROFILE && arguments->options.action_word)
        arguments->verb = VERB_ACTION;
    return check(arguments);
}

void arguments_deinit(struct arguments *arguments) {
    text_deinit(&arguments->stat.given);
    text_deinit(&arguments->stat.events);
    text_deinit(&arguments->list);
    options_deinit(&arguments->options);
    vec_deinit(&arguments->targets);
}
