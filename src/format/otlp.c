// Writes OpenTelemetry's ProfilesData: a profile for each metric, and one dictionary.
//
// A reader joins the repeats of a message's field, so the dictionary is written in parts. That keeps the
// stacks, which are most of it, out of memory.
#include <string.h>

#include "base/version.h"
#include "format/filter.h"
#include "format/pprof.h"
#include "format/protobuf.h"
#include "format/writers.h"

// The numbers of opentelemetry/proto/profiles/v1development, and of the common messages.
enum {
    DATA_RESOURCES = 1,
    DATA_DICTIONARY = 2,
    RESOURCES_RESOURCE = 1,
    RESOURCES_SCOPES = 2,
    RESOURCE_ATTRIBUTE = 1,
    SCOPES_SCOPE = 1,
    SCOPES_PROFILE = 2,
    SCOPE_NAME = 1,
    SCOPE_VERSION = 2,
    PROFILE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_TIME = 3,
    PROFILE_DURATION = 4,
    PROFILE_PERIOD_TYPE = 5,
    PROFILE_PERIOD = 6,
    POINT_STACK = 1,
    POINT_ATTRIBUTES = 2,
    POINT_VALUES = 4,
    POINT_TIMES = 5,
    STACK_PLACES = 1,
    PLACE_LINE = 3,
    PLACE_ATTRIBUTES = 4,
    ROUTINE_NAME = 1,
    ROUTINE_SYSTEM_NAME = 2,
    ROUTINE_FILE = 3,
    ATTRIBUTE_KEY = 1,
    ATTRIBUTE_VALUE = 2,
    ANY_STRING = 1,
    ANY_NUMBER = 3,
};

// The dictionary's fields. The first entry of each table is empty.
enum table {
    MAPPINGS = 1,
    PLACES,
    ROUTINES,
    LINKS,
    TEXTS,
    ATTRIBUTES,
    STACKS,
};

struct writer {
    const struct profile *profile;
    FILE *out;
    struct strings tables[STACKS]; // of encoded entries
    struct text dictionary;        // the part that has not been written
    uint32_t *places;              // by frame, or 0
    uint32_t stack_count;
    struct text entry, part, name, points[MAX_METRICS];
    bool has_failed;
};

static void writer_deinit(struct writer *writer) {
    for (size_t i = 0; i < ARRAY_SIZE(writer->tables); i++)
        strings_deinit(&writer->tables[i]);
    for (size_t i = 0; i < ARRAY_SIZE(writer->points); i++)
        text_deinit(&writer->points[i]);
    text_deinit(&writer->dictionary);
    text_deinit(&writer->entry);
    text_deinit(&writer->part);
    text_deinit(&writer->name);
    free(writer->places);
}

// Writes a field of the outermost message, and clears it.
static void put(struct writer *writer, unsigned field, struct text *message) {
    AUTO_TEXT struct text head = {};
    protobuf_add_varint(&head, field << 3 | WIRE_BYTES);
    protobuf_add_varint(&head, message->bytes.count);
    fwrite(text_string(&head), 1, head.bytes.count, writer->out);
    fwrite(text_string(message), 1, message->bytes.count, writer->out);
    writer->has_failed |= head.failed || message->failed;
    text_clear(message);
}

// Returns the index of what has been built, and clears that.
static uint32_t intern(struct writer *writer, enum table table, struct text *entry) {
    uint32_t id = 0, count = strings_count(&writer->tables[table]);
    writer->has_failed |=
        entry->failed || !strings_intern(&writer->tables[table], text_string(entry), entry->bytes.count, &id);
    if (id == count)
        protobuf_add_part(&writer->dictionary, table, entry);
    text_clear(entry);
    return id;
}

static uint32_t text_index(struct writer *writer, const char *text) {
    AUTO_TEXT struct text copy = {};
    text_add(&copy, text);
    return intern(writer, TEXTS, &copy);
}

// A text, or with none a number.
static void add_value(struct text *attribute, const char *text, uint64_t number) {
    AUTO_TEXT struct text value = {};
    if (text)
        protobuf_add_bytes(&value, ANY_STRING, text, strlen(text));
    else
        protobuf_add_number(&value, ANY_NUMBER, number);
    protobuf_add_part(attribute, ATTRIBUTE_VALUE, &value);
}

static void add_attribute(struct writer *writer, struct text *list, const char *key, const char *text,
                          uint64_t number) {
    AUTO_TEXT struct text attribute = {};
    protobuf_add_number(&attribute, ATTRIBUTE_KEY, text_index(writer, key));
    add_value(&attribute, text, number);
    protobuf_add_varint(list, intern(writer, ATTRIBUTES, &attribute));
}

static uint32_t routine_index(struct writer *writer, uint32_t frame) {
    const struct profile *profile = writer->profile;
    const struct function *function = &profile->functions.items[profile->frames.items[frame].function];
    AUTO_TEXT struct text routine = {};
    if (profile->frames.items[frame].kind == FRAME_KERNEL)
        text_add(&writer->name, profile_text(profile, function->name));
    else
        style_name_frame(&(struct style){.dotted = true}, profile, frame, &writer->name);
    protobuf_add_number(&routine, ROUTINE_NAME, text_index(writer, text_string(&writer->name)));
    text_add(&writer->name, profile_text(profile, function->signature));
    protobuf_add_number(&routine, ROUTINE_SYSTEM_NAME, intern(writer, TEXTS, &writer->name));
    protobuf_add_number(&routine, ROUTINE_FILE, text_index(writer, profile_text(profile, function->owner)));
    return intern(writer, ROUTINES, &routine);
}

static uint32_t place_index(struct writer *writer, uint32_t id) {
    const struct frame *frames = writer->profile->frames.items;
    AUTO_TEXT struct text place = {};
    AUTO_TEXT struct text part = {};
    for (uint32_t at = id; at; at = frames[at].outer) {
        protobuf_add_number(&part, LINE_FUNCTION, routine_index(writer, at));
        protobuf_add_number(&part, LINE_NUMBER, frames[at].line - (frames[at].line > 0));
        protobuf_add_part(&place, PLACE_LINE, &part);
    }
    enum frame_kind kind = frames[id].kind;
    if (kind != FRAME_MARKER) {
        add_attribute(writer, &part, "profile.frame.type",
                      kind == FRAME_KERNEL                        ? "kernel"
                      : kind == FRAME_NATIVE || kind == FRAME_JVM ? "native"
                                                                  : "jvm",
                      0);
        protobuf_add_part(&place, PLACE_ATTRIBUTES, &part);
    }
    return intern(writer, PLACES, &place);
}

static void add_stack(struct writer *writer, uint32_t node) {
    enum {
        PART_SIZE = 256 << 10
    };
    const struct tree *tree = &writer->profile->tree;
    for (; node != TREE_ROOT; node = tree_parent(tree, node)) {
        uint32_t *place = &writer->places[tree_label(tree, node)];
        protobuf_add_varint(&writer->part,
                            *place ? *place : (*place = place_index(writer, tree_label(tree, node))));
    }
    protobuf_add_part(&writer->entry, STACK_PLACES, &writer->part);
    protobuf_add_part(&writer->dictionary, STACKS, &writer->entry);
    writer->stack_count++;
    if (writer->dictionary.bytes.count >= PART_SIZE)
        put(writer, DATA_DICTIONARY, &writer->dictionary);
}

static void list_attributes(struct writer *writer, uint32_t id, struct text *list) {
    const struct profile *profile = writer->profile;
    const struct profile_thread *thread = &profile->threads.items[id];
    if (thread->name)
        add_attribute(writer, list, "thread.name", profile_text(profile, thread->name), 0);
    if (thread->tid)
        add_attribute(writer, list, "thread.id", nullptr, (uint32_t)thread->tid);
    if (thread->process)
        add_attribute(writer, list, PPROF_PROCESS, profile_text(profile, thread->process), 0);
    for (uint32_t label = thread->label; label; label = profile->labels.items[label].outer)
        add_attribute(writer, list, profile_text(profile, profile->labels.items[label].key),
                      profile_text(profile, profile->labels.items[label].value), 0);
}

// The rows have one stack and one thread, and become one sample with a value for each slice of time.
static void add_points(struct writer *writer, const uint32_t *rows, size_t count,
                       const struct text *attributes) {
    const struct profile *profile = writer->profile;
    const struct timeline *timeline = &profile->timeline;
    for (size_t metric = 0; metric < profile->metric_count; metric++) {
        for (size_t i = 0; i < count; i++) {
            uint64_t weight = profile_amount(profile, rows[i], metric)->weight,
                     time = timeline->began_at + profile->rows.items[rows[i]].slice * timeline->slice;
            if (weight)
                protobuf_add_varint(&writer->part, weight);
            if (weight && timeline->began_at && timeline->slice)
                text_append(&writer->name, (const char *)&time, sizeof(time));
        }
        if (!writer->part.bytes.count)
            continue;
        protobuf_add_number(&writer->entry, POINT_STACK, writer->stack_count);
        protobuf_add_bytes(&writer->entry, POINT_ATTRIBUTES, text_string(attributes),
                           attributes->bytes.count);
        protobuf_add_part(&writer->entry, POINT_VALUES, &writer->part);
        protobuf_add_part(&writer->entry, POINT_TIMES, &writer->name);
        protobuf_add_part(&writer->points[metric], PROFILE_SAMPLE, &writer->entry);
    }
}

static int by_stack(const void *left, const void *right, void *all) {
    const struct row *a = (const struct row *)all + *(const uint32_t *)left,
                     *b = (const struct row *)all + *(const uint32_t *)right;
    int64_t order = a->node != b->node       ? (int64_t)a->node - b->node
                    : a->thread != b->thread ? (int64_t)a->thread - b->thread
                                             : (int64_t)a->slice - b->slice;
    return (order > 0) - (order < 0);
}

static struct error *add_rows(struct writer *writer, const struct style *style) {
    const struct profile *profile = writer->profile;
    const struct row *rows = profile->rows.items;
    AUTO_FREE uint32_t *kept = malloc(profile->rows.count * sizeof(*kept));
    AUTO_TEXT struct text attributes = {};
    CLEANUP(filter_deinit) struct filter filter;
    TRY(filter_init(&filter, style, profile));
    if (!kept)
        return &error_no_memory;
    size_t count = 0;
    for (uint32_t row = 0; row < profile->rows.count; row++) {
        if (profile_has_samples(profile, row) && filter_keeps(&filter, rows[row]))
            kept[count++] = row;
    }
    qsort_r(kept, count, sizeof(*kept), by_stack, profile->rows.items);
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        struct row row = rows[kept[begin]];
        while (end < count && rows[kept[end]].node == row.node && rows[kept[end]].thread == row.thread)
            end++;
        if (!begin || rows[kept[begin - 1]].node != row.node)
            add_stack(writer, row.node);
        if (!begin || rows[kept[begin - 1]].thread != row.thread) {
            text_clear(&attributes);
            list_attributes(writer, row.thread, &attributes);
        }
        add_points(writer, kept + begin, end - begin, &attributes);
    }
    return attributes.failed ? &error_no_memory : nullptr;
}

static void add_type(struct writer *writer, struct text *out, unsigned field, const struct metric *metric) {
    protobuf_add_number(&writer->part, VALUE_TYPE, text_index(writer, metric->name));
    protobuf_add_number(&writer->part, VALUE_UNIT, text_index(writer, pprof_units[metric->unit]));
    protobuf_add_part(out, field, &writer->part);
}

static void add_profile(struct writer *writer, size_t number, struct text *scopes) {
    const struct profile *profile = writer->profile;
    const struct metric *metric = &profile->metrics[number], *leader = metric - metric->after_leader;
    struct text *out = &writer->points[number];
    add_type(writer, out, PROFILE_TYPE, metric);
    add_type(writer, out, PROFILE_PERIOD_TYPE, leader);
    protobuf_add_number(out, PROFILE_PERIOD, leader->interval);
    protobuf_add_fixed(out, PROFILE_TIME, profile->timeline.began_at);
    protobuf_add_number(out, PROFILE_DURATION, profile->timeline.span ? profile->timeline.span + 1 : 0);
    protobuf_add_part(scopes, SCOPES_PROFILE, out);
    text_deinit(out);
}

static void add_fact(struct writer *writer, const char *key, const char *text, uint64_t number) {
    if (text ? !*text : !number)
        return;
    protobuf_add_bytes(&writer->part, ATTRIBUTE_KEY, key, strlen(key));
    add_value(&writer->part, text, number);
    protobuf_add_part(&writer->entry, RESOURCE_ATTRIBUTE, &writer->part);
}

// Back ends file a profile under its service: the title, or else the main class or jar.
static void add_resource(struct writer *writer, const struct style *style, struct text *out) {
    const struct profile *profile = writer->profile;
    const char *process = profile_text(profile, profile->process), *colon = strrchr(process, ':'),
               *command = profile_text(profile, profile->command);
    text_append_utf8(&writer->name, style->title ? style->title : command,
                     style->title ? strlen(style->title) : strcspn(command, " "));
    add_fact(writer, "service.name", text_string(&writer->name), 0);
    text_clear(&writer->name);
    text_append(&writer->name, process, colon ? (size_t)(colon - process) : 0);
    add_fact(writer, "host.name", text_string(&writer->name), 0);
    text_clear(&writer->name);
    add_fact(writer, "process.pid", nullptr, profile_pid(profile));
    add_fact(writer, "process.runtime.version", profile_text(profile, profile->runtime), 0);
    protobuf_add_part(out, RESOURCES_RESOURCE, &writer->entry);
}

struct error *otlp_write(const struct profile *profile, size_t metric, const struct style *style, FILE *out) {
    (void)metric;
    CLEANUP(writer_deinit)
    struct writer writer = {profile, out, .places = calloc(profile->frames.count, sizeof(uint32_t))};
    AUTO_TEXT struct text resources = {};
    AUTO_TEXT struct text scopes = {};
    if (!writer.places)
        return &error_no_memory;
    for (enum table table = MAPPINGS; table <= STACKS; table++)
        protobuf_add_bytes(&writer.dictionary, table, "", 0);
    TRY(add_rows(&writer, style));
    protobuf_add_bytes(&writer.entry, SCOPE_NAME, "hwagent", strlen("hwagent"));
    protobuf_add_bytes(&writer.entry, SCOPE_VERSION, HWAGENT_VERSION, strlen(HWAGENT_VERSION));
    protobuf_add_part(&scopes, SCOPES_SCOPE, &writer.entry);
    for (size_t i = 0; i < profile->metric_count; i++)
        add_profile(&writer, i, &scopes);
    add_resource(&writer, style, &resources);
    protobuf_add_part(&resources, RESOURCES_SCOPES, &scopes);
    put(&writer, DATA_DICTIONARY, &writer.dictionary);
    put(&writer, DATA_RESOURCES, &resources);
    return writer.has_failed || writer.name.failed ? &error_no_memory : nullptr;
}
