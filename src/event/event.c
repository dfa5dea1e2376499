#include "event/families.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

// The slow ones come last.
static const struct family *const families[] = {&generic_family, &own_family,     &ticks_family,
                                                &probe_family,   &sysfs_family,   &tracepoint_family,
                                                &vendor_family,  &function_family};

const struct pmus *lookup_pmus(struct lookup *lookup) {
    if (!lookup->pmus.folder)
        pmus_init(&lookup->pmus, lookup->root);
    return &lookup->pmus;
}

static void lookup_deinit(struct lookup *lookup) {
    pmus_deinit(&lookup->pmus);
    vendor_close(&lookup->libpfm);
    error_destroy(lookup->last_resort);
}

void lookup_offer(struct lookup *lookup, const char *name) {
    if (!lookup->nearest.typed)
        return;
    suggestion_offer(&lookup->nearest, name);
    if (lookup->nearest.best == name) {
        snprintf(lookup->nearest_name, sizeof(lookup->nearest_name), "%s", name);
        lookup->nearest.best = lookup->nearest_name;
    }
}

struct event_code *event_add_core(struct lookup *lookup, struct event *event, size_t core_type) {
    event->kind = EVENT_HARDWARE;
    event->cores.count = (uint8_t)MAX(lookup_pmus(lookup)->core_count, 1);
    event->cores.mask |= 1U << core_type;
    return &event->codes[core_type];
}

struct event_code *event_on_pmu(struct lookup *lookup, struct event *event, const struct pmu *pmu) {
    struct event_code *code = event->codes;
    if (pmu->is_core)
        code = event_add_core(lookup, event, (size_t)(pmu - lookup->pmus.all.items));
    else
        event->kind = pmu->type == PERF_TYPE_SOFTWARE     ? EVENT_SOFTWARE
                      : pmu->type == PERF_TYPE_TRACEPOINT ? EVENT_TRACEPOINT
                                                          : EVENT_DEVICE;
    code->type = pmu->type;
    return code;
}

struct error *event_set_absent(struct event *event, enum event_kind kind, struct error *absence) {
    event->kind = kind;
    event->absence = absence;
    return nullptr;
}

const char *event_read_number(const char *text, uint64_t *number) {
    bool is_hexadecimal = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    size_t length = is_hexadecimal ? strspn(text + 2, "0123456789abcdefABCDEF") : strspn(text, "0123456789");
    char *end;
    errno = 0;
    *number = strtoull(text, &end, is_hexadecimal ? 16 : 10);
    return length && !errno ? end : nullptr;
}

const char *event_after_prefix(const char *text, const char *prefix) {
    char start[32];
    snprintf(start, strlen(prefix) + 1, "%s", text);
    return text_same_word(start, prefix) ? text + strlen(prefix) : nullptr;
}

bool event_is_modifiers(const char *text, size_t length) {
    return strspn(text, "ukhpP") >= length;
}

// Cuts the modifiers off the text. They follow a colon, or the slash that closes a PMU's terms.
static struct error *take_modifiers(char *text, struct event *event) {
    char *colon = strrchr(text, ':'), *slash = strrchr(text, '/');
    bool after_terms = slash && slash != strchr(text, '/') && (!colon || colon < slash) &&
                       strcspn(text, ":") > strcspn(text, "/");
    char *letters = after_terms ? slash + 1 : colon && colon > text && colon[-1] != ':' ? colon + 1 : nullptr;
    if (!letters || !*letters || !event_is_modifiers(letters, strlen(letters)))
        return nullptr;
    event->in_user = strchr(letters, 'u');
    event->in_kernel = strchr(letters, 'k');
    event->in_hypervisor = strchr(letters, 'h');
    event->chooses_modes = event->in_user || event->in_kernel || event->in_hypervisor;
    size_t precision = 0;
    for (const char *letter = letters; *letter; letter++)
        precision += *letter == 'p';
    if (precision >= PRECISE_AS_POSSIBLE)
        return error_create("event '%s' has too many p: give at most three, or P for as many as work", text);
    event->precision = strchr(letters, 'P') ? PRECISE_AS_POSSIBLE : (uint8_t)precision;
    *(after_terms ? letters : colon) = '\0';
    return nullptr;
}

// All that a vendor's event says about how often it happens is its name. The intervals are primes, so that
// sampling does not fall into step with a loop.
static uint64_t guess_interval(const char *name) {
    static const struct {
        const char *part;
        uint64_t interval;
    } guesses[] = {{"mis", 100003},     {"refill", 100003}, {"cycles", 20000003}, {"clk_unhalted", 20000003},
                   {"slots", 20000003}, {"br_", 5000011},   {"uops", 20000003},   {"inst_retired", 20000003}};
    for (size_t i = 0; i < ARRAY_SIZE(guesses); i++) {
        if (strcasestr(name, guesses[i].part))
            return guesses[i].interval;
    }
    return 1000003;
}

static struct error *finish(struct lookup *lookup, struct event *event) {
    bool is_counted_by_pmu = event_is_from_pmu(event);
    if (event->precision && !is_counted_by_pmu)
        return error_create("event '%s' cannot be made more precise: p is for hardware events", event->name);
    if (event->needs_kernel && event->chooses_modes && !event->in_kernel)
        return error_create("event '%s' would count nothing: it happens only in kernel mode", event->name);
    event->has_address |= event->precision || event->kind == EVENT_DEVICE;
    if (!event->default_interval)
        event->default_interval = is_counted_by_pmu ? guess_interval(event->name) : 1;
    if (!event->shortest_interval && event_is_perfs(event))
        event->shortest_interval = event->kind == EVENT_CLOCK ? SHORTEST_TIME_INTERVAL : 1;
    // Arm's PMUs let a thread read a counter only if its event has asked for that.
    for (size_t i = 0; i < MIN(event->cores.count, lookup->pmus.core_count); i++)
        error_destroy(pmu_set_term(&lookup->pmus, &lookup->pmus.all.items[i], "rdpmc", 1, &event->codes[i]));
    return nullptr;
}

static struct error *parse(struct lookup *lookup, const char *typed, char *text, struct event *event) {
    metric_copy_text(event->name, typed);
    TRY(take_modifiers(text, event));
    lookup->nearest.typed = text;
    for (size_t i = 0; i < ARRAY_SIZE(families) && event->kind == EVENT_UNKNOWN; i++)
        TRY(families[i]->parse(lookup, text, event));
    if (event->kind == EVENT_UNKNOWN && !lookup->last_resort)
        return error_create("unknown event '%s'; the nearest is '%s'", typed, lookup->nearest.best);
    if (event->kind == EVENT_UNKNOWN) {
        event_set_absent(event, EVENT_TRACEPOINT, lookup->last_resort);
        lookup->last_resort = nullptr;
    }
    if (event->generic_name[0] && !strchr(text, '/'))
        snprintf(event->name, sizeof(event->name), "%.63s%s", event->generic_name, typed + strlen(text));
    return finish(lookup, event);
}

struct error *event_parse(const char *root, const char *text, struct event **out) {
    enum {
        LONGEST = 4096
    };
    if (strlen(text) > LONGEST)
        return error_create("event '%.40s...' is longer than %d bytes", text, LONGEST);
    CLEANUP(lookup_deinit) struct lookup lookup = {root};
    AUTO_FREE char *copy = strdup(text);
    struct event *event = calloc(1, sizeof(*event));
    struct error *error = event && copy ? parse(&lookup, text, copy, event) : &error_no_memory;
    if (error)
        event_destroy(event);
    else
        *out = event;
    return error;
}

void event_destroy(struct event *event) {
    if (!event)
        return;
    error_destroy(event->absence);
    free(event->probed);
    free(event);
}

void lookup_visit(struct lookup *lookup, const struct family *family, const char *name,
                  const char *description, const struct event_visitor *visitor) {
    struct event *event = calloc(1, sizeof(*event));
    if (!event)
        return;
    metric_copy_text(event->name, name);
    struct error *error = family->parse(lookup, name, event);
    if (!error && event->kind != EVENT_UNKNOWN && !(error = finish(lookup, event)))
        visitor->visit(visitor->context, description, event);
    error_destroy(error);
    event_destroy(event);
}

void event_each(const char *root, const struct event_visitor *visitor) {
    CLEANUP(lookup_deinit) struct lookup lookup = {root};
    for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
        if (families[i]->each)
            families[i]->each(&lookup, visitor);
    }
}
