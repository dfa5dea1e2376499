#include "recording/option_table.h"

#include <string.h>
#include <time.h>

static void *member_of(struct options *options, const struct option *option) {
    size_t style = offsetof(struct options, style);
    options->sets_style |= in_range(option->member, style, style + sizeof(options->style));
    return (char *)options + option->member;
}

static bool is_one_of(const char *value, const char *const *words) {
    while (*words && !text_same_word(value, *words))
        words++;
    return *words != nullptr;
}

static const char *const no_words[] = {"no", "false", "off", "0", nullptr};

static struct error *set_flag(struct options *options, const struct option *option, const char *value) {
    static const char *const yes_words[] = {"yes", "true", "on", "1", nullptr};
    bool is_on = !value || is_one_of(value, yes_words);
    if (!is_on && !is_one_of(value, no_words))
        return error_create("%s=%s: give just %s, or %s=no", option->name, value, option->name, option->name);
    *(bool *)member_of(options, option) = is_on;
    return nullptr;
}

static struct error *set_text(struct options *options, const struct option *option, const char *value) {
    *(const char **)member_of(options, option) = value;
    return nullptr;
}

static struct error *set_quantity(struct options *options, const struct option *option, const char *value) {
    return quantity_parse(option->name, value, option->limits, member_of(options, option));
}

static struct error *set_pages(struct options *options, const struct option *option, const char *value) {
    TRY(set_quantity(options, option, value));
    return options->engine.pages & (options->engine.pages - 1)
               ? error_create("pages=%s is not a power of two", value)
               : nullptr;
}

static struct error *set_period(struct options *options, const struct option *option, const char *value) {
    *(uint64_t *)member_of(options, option) = 0;
    return is_one_of(value, no_words) ? nullptr : set_quantity(options, option, value);
}

static struct error *add_pattern(struct options *options, const struct option *option, const char *value) {
    return vec_push(&((struct patterns *)member_of(options, option))->globs, value) ? nullptr
                                                                                    : &error_no_memory;
}

static struct error *add_file(struct options *options, const struct option *option, const char *value) {
    (void)option;
    return vec_push(&options->outputs, (struct output){value}) ? nullptr : &error_no_memory;
}

static bool leaves_event(struct options *options, const char *text) {
    options->leaves_events |= options->is_for_another_process && !event_is_generic(text);
    return options->leaves_events;
}

static struct error *add_event(struct options *options, const struct option *option, const char *value) {
    (void)option;
    if (options->event_count == MAX_STREAMS)
        return error_create("event=%s is one too many: a profile samples at most %d", value, MAX_STREAMS);
    if (!leaves_event(options, value))
        TRY(event_parse("", value, &options->events[options->event_count].event));
    options->event_count++;
    return nullptr;
}

// The event before an option, or the first if the option comes before any.
static struct event_request *current_event(struct options *options) {
    return &options->events[MAX(options->event_count, 1) - 1];
}

// A plus before a number is a part of an event, as in "kprobe:vfs_read+4".
static size_t length_of_counter(const char *text) {
    const char *end = text + strcspn(text, "+");
    while (*end && is_digit(end[1]) && strchr("+:/", end[1 + strspn(end + 1, "0123456789abcdefxABCDEFX")]))
        end += 1 + strcspn(end + 1, "+");
    return (size_t)(end - text);
}

static struct error *add_counters(struct options *options, const struct option *option, const char *value) {
    (void)option;
    struct event_request *request = current_event(options);
    for (const char *rest = value;; rest++) {
        AUTO_FREE char *copy = strndup(rest, length_of_counter(rest));
        if (!copy)
            return &error_no_memory;
        rest += strlen(copy);
        const char *name = text_trim(copy);
        if (!*name)
            return error_create("counters=%s lacks an event beside a plus", value);
        if (request->counter_count == MAX_COUNTERS)
            return error_create("counters=%s has too many: an event has at most %d", value, MAX_COUNTERS);
        if (!leaves_event(options, name))
            TRY(event_parse("", name, &request->counters[request->counter_count]));
        request->counter_count++;
        if (!*rest)
            return nullptr;
    }
}

static struct error *set_filter(struct options *options, const struct option *option, const char *value) {
    (void)option;
    struct event_request *request = current_event(options);
    if (request->filter)
        return error_create("where=%s follows where=%s for the same event; join them with &&", value,
                            request->filter);
    request->filter = value;
    return nullptr;
}

static struct error *set_clock(struct options *options, const struct option *option, const char *value) {
    static const struct {
        const char *names[4];
        clockid_t id;
    } clocks[] = {{{"monotonic", "mono", "CLOCK_MONOTONIC"}, CLOCK_MONOTONIC},
                  {{"monotonic_raw", "raw", "CLOCK_MONOTONIC_RAW"}, CLOCK_MONOTONIC_RAW},
                  {{"realtime", "real", "CLOCK_REALTIME"}, CLOCK_REALTIME},
                  {{"boottime", "boot", "CLOCK_BOOTTIME"}, CLOCK_BOOTTIME},
                  {{"tai", "CLOCK_TAI"}, CLOCK_TAI}};
    (void)option;
    for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
        if (is_one_of(value, clocks[i].names)) {
            options->engine.clock = clocks[i].id;
            options->clock_name = clocks[i].names[0];
            return nullptr;
        }
    }
    return error_create("clock=%s is not known: give monotonic, monotonic_raw, realtime, boottime or tai",
                        value);
}

static struct error *set_rate(struct options *options, const struct option *option, const char *value) {
    struct rate *rate =
        options->event_count ? &options->rates[options->event_count - 1] : &options->common_rate;
    if (rate->text)
        return error_create("%s=%s follows %s=%s for the same event; give one", option->name, value,
                            rate->is_frequency ? "freq" : "interval", rate->text);
    *rate = (struct rate){value, option->limits.kind == QUANTITY_FREQUENCY};
    return nullptr;
}

// "event=alloc,alloc=1m" is one event.
static struct error *add_short_event(struct options *options, const struct option *option,
                                     const char *value) {
    size_t number = 0;
    while (number < options->event_count &&
           !(options->events[number].event && strcmp(options->events[number].event->name, option->name) == 0))
        number++;
    if (number == options->event_count)
        TRY(add_event(options, option, option->name));
    if (value && options->rates[number].text)
        return error_create("%s=%s follows another interval for %s; give one", option->name, value,
                            option->name);
    if (value)
        options->rates[number] = (struct rate){value};
    return nullptr;
}

static struct error *refuse_value(const struct option *option, const char *value) {
    return value ? error_create("%s=%s: %s takes no value", option->name, value, option->name) : nullptr;
}

static struct error *set_format(struct options *options, const struct option *option, const char *value) {
    if (options->format && options->format != option->format)
        return error_create("%s follows %s; give one format, or let each file's ending choose", option->name,
                            options->format->word);
    options->format = option->format;
    return refuse_value(option, value);
}

static struct error *set_action(struct options *options, const struct option *option, const char *value) {
    if (options->action_word && options->action != option->action)
        return error_create("%s follows %s; give one action", option->name, options->action_word);
    options->action = option->action;
    options->action_word = option->name;
    return refuse_value(option, value);
}

static struct error *set_cstack(struct options *options, const struct option *option, const char *value) {
    // async-profiler's words for how to walk native frames.
    static const char *const yes_words[] = {"yes", "dwarf", "fp", "vm", "vmx", nullptr};
    (void)option;
    options->engine.no_kernel_frames = is_one_of(value, no_words);
    return options->engine.no_kernel_frames || is_one_of(value, yes_words)
               ? nullptr
               : error_create("cstack=%s: give no or yes", value);
}

static struct error *set_signal(struct options *options, const struct option *option, const char *value) {
    static const struct {
        const char *names[3];
        int number;
    } usable[] = {{{"SIGPROF", "PROF"}, SIGPROF},       {{"SIGVTALRM", "VTALRM"}, SIGVTALRM},
                  {{"SIGSTKFLT", "STKFLT"}, SIGSTKFLT}, {{"SIGPWR", "PWR"}, SIGPWR},
                  {{"SIGUSR1", "USR1"}, SIGUSR1},       {{"SIGTRAP", "TRAP"}, SIGTRAP}};
    (void)option;
    char *rest;
    long number = strtol(value, &rest, 10);
    for (size_t i = 0; i < ARRAY_SIZE(usable); i++) {
        if (is_one_of(value, usable[i].names) || (!*rest && number == usable[i].number)) {
            options->engine.signal = usable[i].number;
            return nullptr;
        }
    }
    // Real-time signals queue up without end in a thread that blocks them, and then the kernel sends SIGIO.
    return error_create(
        "signal=%s cannot be used: give SIGPROF, SIGVTALRM, SIGSTKFLT, SIGPWR, SIGUSR1 or SIGTRAP", value);
}

#define AT(field) .member = offsetof(struct options, field)
#define FLAG(word, field, text) {word, nullptr, text, set_flag, AT(field)}
#define FORMAT(word, which, text) {word, nullptr, text, set_format, .format = &(which)}
#define ACTION(word, which, text) {word, nullptr, text, set_action, .action = (which), .is_action = true}
#define PERIOD(word, field, shortest, text, ...)                                                             \
    {word,       "TIME",    text,                                                                            \
     set_period, AT(field), {QUANTITY_DURATION, (shortest) * NS_PER_MS, NS_PER_S * 86400 * 366},             \
     __VA_ARGS__}

const struct option option_table[] = {
    {"event", "NAME",
     "What to sample; `cpu` by default. Repeat it to sample up to 8 [events](events.md) in one profile",
     add_event, .letter = 'e'},
    {"interval", "N",
     "How much of the event each sample stands for: `10ms`, `100us`, `500k`. For the event before it, or for "
     "all if it comes first",
     set_rate, .letter = 'i'},
    {"freq", "HZ", "Samples for each second that a thread runs, instead of `interval`", set_rate,
     .limits.kind = QUANTITY_FREQUENCY},
    {"wall", "TIME", "Short for `event=wall,interval=TIME`; the time may be left out", add_short_event,
     .may_lack_value = true},
    {"lock", "TIME", "Short for `event=lock,interval=TIME`; the time may be left out", add_short_event,
     .may_lack_value = true},
    {"alloc", "SIZE", "Short for `event=alloc,interval=SIZE`; the size may be left out", add_short_event,
     .may_lack_value = true},
    FLAG("live", wants_live,
         "Have `alloc` keep only the objects that are still reachable. Collects the garbage before a dump, a "
         "stop and the exit"),
    FLAG("nogc", spares_heap,
         "Collect no garbage for `live`: count the objects that have outlived a collection"),
    {"counters", "A+B",
     "Up to 7 events that are read with each sample of the event before it. Each becomes a metric",
     add_counters, .letter = 'c'},
    {"where", "FILTER", "The kernel's filter for the tracepoint before it: `count > 4096`", set_filter},
    FLAG("dataaddr", engine.data_addresses, "End each stack with the memory that was touched"),
    FLAG("alluser", engine.user_only, "Count in user mode only"),
    FLAG("allkernel", engine.kernel_only, "Count in kernel mode only"),
    {"cstack", "no", "Java frames only", set_cstack},
    {"jstackdepth",
     "N",
     "Frames kept of each stack, half at each end; 2048 by default, at most 65536",
     set_quantity,
     AT(depth),
     {QUANTITY_COUNT, 2, 65536},
     .letter = 'j'},
    {"thread", "GLOB", "Sample only threads whose names match; `*` is any text. Repeatable", add_pattern,
     AT(threads.wanted)},
    {"nothread", "GLOB", "Do not sample threads whose names match. Repeatable", add_pattern,
     AT(threads.unwanted)},
    {"match", "NAME",
     "Profile a JVM only if its main class, jar or command line fits this name or glob. Repeatable",
     add_pattern, AT(jvms.wanted)},
    {"nomatch", "NAME", "Leave a JVM alone if it fits. Repeatable", add_pattern, AT(jvms.unwanted)},
    FLAG("precise", precise,
         "First have hot code that was compiled before the attach compiled again, for exact lines. Slows the "
         "application for some seconds"),

    PERIOD("delay", delay, 0, "Start sampling after this long"),
    PERIOD("timeout", timeout, 1, "Stop, and write the profile, this long after sampling starts",
           .letter = 'd'),
    PERIOD("loop", loop, 10, "Write a file and begin the next, again and again"),
    PERIOD("checkpoint", checkpoint, 10,
           "Rewrite the files this often while recording; `30s` by default, or `no`"),

    {"file", "PATH", "Where to write; `hwagent-%p.html` by default. Repeatable. The ending picks the format",
     add_file, .letter = 'f'},
    FORMAT("flamegraph", format_html, "Write HTML, whatever the file's ending"),
    FORMAT("collapsed", format_collapsed, "Write collapsed stacks, whatever the file's ending"),
    FORMAT("pprof", format_pprof, "Write pprof, whatever the file's ending"),
    FORMAT("otlp", format_otlp, "Write OpenTelemetry profiles, whatever the file's ending"),
    FORMAT("jfr", format_jfr, "Write JFR, whatever the file's ending"),
    FORMAT("perfetto", format_perfetto, "Write a Perfetto trace, whatever the file's ending"),
    FORMAT("text", format_text, "Write the text report, whatever the file's ending"),
    {"threads", nullptr, "Start each stack with its thread", set_flag, AT(style.threads), .letter = 't'},
    FLAG("lines", style.lines, "Add the source line to each Java frame"),
    FLAG("bci", bci, "Record bytecode indexes in place of source lines"),
    {"sig", nullptr, "Add each method's signature", set_flag, AT(style.signatures), .letter = 'g'},
    {"simple", nullptr, "Leave out packages", set_flag, AT(style.simple), .letter = 's'},
    FLAG("dot", style.dotted, "Write packages with dots"),
    {"ann", nullptr, "Mark Java frames: `_[0]` interpreted, `_[1]` C1, `_[j]` C2 or native, `_[i]` inlined",
     set_flag, AT(style.annotated), .letter = 'a'},
    {"lib", nullptr, "Put the library's name before each native frame", set_flag, AT(style.libraries),
     .letter = 'l'},
    FLAG("total", style.total, "Give summed weights (nanoseconds or events), not counts of samples"),
    FLAG("reverse", style.reverse, "Merge stacks from the innermost frame"),
    {"title", "TEXT", "A heading for the page and the text report", set_text, AT(style.title)},
    {"minwidth",
     "PERCENT",
     "Do not draw frames narrower than this",
     set_quantity,
     AT(style.min_width),
     {QUANTITY_PERCENTAGE, 0, 1000000}},
    {"include", "GLOB", "Keep only stacks with a frame that matches; `*` is any text. Repeatable",
     add_pattern, AT(style.include), .letter = 'I'},
    {"exclude", "GLOB", "Drop stacks with a frame that matches. Repeatable", add_pattern, AT(style.exclude),
     .letter = 'X'},

    {"memlimit",
     "SIZE",
     "The most memory that the profile may take; `256m` by default, at least `1m`",
     set_quantity,
     AT(memory_limit),
     {QUANTITY_BYTES, 1 << 20, UINT64_C(8) << 30}},
    {"pages",
     "N",
     "Pages in each thread's kernel ring, a power of two; 1 by default",
     set_pages,
     AT(engine.pages),
     {QUANTITY_PLAIN, 1, 1024}},
    {"drain",
     "TIME",
     "The longest that samples wait for the collector; `100ms` by default",
     set_quantity,
     AT(drain_period),
     {QUANTITY_TIME, NS_PER_MS, 10 * NS_PER_S}},
    {"clock", "NAME",
     "The clock of the samples' times: `monotonic` by default, `monotonic_raw`, `realtime`, `boottime` or "
     "`tai`",
     set_clock},
    {"signal", "NAME", "Use this signal. Any but `SIGTRAP` makes perf events signal by `O_ASYNC`",
     set_signal},
    FLAG("quiet", quiet, "Print only errors, and the answers to `status` and `list`"),
    {"log", "PATH", "Append messages to this file, not to stderr", set_text, AT(log)},

    ACTION("start", ACTION_START, "Start a recording. This is the default"),
    ACTION("idle", ACTION_IDLE, "Load the agent, but record nothing yet"),
    ACTION("pause", ACTION_PAUSE, "Stop sampling, and keep the recording"),
    ACTION("resume", ACTION_RESUME, "Go on with a paused recording"),
    ACTION("dump", ACTION_DUMP, "Write the profile so far"),
    ACTION("stop", ACTION_STOP, "Write the profile and end the recording"),
    ACTION("status", ACTION_STATUS, "Print the state and the quality statement"),
    ACTION("list", ACTION_LIST, "Print the events that open here, and why the others do not"),
    {},
};

const struct option *option_named(const char *name) {
    const struct option *option = option_table;
    while (option->name && !text_same_word(name, option->name))
        option++;
    return option->name ? option : nullptr;
}

void options_print_reference(FILE *out) {
    fputs("| Option | Meaning |\n|---|---|\n", out);
    for (const struct option *option = option_table; option->name; option++)
        fprintf(out, "| `%s%s%s` | %s |\n", option->name, option->value ? "=" : "",
                option->value ? option->value : "", option->help);
}
