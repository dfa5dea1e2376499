#include "recording/options.h"

#include <string.h>
#include <time.h>

#include "os/atomic_file.h"
#include "recording/option_table.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

// Ends the text at `end`, and returns it without its blanks.
static char *trimmed(char *begin, char *end) {
    *end = '\0';
    return text_trim(begin);
}

static bool is_option_but_no_term(const char *text) {
    char name[32];
    snprintf(name, sizeof(name), "%.*s", (int)strcspn(text, "=,/"), text);
    const char *word = text_trim(name);
    return option_named(word) && !text_same_word(word, "event") && !text_same_word(word, "freq");
}

// The slash that closes the terms of "pmu/term=1,term=2/", or null if this one starts none. Of
// "sched/sched_switch,file=out/" it starts none.
static const char *end_of_terms(const char *slash) {
    const char *closing = strchr(slash + 1, '/');
    if (!closing || !event_is_modifiers(closing + 1, strcspn(closing + 1, ",+" BLANKS)))
        return nullptr;
    for (const char *comma = slash; (comma = strchr(comma + 1, ',')) && comma < closing;) {
        if (is_option_but_no_term(comma + 1))
            return nullptr;
    }
    return closing;
}

// The commas among a PMU's terms are the event's own.
const char *options_end_of_event(const char *value) {
    for (const char *at = value;; at++) {
        at += strcspn(at, "/:+,");
        const char *closing = *at == '/' ? end_of_terms(at) : nullptr;
        at = closing ? closing : at;
        at += strcspn(at, "+,");
        if (*at != '+')
            return at;
    }
}

// Cuts the next name and value out of the text, and moves past them. value is null if there is no '='.
static struct error *split(char **text, char **name, char **value) {
    char *end = *text + strcspn(*text, "=,"), separator = *end;
    *name = trimmed(*text, end);
    *value = nullptr;
    if (separator == '=') {
        char *begin = end + 1 + strspn(end + 1, BLANKS);
        if (*begin == '"' || *begin == '\'') {
            char *quote = strchr(begin + 1, *begin);
            end = quote ? quote + 1 + strspn(quote + 1, BLANKS) : nullptr;
            if (!end || (*end && *end != ','))
                return error_create("%s=%s: a quoted value must end with its quote", *name, begin);
            separator = *end;
            *quote = '\0';
            *value = begin + 1;
        } else {
            bool has_events = text_same_word(*name, "event") || text_same_word(*name, "counters");
            end = has_events ? (char *)options_end_of_event(begin) : begin + strcspn(begin, ",");
            separator = *end;
            *value = trimmed(begin, end);
        }
    }
    *text = separator ? end + 1 : nullptr;
    return nullptr;
}

static struct error *apply(struct options *options, const char *name, const char *value) {
    struct suggestion nearest = {.typed = name};
    for (const struct option *option = option_table; option->name; option++) {
        if (!text_same_word(name, option->name))
            suggestion_offer(&nearest, option->name);
        else if (option->value && (value ? !*value : !option->may_lack_value))
            return error_create("%s needs a value: %s=%s", option->name, option->name, option->value);
        else
            return option->apply(options, option, value);
    }
    if (event_is_generic(name))
        return error_create("unknown option '%s'; the nearest is 'event=%s'", name, name);
    return error_create("unknown option '%s'; the nearest is '%s'", name, nearest.best);
}

static struct error *settle_rate(struct event_request *request, struct rate rate) {
    const struct event *event = request->event;
    if (!rate.text) {
        request->interval = event->default_interval;
        return nullptr;
    }
    if (rate.is_frequency && event->kind >= EVENT_LOCK)
        return error_create("freq=%s cannot be used for %s: give it an interval", rate.text, event->name);
    if (rate.is_frequency)
        return quantity_parse(
            "freq", rate.text,
            (struct quantity_limits){QUANTITY_FREQUENCY, 1, NS_PER_S / SHORTEST_TIME_INTERVAL},
            &request->frequency);
    static const enum quantity_kind kinds[] = {
        [UNIT_EVENTS] = QUANTITY_COUNT, [UNIT_NANOSECONDS] = QUANTITY_TIME, [UNIT_BYTES] = QUANTITY_BYTES};
    struct quantity_limits limits = {kinds[event_unit(event)], event->shortest_interval,
                                     event_unit(event) == UNIT_BYTES ? 1 << 30 : 3600 * NS_PER_S};
    char name[METRIC_NAME_SIZE + 32];
    snprintf(name, sizeof(name), "for %s, interval", event->name);
    TRY(quantity_parse(name, rate.text, limits, &request->interval));
    request->interval = MAX(request->interval, 1); // 0 asks for every one
    return nullptr;
}

// With several files, a format word only speaks for those whose endings do not.
static struct error *settle_format(const struct options *options, struct output *output) {
    output->format = format_of_path(output->pattern);
    if (options->format && (!output->format || options->outputs.count == 1))
        output->format = options->format;
    if (!output->format)
        return error_create("file=%s has an unknown ending: use .html, .collapsed, .folded, .txt, .pb.gz, "
                            ".pprof, .jfr, .otlp or .pftrace, or add the option " FORMAT_WORDS,
                            output->pattern);
    return nullptr;
}

static bool is_same_text(const char *a, const char *b) {
    return strcmp(a ? a : "", b ? b : "") == 0;
}

static struct error *check_request(const struct event_request *request, const struct event_request *first) {
    const char *name = request->event->name;
    if (request->filter && request->event->kind != EVENT_TRACEPOINT)
        return error_create("where=%s must follow a tracepoint, and %s is none", request->filter, name);
    for (size_t i = 0; i < request->counter_count; i++) {
        const struct event *stranger = event_is_perfs(request->event) ? request->counters[i] : request->event;
        if (!event_is_perfs(stranger))
            return error_create("counters=%s cannot be read with %s, since %s is no perf event; give it as "
                                "an event of its own",
                                request->counters[i]->name, name, stranger->name);
    }
    for (const struct event_request *other = first; other < request; other++) {
        if (is_same_text(name, other->event->name) && is_same_text(request->filter, other->filter) &&
            !request->counter_count)
            return error_create("event=%s is given twice", name);
    }
    for (size_t i = 0; i < request->counter_count; i++) {
        for (size_t before = 0; before <= i; before++) {
            if (is_same_text(request->counters[i]->name, before ? request->counters[before - 1]->name : name))
                return error_create("%s is given twice in the group of %s", request->counters[i]->name, name);
        }
    }
    return nullptr;
}

static struct event_request *find_request(struct options *options, enum event_kind kind) {
    for (size_t i = 0; i < options->event_count; i++) {
        if (options->events[i].event->kind == kind)
            return &options->events[i];
    }
    return nullptr;
}

static struct error *settle_live(struct options *options) {
    struct event_request *alloc = find_request(options, EVENT_ALLOC);
    if (!options->wants_live || find_request(options, EVENT_LIVE))
        return nullptr;
    if (!alloc)
        return apply(options, "event", "live");
    event_destroy(alloc->event);
    alloc->event = nullptr;
    return event_parse("", "live", &alloc->event);
}

// The JVM has one interval for allocations.
static struct error *settle_allocations(struct options *options) {
    struct event_request *alloc = find_request(options, EVENT_ALLOC),
                         *live = find_request(options, EVENT_LIVE);
    if (!alloc || !live || alloc->interval == live->interval)
        return nullptr;
    if (!options->rates[live - options->events].text)
        live->interval = alloc->interval;
    else if (!options->rates[alloc - options->events].text)
        alloc->interval = live->interval;
    else
        return error_create("alloc and live have different intervals, and the JVM has one for both");
    return nullptr;
}

static struct error *settle_events(struct options *options) {
    TRY(settle_live(options));
    if (options->event_count == 0)
        TRY(event_parse("", "cpu", &options->events[options->event_count++].event));
    size_t metrics = 0;
    bool has_address = false;
    for (size_t i = 0; i < options->event_count; i++) {
        struct event_request *request = &options->events[i];
        TRY(check_request(request, options->events));
        TRY(settle_rate(request, options->rates[i].text ? options->rates[i] : options->common_rate));
        bool has_latency = options->engine.data_addresses && request->event->has_address &&
                           event_is_from_pmu(request->event);
        metrics += 1 + request->counter_count + has_latency;
        has_address |= request->event->has_address;
    }
    if (metrics > MAX_METRICS)
        return error_create("the events and counters make %zu metrics, and a profile has at most %d", metrics,
                            MAX_METRICS);
    if (options->engine.data_addresses && !has_address)
        return error_create(
            "dataaddr needs an event that has addresses: page faults, a breakpoint on data, or a "
            "hardware event with :p");
    return settle_allocations(options);
}

static struct error *settle(struct options *options) {
    if (options->engine.user_only && options->engine.kernel_only)
        return error_create("alluser and allkernel together would count nothing; give one");
    if (!options->leaves_events)
        TRY(settle_events(options));
    for (size_t i = 0; i < options->outputs.count; i++)
        TRY(settle_format(options, &options->outputs.items[i]));
    return nullptr;
}

static struct error *init(struct options *options, const char *text, size_t length) {
    *options = (struct options){
        .text = malloc(length + 1),
        .engine = {.pages = 1, .clock = CLOCK_MONOTONIC},
        .clock_name = "monotonic",
        .depth = 2048,
        .memory_limit = 256 << 20,
        .drain_period = 100 * NS_PER_MS,
        .checkpoint = 30 * NS_PER_S,
    };
    if (!options->text)
        return &error_no_memory;
    memcpy(options->text, text, length + 1);
    return nullptr;
}

struct error *options_parse_list(struct options *options, const struct text *list,
                                 bool is_for_another_process) {
    TRY(init(options, text_string(list), list->bytes.count));
    options->is_for_another_process = is_for_another_process;
    for (char *value = options->text, *next; value < options->text + list->bytes.count; value = next) {
        next = value + strlen(value) + 1;
        const char *name = strsep(&value, "=");
        TRY(apply(options, name, value));
    }
    return list->failed ? &error_no_memory : settle(options);
}

struct error *options_parse(struct options *options, const char *text) {
    text = !text ? "" : text_starts_with(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text;
    TRY(init(options, text, strlen(text)));
    for (char *rest = options->text, *name, *value; rest;) {
        TRY(split(&rest, &name, &value));
        if (*name || value)
            TRY(apply(options, name, value));
    }
    return settle(options);
}

void options_deinit(struct options *options) {
    for (struct event_request *request = options->events; request < options->events + MAX_STREAMS;
         request++) {
        event_destroy(request->event);
        for (size_t i = 0; i < request->counter_count; i++)
            event_destroy(request->counters[i]);
    }
    free(options->text);
    vec_deinit(&options->outputs);
    vec_deinit(&options->style.include.globs);
    vec_deinit(&options->style.exclude.globs);
    vec_deinit(&options->threads.wanted.globs);
    vec_deinit(&options->threads.unwanted.globs);
    vec_deinit(&options->jvms.wanted.globs);
    vec_deinit(&options->jvms.unwanted.globs);
}

bool options_have_direct_file(const struct options *options) {
    for (size_t i = 0; i < options->outputs.count; i++) {
        if (atomic_file_is_direct(options->outputs.items[i].pattern))
            return true;
    }
    return false;
}

bool options_have_streamed_file(const struct options *options) {
    bool has = !options->outputs.count && options->format && options->format->is_streamed;
    for (size_t i = 0; i < options->outputs.count; i++)
        has |= options->outputs.items[i].format->is_streamed;
    return has;
}
