// Writes pprof's gzipped profile.proto. A frame is a location, with the same id.
#include "format/pprof.h"

#include <string.h>

#include "format/filter.h"
#include "format/packer.h"
#include "format/writers.h"
#include "profile/quality.h"

struct writer {
    const struct profile *profile;
    struct packer packer;
    struct text message, part, name;
    struct strings strings;
    uint32_t *known; // the id in `strings` of each of the profile's, or 0
    uint8_t *forms;  // a bit for each enum form in which a function has been written
};

// A function's name depends on the frame that it is in, though nearly all are in frames of one form.
enum form {
    FORM_METHOD,
    FORM_PLAIN,
    FORM_MARKER,
    FORMS
};

enum {
    MAIN_MAPPING = 1, // pprof takes the first for the program
};

static void writer_deinit(struct writer *writer) {
    packer_deinit(&writer->packer);
    text_deinit(&writer->message);
    text_deinit(&writer->part);
    text_deinit(&writer->name);
    strings_deinit(&writer->strings);
    free(writer->known);
    free(writer->forms);
}

static uint32_t string(struct writer *writer, const char *text) {
    uint32_t id = 0;
    writer->message.failed |= !strings_intern(&writer->strings, text, strlen(text), &id);
    return id;
}

static uint32_t own_string(struct writer *writer, uint32_t id) {
    if (!writer->known[id])
        writer->known[id] = string(writer, profile_text(writer->profile, id));
    return writer->known[id];
}

// Takes the name that has been built, and clears it.
static uint32_t built_string(struct writer *writer) {
    uint32_t id = string(writer, text_string(&writer->name));
    writer->message.failed |= writer->name.failed;
    text_clear(&writer->name);
    return id;
}

static void put_message(struct writer *writer, unsigned field) {
    protobuf_add_part(&writer->packer.pending, field, &writer->message);
    packer_flow(&writer->packer);
}

static void put_type(struct writer *writer, unsigned field, uint32_t name, enum unit unit) {
    protobuf_add_number(&writer->message, VALUE_TYPE, name);
    protobuf_add_number(&writer->message, VALUE_UNIT, string(writer, pprof_units[unit]));
    put_message(writer, field);
}

static void put_head(struct writer *writer) {
    const struct profile *profile = writer->profile;
    struct text *out = &writer->packer.pending;
    for (size_t i = 0; i < profile->metric_count; i++) {
        const struct metric *metric = &profile->metrics[i];
        if (i || strcmp(metric->name, PPROF_SAMPLES) == 0)
            text_format(&writer->name, "%s_", metric->name);
        text_add(&writer->name, PPROF_SAMPLES);
        put_type(writer, PPROF_SAMPLE_TYPE, built_string(writer), UNIT_EVENTS);
        put_type(writer, PPROF_SAMPLE_TYPE, string(writer, metric->name), metric->unit);
    }
    put_type(writer, PPROF_PERIOD_TYPE, string(writer, profile->metrics->name), profile->metrics->unit);
    protobuf_add_number(out, PPROF_PERIOD, profile->metrics->interval);
    protobuf_add_number(out, PPROF_DEFAULT_TYPE, string(writer, profile->metrics->name));
    protobuf_add_number(out, PPROF_TIME, profile->timeline.began_at);
    protobuf_add_number(out, PPROF_DURATION, profile->timeline.span);
    for (unsigned id = MAIN_MAPPING; id <= MAIN_MAPPING + ARRAY_SIZE(pprof_kinds); id++) {
        protobuf_add_number(&writer->message, MAPPING_ID, id);
        protobuf_add_number(&writer->message, MAPPING_FILE,
                            string(writer, id == MAIN_MAPPING ? "java" : pprof_kinds[id - MAIN_MAPPING - 1]));
        for (unsigned flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINING; flag++)
            protobuf_add_number(&writer->message, flag, true);
        put_message(writer, PPROF_MAPPING);
    }
}

static void put_comments(struct writer *writer, const struct amount left_out[MAX_METRICS]) {
    struct profile stored = *writer->profile; // only to be read
    struct text *out = &writer->packer.pending;
    for (size_t i = 0; i < stored.metric_count; i++) {
        struct metric *metric = &stored.metrics[i];
        amount_add(&metric->left_out, left_out[i]);
        metric->total = (struct amount){metric->total.samples - left_out[i].samples,
                                        metric->total.weight - left_out[i].weight};
        quality_describe(&stored, i, false, &writer->name);
        protobuf_add_number(out, PPROF_COMMENT, built_string(writer));
    }
    AUTO_TEXT struct text facts = {};
    pprof_list_facts(&stored, &facts);
    out->failed |= facts.failed;
    FOR_EACH_STRING (fact, &facts)
        protobuf_add_number(out, PPROF_COMMENT, string(writer, fact));
}

static enum form form_of(const struct frame *frame) {
    return frame_kind_is_java(frame->kind) ? FORM_METHOD
           : frame->kind == FRAME_MARKER   ? FORM_MARKER
                                           : FORM_PLAIN;
}

static uint64_t function_id(const struct frame *frame) {
    return frame->function + (uint64_t)form_of(frame) * UINT32_MAX;
}

static void put_function(struct writer *writer, const struct frame *frame) {
    const struct profile *profile = writer->profile;
    const struct function *function = &profile->functions.items[frame->function];
    enum form form = form_of(frame);
    if (writer->forms[frame->function] >> form & 1)
        return;
    writer->forms[frame->function] |= 1 << form;
    if (form == FORM_METHOD && function->owner)
        text_format(&writer->name, "%s.", profile_text(profile, function->owner));
    text_format(&writer->name, form == FORM_MARKER ? "[%s]" : "%s", profile_text(profile, function->name));
    protobuf_add_number(&writer->message, FUNCTION_ID, function_id(frame));
    protobuf_add_number(&writer->message, FUNCTION_NAME, string(writer, text_string(&writer->name)));
    text_add(&writer->name, profile_text(profile, function->signature));
    // pprof would take a name that equals its system name for one to demangle.
    if (function->signature)
        protobuf_add_number(&writer->message, FUNCTION_SYSTEM_NAME, built_string(writer));
    text_clear(&writer->name);
    protobuf_add_number(&writer->message, FUNCTION_FILE, own_string(writer, function->owner));
    put_message(writer, PPROF_FUNCTION);
}

static void put_location(struct writer *writer, uint32_t id) {
    const struct frame *frames = writer->profile->frames.items, *outermost = &frames[id];
    for (uint32_t at = id; at; at = frames[at].outer)
        put_function(writer, outermost = &frames[at]);
    protobuf_add_number(&writer->message, LOCATION_ID, id);
    protobuf_add_number(&writer->message, LOCATION_MAPPING, MAIN_MAPPING + 1 + outermost->kind);
    for (uint32_t at = id; at; at = frames[at].outer) {
        protobuf_add_number(&writer->part, LINE_FUNCTION, function_id(&frames[at]));
        protobuf_add_number(&writer->part, LINE_NUMBER, frames[at].line - (frames[at].line > 0));
        protobuf_add_number(&writer->part, LINE_COLUMN, frames[at].line == 1); // a bytecode index of 0
        protobuf_add_part(&writer->message, LOCATION_LINE, &writer->part);
    }
    put_message(writer, PPROF_LOCATION);
}

static void add_label(struct writer *writer, uint32_t key, unsigned field, uint64_t value, const char *unit) {
    protobuf_add_number(&writer->part, LABEL_KEY, key);
    protobuf_add_number(&writer->part, field, value);
    protobuf_add_number(&writer->part, LABEL_UNIT, unit ? string(writer, unit) : 0);
    protobuf_add_part(&writer->message, SAMPLE_LABEL, &writer->part);
}

static void add_labels(struct writer *writer, struct row row) {
    const struct profile *profile = writer->profile;
    const struct profile_thread *thread = &profile->threads.items[row.thread];
    if (thread->name)
        add_label(writer, string(writer, PPROF_THREAD), LABEL_TEXT, own_string(writer, thread->name),
                  nullptr);
    if (thread->tid)
        add_label(writer, string(writer, PPROF_TID), LABEL_NUMBER, (uint32_t)thread->tid, nullptr);
    if (thread->process)
        add_label(writer, string(writer, PPROF_PROCESS), LABEL_TEXT, own_string(writer, thread->process),
                  nullptr);
    if (profile->timeline.slice)
        add_label(writer, string(writer, PPROF_OFFSET), LABEL_NUMBER, row.slice * profile->timeline.slice,
                  pprof_units[UNIT_NANOSECONDS]);
    for (uint32_t id = thread->label; id; id = profile->labels.items[id].outer) {
        const struct label *label = &profile->labels.items[id];
        add_label(writer, own_string(writer, label->key), LABEL_TEXT, own_string(writer, label->value),
                  nullptr);
    }
}

static void put_sample(struct writer *writer, size_t number, bool *is_used) {
    const struct profile *profile = writer->profile;
    struct row row = profile->rows.items[number];
    for (uint32_t node = row.node; node != TREE_ROOT; node = tree_parent(&profile->tree, node)) {
        uint32_t frame = tree_label(&profile->tree, node);
        is_used[frame] = true;
        protobuf_add_varint(&writer->part, frame);
    }
    protobuf_add_part(&writer->message, SAMPLE_LOCATIONS, &writer->part);
    for (size_t i = 0; i < profile->metric_count; i++) {
        protobuf_add_varint(&writer->part, profile_amount(profile, number, i)->samples);
        protobuf_add_varint(&writer->part, profile_amount(profile, number, i)->weight);
    }
    protobuf_add_part(&writer->message, SAMPLE_VALUES, &writer->part);
    add_labels(writer, row);
    put_message(writer, PPROF_SAMPLE);
}

struct error *pprof_write(const struct profile *profile, size_t metric, const struct style *style,
                          FILE *out) {
    (void)metric;
    CLEANUP(writer_deinit)
    struct writer writer = {profile, .known = calloc(strings_count(&profile->strings), sizeof(uint32_t)),
                            .forms = calloc(profile->functions.count, 1)};
    AUTO_FREE bool *is_used = calloc(profile->frames.count, sizeof(bool));
    CLEANUP(filter_deinit) struct filter filter;
    TRY(filter_init(&filter, style, profile));
    TRY(packer_init(&writer.packer, out, false));
    if (!writer.known || !writer.forms || !is_used)
        return &error_no_memory;
    put_head(&writer);
    struct amount left_out[MAX_METRICS] = {};
    for (size_t row = 0; row < profile->rows.count && !ferror_unlocked(out); row++) {
        bool is_kept = profile_has_samples(profile, row) && filter_keeps(&filter, profile->rows.items[row]);
        if (is_kept)
            put_sample(&writer, row, is_used);
        for (size_t i = 0; !is_kept && i < profile->metric_count; i++)
            amount_add(&left_out[i], *profile_amount(profile, row, i));
    }
    put_comments(&writer, left_out);
    for (uint32_t frame = 1; frame < profile->frames.count; frame++) {
        if (is_used[frame])
            put_location(&writer, frame);
    }
    for (uint32_t id = 0; id < strings_count(&writer.strings); id++) {
        protobuf_add_bytes(&writer.packer.pending, PPROF_STRING, strings_text(&writer.strings, id),
                           strings_length(&writer.strings, id));
        packer_flow(&writer.packer);
    }
    writer.packer.pending.failed |= writer.message.failed;
    return packer_finish(&writer.packer);
}
