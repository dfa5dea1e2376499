// Events given by their numbers, by a PMU's terms, or by the names that sysfs has for them.
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "event/families.h"

// "r1a8" or "r0x1a8".
static bool is_raw(const char *text, uint64_t *config) {
    char number[32];
    const char *digits = event_after_prefix(text, "r");
    if (!digits || strlen(digits) > sizeof(number) - 3)
        return false;
    snprintf(number, sizeof(number), "%s%s", event_after_prefix(digits, "0x") ? "" : "0x", digits);
    const char *rest = event_read_number(number, config);
    return rest && !*rest;
}

// Gives an event that is known only by its numbers what follows from them.
static void classify(struct event *event) {
    if (event->kind == EVENT_SOFTWARE)
        generic_software(event->codes[0].config, event);
}

void event_set_numbers(struct lookup *lookup, struct event_code numbers, struct event *event) {
    const struct pmu *pmu = pmus_find_type(lookup_pmus(lookup), numbers.type);
    bool is_for_cores = numbers.type == PERF_TYPE_HARDWARE || numbers.type == PERF_TYPE_HW_CACHE ||
                        (numbers.type == PERF_TYPE_RAW && !pmu);
    struct pmu unlisted = {.type = numbers.type};
    *(is_for_cores ? event_add_core(lookup, event, 0) : event_on_pmu(lookup, event, pmu ? pmu : &unlisted)) =
        numbers;
    classify(event);
}

// "TYPE:CONFIG[:CONFIG1[:CONFIG2]]".
static void parse_numbers(struct lookup *lookup, const char *text, struct event *event) {
    uint64_t numbers[4] = {};
    size_t count = 1;
    text = event_read_number(text, numbers);
    while (text && *text == ':' && count < ARRAY_SIZE(numbers))
        text = event_read_number(text + 1, &numbers[count++]);
    if (text && !*text && count > 1 && numbers[0] <= UINT32_MAX)
        event_set_numbers(
            lookup, (struct event_code){(uint32_t)numbers[0], 0, numbers[1], numbers[2], numbers[3]}, event);
}

struct terms {
    struct lookup *lookup;
    const struct pmu *pmu;
    struct event *event;
    struct event_code *code;
    char wanted[64]; // a term that a named event leaves for the user to give
};

static void offer(const char *name, void *lookup) {
    if (!strchr(name, '.'))
        lookup_offer(lookup, name);
}

static struct error *unknown_term(const struct terms *terms, const char *name) {
    struct lookup among = {.nearest.typed = name};
    lookup_offer(&among, "config");
    pmu_each_name(&terms->lookup->pmus, terms->pmu, "format", offer, &among);
    pmu_each_name(&terms->lookup->pmus, terms->pmu, "events", offer, &among);
    return error_create("%s has no term or event '%s'; the nearest is '%s'", terms->pmu->name, name,
                        among.nearest.best);
}

// text is null for a term with no value, which stands for 1.
static struct error *apply_value(struct terms *terms, const char *name, const char *text) {
    uint64_t value = 1;
    if (text && text_same_word(name, "name")) {
        metric_copy_text(terms->event->name, text);
        return nullptr;
    }
    if (text && strcmp(text, "?") == 0) {
        snprintf(terms->wanted, sizeof(terms->wanted), "%s", name);
        return nullptr;
    }
    const char *rest = text ? event_read_number(text, &value) : "";
    if (!rest || *rest)
        return error_create("%s=%s is not a number", name, text);
    if (text_same_word(name, terms->wanted))
        terms->wanted[0] = '\0';
    if (text_same_word(name, "period")) {
        terms->event->default_interval = value;
        return nullptr;
    }
    if (text_same_word(name, "type") && !terms->pmu->name[0]) {
        terms->code->type = (uint32_t)value;
        return nullptr;
    }
    struct error *error = pmu_set_term(&terms->lookup->pmus, terms->pmu, name, value, terms->code);
    if (!error || error->code != ENOENT)
        return error;
    error_destroy(error);
    return unknown_term(terms, name);
}

// Cuts the next term out of a list, and returns its value or null.
static char *next_term(char **list, char **name) {
    char *term = strsep(list, ","), *value = term;
    *name = text_trim(strsep(&value, "="));
    return value ? text_trim(value) : nullptr;
}

static struct error *apply_named_event(struct terms *terms, struct text *definition) {
    for (char *list = definition->bytes.items, *name; list;) {
        const char *value = next_term(&list, &name);
        TRY(apply_value(terms, name, value));
    }
    return nullptr;
}

static struct error *apply_terms(struct terms *terms, char *list) {
    for (char *name; list;) {
        const char *value = next_term(&list, &name);
        AUTO_TEXT struct text definition = {};
        uint64_t raw;
        if (!value && (!*name || generic_on_pmu(terms->lookup, name, terms->pmu, terms->event)))
            continue;
        if (!value && pmu_read(&terms->lookup->pmus, terms->pmu, "events", name, &definition))
            TRY(apply_named_event(terms, &definition));
        else if (!value && is_raw(name, &raw))
            terms->code->config = raw;
        else
            TRY(apply_value(terms, name, value));
    }
    return terms->wanted[0] ? error_create("it needs a value for %s", terms->wanted) : nullptr;
}

static struct error *parse_terms(struct lookup *lookup, const struct pmu *pmu, const char *list,
                                 size_t length, struct event *event) {
    AUTO_FREE char *copy = strndup(list, length);
    if (!copy)
        return &error_no_memory;
    struct event_code numbers = {.type = PERF_TYPE_RAW};
    struct terms terms = {lookup, pmu, event, pmu->name[0] ? event_on_pmu(lookup, event, pmu) : &numbers};
    struct error *cause = apply_terms(&terms, copy);
    if (cause) {
        struct error *error = error_create("event '%s': %s", event->name, cause->message);
        error_destroy(cause);
        return error;
    }
    if (!pmu->name[0])
        event_set_numbers(lookup, numbers, event);
    classify(event);
    if (pmu->is_shared)
        event->absence =
            error_create("%s is counted for a whole socket or device, and so not for a thread", event->name);
    return nullptr;
}

// "PMU/TERM=VALUE,NAME/". The PMU "raw" has only the terms type, config, config1 and config2.
static struct error *parse_on_pmu(struct lookup *lookup, const char *text, const char *slash,
                                  struct event *event) {
    static const struct pmu raw = {""};
    char name[sizeof(raw.name)];
    snprintf(name, sizeof(name), "%.*s", (int)(slash - text), text);
    const struct pmus *pmus = lookup_pmus(lookup);
    const struct pmu *pmu = text_same_word(name, "raw") ? &raw : pmus_find(pmus, name);
    if (pmu)
        return parse_terms(lookup, pmu, slash + 1, strlen(slash) - 2, event);
    AUTO_TEXT struct text others = {};
    for (size_t i = 0; i < MIN(pmus->all.count, 12); i++)
        text_format(&others, "%s %s", i ? "," : "; it has", pmus->all.items[i].name);
    return event_set_absent(
        event, EVENT_DEVICE,
        error_create("%s needs the PMU '%s', which this machine lacks%s%s", event->name, name,
                     text_string(&others),
                     pmus->core_count ? "" : "; in a virtual machine, the host must pass the PMU through"));
}

// On a hybrid CPU, each type of core that knows the name has its own code for it.
static struct error *parse_name(struct lookup *lookup, const char *text, struct event *event) {
    const struct pmus *pmus = lookup_pmus(lookup);
    AUTO_TEXT struct text definition = {};
    for (size_t i = 0; i < pmus->all.count && (event->kind == EVENT_UNKNOWN || i < pmus->core_count); i++) {
        pmu_each_name(pmus, &pmus->all.items[i], "events", offer, lookup);
        if (pmu_read(pmus, &pmus->all.items[i], "events", text, &definition))
            TRY(parse_terms(lookup, &pmus->all.items[i], text, strlen(text), event));
    }
    return nullptr;
}

static struct error *parse(struct lookup *lookup, const char *text, struct event *event) {
    const struct pmus *pmus = lookup_pmus(lookup);
    const char *slash = strchr(text, '/'), *closing = slash ? strchr(slash + 1, '/') : nullptr;
    uint64_t config;
    if (closing && closing[1])
        return error_create(
            "event '%s' has '%s' after its terms: only the modifiers u, k, h, p and P may follow",
            event->name, closing + 1);
    if (closing)
        return parse_on_pmu(lookup, text, slash, event);
    if (slash && strchr(slash, '='))
        return error_create("event '%s' lacks the slash that closes its terms", event->name);
    for (size_t i = 0; is_raw(text, &config) && i < MAX(pmus->core_count, 1); i++)
        *event_add_core(lookup, event, i) = (struct event_code){
            .type = pmus->core_count > 1 ? pmus->all.items[i].type : PERF_TYPE_RAW, .config = config};
    parse_numbers(lookup, text, event);
    return event->kind == EVENT_UNKNOWN ? parse_name(lookup, text, event) : nullptr;
}

struct listing {
    struct lookup *lookup;
    const struct pmu *pmu;
    const struct event_visitor *visitor;
};

static void list(const char *name, void *context) {
    const struct listing *listing = context;
    AUTO_TEXT struct text definition = {}, spelling = {};
    text_format(&spelling, "%s/%s/", listing->pmu->name, name);
    if (pmu_read(&listing->lookup->pmus, listing->pmu, "events", name, &definition))
        lookup_visit(listing->lookup, &sysfs_family, text_string(&spelling), text_string(&definition),
                     listing->visitor);
}

static void each(struct lookup *lookup, const struct event_visitor *visitor) {
    const struct pmus *pmus = lookup_pmus(lookup);
    visitor->begin(visitor->context, "Events that the kernel's PMUs name", nullptr);
    for (const struct pmu *pmu = pmus->all.items; pmu && pmu < pmus->all.items + pmus->all.count; pmu++)
        pmu_each_name(pmus, pmu, "events", list, &(struct listing){lookup, pmu, visitor});
}

const struct family sysfs_family = {parse, each};
