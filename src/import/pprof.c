// Reads pprof: ours whole, and that of other profilers as far as it goes.
#include "format/pprof.h"

#include <string.h>

#include "import/names.h"
#include "import/pprof_tables.h"
#include "import/readers.h"

enum {
    MAX_COLUMNS = 2 * MAX_METRICS,
    NO_COLUMN = MAX_COLUMNS, // its value is always 1
};

#define LATEST (UINT64_C(1) << 62) // so that times can be added

// Where a metric's numbers are among a sample's values.
struct columns {
    size_t samples, weight;
    uint64_t scale;
};

struct reader {
    struct pprof_tables tables;
    struct profile *profile;
    struct style *seen;
    bool is_ours;
    struct columns columns[MAX_METRICS];
    struct text scratch;
    VEC(struct cursor) lines;
    VEC(uint32_t) path, depths; // the second is of each frame
};

static void reader_deinit(struct reader *reader) {
    pprof_tables_deinit(&reader->tables);
    text_deinit(&reader->scratch);
    vec_deinit(&reader->lines);
    vec_deinit(&reader->path);
    vec_deinit(&reader->depths);
}

static struct error *too_large(const struct reader *reader) {
    return input_too_large(reader->tables.input->path, reader->profile->memory_limit);
}

static bool is(struct name name, const char *text) {
    return name.length == strlen(text) && memcmp(name.bytes, text, name.length) == 0;
}

// Valid until the next call.
static const char *terminated(struct reader *reader, struct name name) {
    text_clear(&reader->scratch);
    text_append(&reader->scratch, name.bytes, name.length);
    return text_string(&reader->scratch);
}

// --- Metrics and facts

// `factor` turns a value into the unit.
static enum unit unit_of(struct name name, uint64_t *factor) {
    static const char *const times[] = {"nanoseconds", "microseconds", "milliseconds", "seconds"};
    *factor = 1;
    for (size_t i = 0; i < ARRAY_SIZE(times); i++, *factor *= 1000) {
        if (is(name, times[i]))
            return UNIT_NANOSECONDS;
    }
    *factor = 1;
    return is(name, pprof_units[UNIT_BYTES]) ? UNIT_BYTES : UNIT_EVENTS;
}

static bool counts_samples(const char *name) {
    const char *last = strrchr(name, '_');
    return strcmp(last ? last + 1 : name, PPROF_SAMPLES) == 0;
}

static struct error *read_metrics(struct reader *reader, size_t memory_limit) {
    const struct pprof_tables *tables = &reader->tables;
    struct metric metrics[MAX_METRICS] = {};
    size_t count = 0;
    for (size_t i = 0, counted_by = NO_COLUMN; i < tables->types.count; i++) {
        struct cursor type = tables->types.items[i];
        struct record record;
        struct name name, unit;
        if (count == MAX_METRICS)
            return pprof_fault(tables, type, "it has more than the limit of 16 metrics");
        TRY(pprof_record(tables, type, &record));
        TRY(pprof_string(tables, type, record.numbers[VALUE_TYPE], &name));
        TRY(pprof_string(tables, type, record.numbers[VALUE_UNIT], &unit));
        struct metric *metric = &metrics[count];
        struct columns *columns = &reader->columns[count];
        METRIC_SET(metric->name, terminated(reader, name));
        metric->unit = unit_of(unit, &columns->scale);
        if (counted_by == NO_COLUMN && i + 1 < tables->types.count &&
            counts_samples(terminated(reader, name))) {
            counted_by = i;
            continue;
        }
        columns->samples = counted_by == NO_COLUMN && metric->unit == UNIT_EVENTS ? i : counted_by;
        columns->weight = i;
        counted_by = NO_COLUMN;
        count++;
    }
    TRY(profile_init(reader->profile, count, memory_limit));
    memcpy(reader->profile->metrics, metrics, sizeof(metrics));
    return nullptr;
}

static struct error *read_fact(struct reader *reader, struct cursor place, const char *fact) {
    if (text_starts_with(fact, "version=")) {
        reader->is_ours = true;
        if (strtoull(strchr(fact, '=') + 1, nullptr, 10) > PPROF_VERSION)
            return error_create("%s was written by a later release of hwagent: use that",
                                reader->tables.input->path);
    }
    return pprof_apply_fact(reader->profile, fact)
               ? nullptr
               : pprof_fault(&reader->tables, place, "this fact cannot be true");
}

static struct error *read_facts(struct reader *reader) {
    const struct pprof_tables *tables = &reader->tables;
    for (size_t i = 0; i < tables->comments.count; i++) {
        for (struct cursor place = tables->comments.items[i], rest = place; cursor_left(&rest);) {
            struct name comment;
            TRY(pprof_string(tables, place, cursor_uleb(&rest), &comment));
            if (comment.length > strlen(PPROF_FACT) &&
                memcmp(comment.bytes, PPROF_FACT, strlen(PPROF_FACT)) == 0)
                TRY(read_fact(reader, place, terminated(reader, comment) + strlen(PPROF_FACT)));
        }
    }
    return nullptr;
}

// --- Frames

static struct name without_start(struct name name, size_t length) {
    return (struct name){name.bytes + MIN(length, name.length), name.length - MIN(length, name.length)};
}

static uint32_t own_frame(struct reader *reader, const struct name texts[FUNCTION_FILE + 1],
                          struct frame frame) {
    struct name owner = texts[FUNCTION_FILE], name = texts[FUNCTION_NAME],
                signature = without_start(texts[FUNCTION_SYSTEM_NAME], name.length);
    if (frame_kind_is_java(frame.kind) && owner.length)
        name = without_start(name, owner.length + 1);
    if (frame.kind == FRAME_MARKER && name.length >= 2)
        name = (struct name){name.bytes + 1, name.length - 2};
    frame.function = profile_function(reader->profile, owner, name, signature);
    return profile_frame(reader->profile, frame);
}

// `frame` has the outer one, and the kind if the file is ours.
static struct error *read_line(struct reader *reader, struct cursor place, struct frame frame, uint32_t *id) {
    const struct pprof_tables *tables = &reader->tables;
    struct record line, function;
    struct name texts[FUNCTION_FILE + 1];
    TRY(pprof_record(tables, place, &line));
    const struct table_entry *entry = pprof_find(&tables->functions, line.numbers[LINE_FUNCTION]);
    if (!entry)
        return pprof_fault(tables, place, "this refers to a function that the file lacks");
    TRY(pprof_record(tables, entry->message, &function));
    for (int field = FUNCTION_NAME; field <= FUNCTION_FILE; field++)
        TRY(pprof_string(tables, entry->message, function.numbers[field], &texts[field]));
    uint64_t number = line.numbers[LINE_NUMBER];
    frame.line = number < INT32_MAX && (number || line.numbers[LINE_COLUMN]) ? (uint32_t)number + 1 : 0;
    struct name name = texts[texts[FUNCTION_NAME].length ? FUNCTION_NAME : FUNCTION_SYSTEM_NAME];
    *id = reader->is_ours ? own_frame(reader, texts, frame)
                          : names_frame(reader->profile, name, frame, reader->seen);
    return *id ? nullptr : too_large(reader);
}

static struct error *read_mapping(const struct reader *reader, uint64_t id, struct name *file) {
    const struct table_entry *entry = pprof_find(&reader->tables.mappings, id);
    struct record mapping;
    *file = name_of("");
    if (!entry)
        return nullptr;
    TRY(pprof_record(&reader->tables, entry->message, &mapping));
    return pprof_string(&reader->tables, entry->message, mapping.numbers[MAPPING_FILE], file);
}

static struct error *read_location(struct reader *reader, struct table_entry *entry) {
    struct record location;
    struct name file;
    TRY(pprof_record(&reader->tables, entry->message, &location));
    TRY(read_mapping(reader, location.numbers[LOCATION_MAPPING], &file));
    enum frame_kind kind = FRAME_NATIVE;
    for (size_t i = 0; i < ARRAY_SIZE(pprof_kinds); i++)
        kind = is(file, pprof_kinds[i]) ? i : kind;
    reader->lines.count = 0;
    struct cursor rest = entry->message;
    for (struct protobuf_field field; protobuf_next(&rest, &field);) {
        if (field.number == LOCATION_LINE &&
            (reader->lines.count == DEEPEST_STACK || !vec_push(&reader->lines, field.bytes)))
            return pprof_fault(&reader->tables, entry->message,
                               "this has more than the limit of 262,144 frames");
    }
    for (size_t i = reader->lines.count; i-- > 0;)
        TRY(read_line(reader, reader->lines.items[i],
                      (struct frame){.outer = entry->made, .kind = entry->made ? FRAME_INLINED : kind},
                      &entry->made));
    // As in our own profiles, code with no symbol goes by its library's name.
    if (!entry->made)
        entry->made = names_frame(reader->profile, name_of(basename(terminated(reader, file))),
                                  (struct frame){}, reader->seen);
    const struct frame *frames = reader->profile->frames.items;
    for (size_t i = reader->depths.count; i < reader->profile->frames.count; i++) {
        uint32_t depth = i ? reader->depths.items[frames[i].outer] + 1 : 0;
        if (!vec_push(&reader->depths, depth))
            return &error_no_memory;
    }
    return entry->made ? nullptr : too_large(reader);
}

// --- Samples

struct sample {
    struct cursor place;
    uint64_t values[MAX_COLUMNS + 1], time;
    size_t value_count, label_count, depth;
    struct profile_thread thread;
    struct name thread_name, labels[MAX_LABELS][2]; // the last needs no clearing
};

static struct error *add_locations(struct reader *reader, struct cursor list, struct sample *sample) {
    while (cursor_left(&list)) {
        struct table_entry *entry = pprof_find(&reader->tables.locations, cursor_uleb(&list));
        if (!entry)
            return pprof_fault(&reader->tables, sample->place,
                               "this sample refers to a location that the file lacks");
        if (!entry->made)
            TRY(read_location(reader, entry));
        if ((sample->depth += reader->depths.items[entry->made]) > DEEPEST_STACK)
            return pprof_fault(&reader->tables, sample->place,
                               "this stack is deeper than the limit of 262,144 frames");
        if (!vec_push(&reader->path, entry->made))
            return &error_no_memory;
    }
    return nullptr;
}

// Of numbers, only ours mean anything here.
static struct error *add_label(struct reader *reader, struct cursor place, struct sample *sample) {
    struct record label;
    struct name key, text;
    TRY(pprof_record(&reader->tables, place, &label));
    TRY(pprof_string(&reader->tables, place, label.numbers[LABEL_KEY], &key));
    TRY(pprof_string(&reader->tables, place, label.numbers[LABEL_TEXT], &text));
    if (!text.length && is(key, PPROF_TID)) {
        sample->thread.tid = (int32_t)label.numbers[LABEL_NUMBER];
    } else if (!text.length && is(key, PPROF_OFFSET) && reader->is_ours) {
        sample->time = MIN(label.numbers[LABEL_NUMBER], LATEST);
    } else if (is(key, PPROF_THREAD) && !sample->thread_name.length) {
        sample->thread_name = text;
        if (!reader->is_ours)
            names_split_thread(&sample->thread_name, &sample->thread.tid);
    } else if (is(key, PPROF_PROCESS) && !sample->thread.process) {
        return profile_string(reader->profile, text, &sample->thread.process) ? nullptr : &error_no_memory;
    } else if (text.length || reader->is_ours) {
        if (sample->label_count == MAX_LABELS)
            return pprof_fault(&reader->tables, place, "this sample has more than the limit of 64 labels");
        sample->labels[sample->label_count][0] = key;
        sample->labels[sample->label_count++][1] = text;
    }
    return nullptr;
}

static struct error *read_fields(struct reader *reader, struct sample *sample) {
    struct cursor rest = sample->place;
    reader->path.count = 0;
    for (struct protobuf_field field; protobuf_next(&rest, &field);) {
        if (field.number == SAMPLE_LOCATIONS)
            TRY(add_locations(reader, field.bytes, sample));
        if (field.number == SAMPLE_LABEL)
            TRY(add_label(reader, field.bytes, sample));
        for (; field.number == SAMPLE_VALUES && cursor_left(&field.bytes); sample->value_count++)
            sample->values[MIN(sample->value_count, NO_COLUMN)] = cursor_uleb(&field.bytes);
        rest.failed |= field.bytes.failed;
    }
    sample->values[NO_COLUMN] = 1;
    return rest.failed || sample->value_count != reader->tables.types.count
               ? pprof_fault(&reader->tables, sample->place,
                             "this sample is damaged, or has the wrong number of values")
               : nullptr;
}

static bool place(struct reader *reader, struct sample *sample, size_t *row) {
    struct profile *profile = reader->profile;
    struct profile_thread *thread = &sample->thread;
    for (size_t i = sample->label_count; i-- > 0;) {
        if (!(thread->label =
                  profile_label(profile, sample->labels[i][0], sample->labels[i][1], thread->label)))
            return false;
    }
    bool is_known = sample->thread_name.length || thread->tid || thread->label || thread->process;
    struct sighting sighting = {is_known ? profile_thread(profile, sample->thread_name, *thread) : 0,
                                sample->time};
    if ((is_known && !sighting.thread) || !vec_reserve(&reader->path, 2))
        return false;
    uint32_t *path = sighting.path = reader->path.items;
    sighting.length = MAX(reader->path.count, 1);
    if (!reader->path.count)
        path[0] = profile_marker(profile, "unknown");
    for (size_t inner = 0, outer = sighting.length - 1; inner < outer; inner++, outer--) {
        uint32_t frame = path[inner];
        path[inner] = path[outer];
        path[outer] = frame;
    }
    return profile_place(profile, sighting, row);
}

static struct error *read_sample(struct reader *reader, struct sample *sample) {
    size_t row;
    TRY(read_fields(reader, sample));
    if (!place(reader, sample, &row))
        return too_large(reader);
    for (size_t i = 0; i < reader->profile->metric_count; i++) {
        const struct columns *columns = &reader->columns[i];
        uint64_t samples = sample->values[columns->samples], weight = sample->values[columns->weight];
        if ((int64_t)(samples | weight) < 0)
            return pprof_fault(
                &reader->tables, sample->place,
                "this sample is negative, as in a diff: give the two profiles to `hwagent diff`");
        samples = weight ? MAX(samples, 1) : columns->samples == NO_COLUMN ? 0 : samples;
        if (ckd_mul(&weight, weight, columns->scale) ||
            !import_count(reader->profile, row, i, (struct amount){samples, weight}))
            return pprof_fault(&reader->tables, sample->place, IMPORT_OVERFLOW);
    }
    return nullptr;
}

static struct error *read_samples(struct reader *reader) {
    struct profile *profile = reader->profile;
    bool is_uneven[MAX_METRICS] = {};
    for (size_t i = 0; i < profile->metric_count; i++)
        is_uneven[i] =
            reader->is_ours ? !profile->metrics[i].sample_weight : reader->columns[i].samples == NO_COLUMN;
    struct cursor rest = reader->tables.whole;
    struct sample sample;
    for (struct protobuf_field field; protobuf_next(&rest, &field);) {
        if (field.number != PPROF_SAMPLE)
            continue;
        memset(&sample, 0, offsetof(struct sample, labels));
        sample.place = field.bytes;
        TRY(read_sample(reader, &sample));
    }
    for (size_t i = 0; i < profile->metric_count; i++)
        profile->metrics[i].sample_weight *= !is_uneven[i];
    return nullptr;
}

struct error *pprof_read(struct input *input, size_t memory_limit, struct profile *profile,
                         struct style *seen) {
    CLEANUP(reader_deinit) struct reader reader = {.profile = profile, .seen = seen};
    TRY(pprof_tables_init(&reader.tables, input, memory_limit));
    TRY(read_metrics(&reader, memory_limit));
    const uint64_t *head = reader.tables.head.numbers;
    profile->timeline = (struct timeline){MIN(head[PPROF_TIME], LATEST)};
    profile->duration = head[PPROF_DURATION];
    TRY(read_facts(&reader));
    profile_extend(profile, MIN(head[PPROF_DURATION], LATEST));
    return read_samples(&reader);
}
