// The option string. One table describes every option, for the parser, the command-line tool and the
// reference.
#pragma once

#include <stdio.h>

#include "engine/select.h"
#include "format/output.h"
#include "os/command_line.h"
#include "sampler/thread_filter.h"

enum action {
    ACTION_START,
    ACTION_IDLE,
    ACTION_PAUSE,
    ACTION_RESUME,
    ACTION_DUMP,
    ACTION_STOP,
    ACTION_STATUS,
    ACTION_LIST,
};

// How often to sample, as typed. What the text means depends on the event.
struct rate {
    const char *text;
    bool is_frequency;
};

struct options {
    char *text; // the strings below point into this
    enum action action;
    const char *action_word;

    struct event_request events[MAX_STREAMS]; // at least one
    size_t event_count;
    struct rate common_rate, rates[MAX_STREAMS];
    bool is_for_another_process, leaves_events;
    bool wants_live, spares_heap;
    const char *clock_name;
    struct engine_settings engine;

    VEC(struct output) outputs;
    const struct format *format; // if a word asked for one
    struct style style;
    bool sets_style;

    struct thread_filter threads;
    struct jvm_filter jvms;
    uint64_t delay, timeout, loop, checkpoint; // 0 for none

    uint64_t depth, memory_limit, drain_period;
    bool bci, quiet, precise;
    const char *log;
};

// text may be null. Call options_deinit() whatever happens.
[[nodiscard]] struct error *options_parse(struct options *options, const char *text);
// The same for options that need no quotes: each is "name" or "name=value", and ends with a NUL. Most events
// mean something only in the process that samples them, so for another process they are left unparsed.
[[nodiscard]] struct error *options_parse_list(struct options *options, const struct text *list,
                                               bool is_for_another_process);
void options_deinit(struct options *options);

static inline enum series options_series(const struct options *options) {
    return !options->loop ? SERIES_NONE : options->loop < NS_PER_S ? SERIES_FAST : SERIES_SLOW;
}

// Whether any file is a pipe, a device or an open descriptor.
bool options_have_direct_file(const struct options *options);

bool options_have_streamed_file(const struct options *options);

// The first comma that is not among a PMU's terms, or the end.
const char *options_end_of_event(const char *value);

// Prints the table in Markdown.
void options_print_reference(FILE *out);
