#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "format/pprof.h"
#include "profile/quality.h"

const char *const pprof_kinds[] = {
    [FRAME_INTERPRETED] = "[interpreted]",
    [FRAME_C1] = "[C1]",
    [FRAME_C2] = "[C2]",
    [FRAME_INLINED] = "[inlined]",
    [FRAME_JAVA_NATIVE] = "[JNI]",
    [FRAME_COMPILING] = "[compiling]",
    [FRAME_JAVA] = "[Java]",
    [FRAME_NATIVE] = "[native]",
    [FRAME_JVM] = "[JVM]",
    [FRAME_KERNEL] = "[kernel]",
    [FRAME_CLASS] = "[class]",
    [FRAME_MARKER] = "[marker]",
};

const char *const pprof_units[] = {
    [UNIT_EVENTS] = "count", [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes"};

enum form {
    NUMBER,
    FLAG,
    ARRAY,  // of characters
    STRING, // an id
};

struct fact {
    const char *name;
    enum form form;
    size_t offset, size;
};

#define FACT(type, name, form, member)                                                                       \
    {name, form, offsetof(struct type, member), sizeof(((struct type *)0)->member)}

static const struct fact profile_facts[] = {
    FACT(profile, "command", STRING, command),
    FACT(profile, "runtime", STRING, runtime),
    FACT(profile, "process", STRING, process),
    FACT(profile, "duration", NUMBER, duration),
    FACT(profile, "process_cpu_time", NUMBER, process_cpu_time),
    FACT(profile, "clock", ARRAY, clock),
    FACT(profile, "first_sample", NUMBER, first_sample),
    FACT(profile, "last_sample", NUMBER, last_sample),
    FACT(profile, "slice", NUMBER, timeline.slice),
    {},
};

// Each has its metric's number and a dot before its name.
static const struct fact metric_facts[] = {
    FACT(metric, "interval", NUMBER, interval),
    FACT(metric, "frequency", NUMBER, frequency),
    FACT(metric, "mechanism", ARRAY, mechanism),
    FACT(metric, "is_cpu_time", FLAG, is_cpu_time),
    FACT(metric, "is_hardware", FLAG, is_hardware),
    FACT(metric, "after_leader", NUMBER, after_leader),
    FACT(metric, "in_user", FLAG, in_user),
    FACT(metric, "in_kernel", FLAG, in_kernel),
    FACT(metric, "generic_name", ARRAY, generic_name),
    FACT(metric, "filter", ARRAY, filter),
    FACT(metric, "sample_weight", NUMBER, sample_weight),
    FACT(metric, "left_out_samples", NUMBER, left_out.samples),
    FACT(metric, "left_out_weight", NUMBER, left_out.weight),
    FACT(metric, "lost", NUMBER, lost),
    FACT(metric, "over_limit", NUMBER, over_limit),
    FACT(metric, "unsplit", NUMBER, unsplit),
    FACT(metric, "throttled", NUMBER, throttled),
    FACT(metric, "time_enabled", NUMBER, times.enabled),
    FACT(metric, "time_running", NUMBER, times.running),
    FACT(metric, "cpu_time", NUMBER, cpu_time),
    FACT(metric, "direct_reads", NUMBER, direct_reads),
    FACT(metric, "own_events", NUMBER, own_events),
    FACT(metric, "fallback", ARRAY, fallback),
    FACT(metric, "fallback_threads", NUMBER, fallback_threads),
    FACT(metric, "unsampled_threads", NUMBER, unsampled_threads),
    FACT(metric, "displaced", NUMBER, displaced),
    FACT(metric, "failure", ARRAY, failure),
    {},
};

#define BROKEN "broken."

static void list(const struct profile *profile, const struct fact *fact, const void *owner,
                 const char *prefix, struct text *out) {
    for (; fact->name; fact++) {
        const char *member = (const char *)owner + fact->offset;
        uint64_t number = 0;
        if (fact->form != ARRAY)
            memcpy(&number, member, fact->size);
        text_format(out, PPROF_FACT "%s%s=", prefix, fact->name);
        if (fact->form == ARRAY || fact->form == STRING)
            text_add(out, fact->form == ARRAY ? member : profile_text(profile, (uint32_t)number));
        else
            text_format(out, "%" PRIu64, number);
        text_append(out, "", 1);
    }
}

void pprof_list_facts(const struct profile *profile, struct text *facts) {
    text_format(facts, PPROF_FACT "version=%d%c", PPROF_VERSION, 0);
    list(profile, profile_facts, profile, "", facts);
    for (size_t i = 0; i < profile->metric_count; i++) {
        const struct metric *metric = &profile->metrics[i];
        char prefix[24];
        snprintf(prefix, sizeof(prefix), "%zu.", i);
        list(profile, metric_facts, metric, prefix, facts);
        for (size_t cause = 0; cause < MAX_BROKEN_CAUSES && metric->broken[cause].samples; cause++)
            text_format(facts, PPROF_FACT "%s" BROKEN "%s=%" PRIu64 "%c", prefix, metric->broken[cause].cause,
                        metric->broken[cause].samples, 0);
    }
}

static bool read_number(const char *text, uint64_t *number) {
    char *end;
    *number = strtoull(text, &end, 10);
    return is_digit(*text) && !*end;
}

static bool apply(struct profile *profile, const struct fact *fact, void *owner, const char *name,
                  const char *value) {
    while (fact->name && strcmp(fact->name, name) != 0)
        fact++;
    char *member = (char *)owner + fact->offset;
    uint64_t number;
    if (!fact->name)
        return true;
    if (fact->form == STRING)
        return profile_string(profile, name_of(value), (uint32_t *)member);
    if (fact->form == ARRAY)
        metric_copy_within(member, fact->size, value);
    else if (read_number(value, &number) &&
             number <= (fact->form == FLAG ? 1 : UINT64_MAX >> (64 - 8 * fact->size)))
        memcpy(member, &number, fact->size);
    else
        return false;
    return true;
}

bool pprof_apply_fact(struct profile *profile, const char *fact) {
    char name[64], *rest;
    const char *value = strchrnul(fact, '=');
    snprintf(name, sizeof(name), "%.*s", (int)MIN(value - fact, 63), fact);
    value += *value != '\0';
    uint64_t number = strtoull(name, &rest, 10), samples;
    if (rest == name || *rest++ != '.')
        return apply(profile, profile_facts, profile, name, value);
    if (number >= profile->metric_count)
        return false;
    struct metric *metric = &profile->metrics[number];
    if (!text_starts_with(rest, BROKEN))
        return apply(profile, metric_facts, metric, rest, value) && metric->after_leader <= number;
    if (!read_number(value, &samples))
        return false;
    quality_count_broken(metric, rest + strlen(BROKEN), samples);
    return true;
}
