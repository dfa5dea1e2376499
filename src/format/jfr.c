// Writes JFR chunks. Each is whole in itself: a header, the events, their constants and the metadata.
//
// Readers carry constants over from one chunk to the next by their ids, so every id comes from the profile's
// own: a stack's is its node, and a method's, a class's and a symbol's are from a function. A tick is a
// nanosecond. Below 2^56, JFR's numbers are those of Protocol Buffers.
#include <endian.h>
#include <string.h>

#include "base/marks.h"
#include "format/jfr_types.h"
#include "format/occurrences.h"
#include "format/protobuf.h"
#include "format/writers.h"

enum {
    HEADER_SIZE = 68,
    LARGEST_CHUNK = 8 << 20,
    FIRST_LABELS_STRING = MAX_METRICS + 1, // after the metrics' names
};

// jfr-converter knows these by their numbers.
static const char *const frame_types[] = {"Interpreted", "JIT compiled", "Inlined",    "Native",
                                          "C++",         "Kernel",       "C1 compiled"};
static const uint8_t type_of_kind[FRAME_MARKER + 1] = {
    [FRAME_C1] = 6,        [FRAME_C2] = 1,    [FRAME_INLINED] = 2, [FRAME_JAVA_NATIVE] = 1,
    [FRAME_COMPILING] = 1, [FRAME_JAVA] = 1,  [FRAME_NATIVE] = 3,  [FRAME_JVM] = 4,
    [FRAME_KERNEL] = 5,    [FRAME_CLASS] = 3, [FRAME_MARKER] = 3};

enum state {
    STATE_DEFAULT,
    STATE_RUNNABLE,
    STATE_SLEEPING
};
static const char *const states[] = {"STATE_DEFAULT", "STATE_RUNNABLE", "STATE_SLEEPING"};

enum symbol {
    SYMBOL_CLASS,
    SYMBOL_NAME,
    SYMBOL_SIGNATURE,
    SYMBOLS
};
enum marked {
    MARKED_NODES,
    MARKED_FUNCTIONS,
    MARKED_THREADS,
    MARKED_LABELS,
    MARKED_COUNT
};

struct writer {
    const struct profile *profile;
    struct occurrences all;
    enum jfr_type usual_events[MAX_METRICS]; // or 0
    struct text metadata, event, name;

    // Of the chunk.
    struct text events;
    struct pool {
        struct text bytes;
        size_t count;
    } pools[JFR_STATE + 1];
    struct marks marks[MARKED_COUNT];
    uint32_t *classes; // by the string of a name: the function that its id is from, or 0
    uint64_t first_time, last_time;
};

static void writer_deinit(struct writer *writer) {
    occurrences_deinit(&writer->all);
    struct text *texts[] = {&writer->metadata, &writer->event, &writer->name, &writer->events};
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
        text_deinit(texts[i]);
    for (size_t i = 0; i < ARRAY_SIZE(writer->pools); i++)
        text_deinit(&writer->pools[i].bytes);
    for (size_t i = 0; i < MARKED_COUNT; i++)
        marks_deinit(&writer->marks[i]);
    free(writer->classes);
}

static void add_numbers(struct text *out, const uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        protobuf_add_varint(out, MIN(numbers[i], (UINT64_C(1) << 56) - 1));
}

#define ADD(out, ...)                                                                                        \
    add_numbers(out, (const uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

// Returns where its fields go.
static struct text *begin_constant(struct writer *writer, enum jfr_type type, uint64_t id) {
    writer->pools[type].count++;
    protobuf_add_varint(&writer->pools[type].bytes, id);
    return &writer->pools[type].bytes;
}

static uint64_t symbol_of(struct writer *writer, uint32_t function, enum symbol which, const char *text) {
    uint64_t id = (uint64_t)function * SYMBOLS + which;
    jfr_add_string(begin_constant(writer, JFR_SYMBOL, id), text);
    return id;
}

// A function is a class's by its owner, or else is a class itself. The two have ids apart.
static uint64_t class_of(struct writer *writer, uint32_t function, bool is_itself) {
    const struct function *names = &writer->profile->functions.items[function];
    uint32_t name = is_itself ? names->name : names->owner, *known = &writer->classes[name];
    if (!*known) {
        *known = 2 * function + is_itself;
        uint64_t symbol = symbol_of(writer, *known, SYMBOL_CLASS, profile_text(writer->profile, name));
        ADD(begin_constant(writer, JFR_CLASS, *known), 0, symbol, 0, 0);
    }
    return *known;
}

static void note_method(struct writer *writer, const struct frame *frame) {
    const struct profile *profile = writer->profile;
    const struct function *function = &profile->functions.items[frame->function];
    text_clear(&writer->name);
    text_format(&writer->name, frame->kind == FRAME_MARKER ? "[%s]" : "%s",
                profile_text(profile, function->name));
    uint64_t class = class_of(writer, frame->function, false),
             name = symbol_of(writer, frame->function, SYMBOL_NAME, text_string(&writer->name)),
             signature = symbol_of(writer, frame->function, SYMBOL_SIGNATURE,
                                   function->signature ? profile_text(profile, function->signature) : "()V");
    ADD(begin_constant(writer, JFR_METHOD, frame->function), class, name, signature, 0, false);
}

static void note_stack(struct writer *writer, uint32_t leaf) {
    const struct tree *tree = &writer->profile->tree;
    const struct frame *frames = writer->profile->frames.items;
    struct text *list = &writer->event;
    size_t depth = 0;
    for (uint32_t node = leaf; node != TREE_ROOT; node = tree_parent(tree, node)) {
        for (uint32_t id = tree_label(tree, node); id; id = frames[id].outer, depth++) {
            const struct frame *frame = &frames[id];
            if (marks_add(&writer->marks[MARKED_FUNCTIONS], frame->function))
                note_method(writer, frame);
            protobuf_add_varint(list, frame->function);
            protobuf_add_varint(list, frame->line - (frame->line > 0));
            protobuf_add_varint(list, 0); // the bytecode index
            protobuf_add_varint(list, type_of_kind[frame->kind]);
        }
    }
    struct text *out = begin_constant(writer, JFR_STACK, leaf);
    ADD(out, false, depth);
    text_append(out, text_string(list), list->bytes.count);
    text_clear(list);
}

static uint64_t stack_of(struct writer *writer, uint32_t node) {
    if (node != TREE_ROOT && marks_add(&writer->marks[MARKED_NODES], node))
        note_stack(writer, node);
    return node;
}

// One that comes under several labels is a constant several times, each the same.
static uint64_t thread_of(struct writer *writer, uint32_t id) {
    const struct profile_thread *thread = &writer->profile->threads.items[id];
    const char *name = thread->name ? profile_text(writer->profile, thread->name) : "unknown";
    if (marks_add(&writer->marks[MARKED_THREADS], id)) {
        struct text *out = begin_constant(writer, JFR_THREAD, writer->all.thread_ids[id]);
        jfr_add_string(out, name);
        ADD(out, (uint32_t)thread->tid);
        jfr_add_string(out, name);
        ADD(out, writer->all.thread_ids[id], 0);
    }
    return writer->all.thread_ids[id];
}

static uint64_t labels_of(struct writer *writer, uint32_t thread) {
    const struct profile *profile = writer->profile;
    uint32_t innermost = profile->threads.items[thread].label, chain[MAX_LABELS], depth = 0;
    if (marks_add(&writer->marks[MARKED_LABELS], innermost)) {
        text_clear(&writer->name);
        for (uint32_t id = innermost; id && depth < MAX_LABELS; id = profile->labels.items[id].outer)
            chain[depth++] = id;
        while (depth > 0)
            style_name_label(profile, chain[--depth], &writer->name);
        jfr_add_string(begin_constant(writer, JFR_STRING, FIRST_LABELS_STRING + (uint64_t)innermost),
                       text_string(&writer->name));
    }
    return FIRST_LABELS_STRING + (uint64_t)innermost;
}

// An event starts with its size, which counts itself. No sample's reaches 128.
static void put_event(struct writer *writer, uint64_t times) {
    for (; times > 0; times--) {
        protobuf_add_varint(&writer->events, writer->event.bytes.count + 1);
        text_append(&writer->events, text_string(&writer->event), writer->event.bytes.count);
    }
    text_clear(&writer->event);
}

static void put_usual_event(struct writer *writer, const struct occurrence *sample, uint64_t thread,
                            uint64_t stack, const struct frame *leaf) {
    const struct profile *profile = writer->profile;
    const char *name = profile_text(profile, profile->functions.items[leaf->function].name);
    enum jfr_type type = writer->usual_events[sample->metric];
    uint64_t class = leaf->kind == FRAME_CLASS ? class_of(writer, leaf->function, true) : 0,
             weight = sample->amount.weight;
    uint64_t began = sample->time - MIN(sample->time, weight);
    if (type == JFR_EXECUTION)
        ADD(&writer->event, type, sample->time, thread, stack, STATE_DEFAULT);
    else if (type == JFR_WALL)
        ADD(&writer->event, type, sample->time - MIN(sample->time, sample->span), thread, stack,
            text_starts_with(name, "run") ? STATE_RUNNABLE : STATE_SLEEPING,
            MIN(sample->amount.samples, INT32_MAX));
    else if (type == JFR_ALLOCATION)
        ADD(&writer->event, type, sample->time, thread, stack, class, weight);
    else if (type == JFR_LIVE)
        ADD(&writer->event, type, sample->time, thread, stack, class, weight, sample->time);
    else if (text_starts_with(name, "java/util/concurrent/locks/") ||
             text_starts_with(name, "java/util/concurrent/Semaphore$"))
        ADD(&writer->event, JFR_PARK, began, weight, thread, stack, class, 0, 0, 0);
    else
        ADD(&writer->event, type, began, weight, thread, stack, class, 0, 0);
    put_event(writer, type == JFR_EXECUTION ? sample->amount.samples : 1);
}

static void put_sample(struct writer *writer, const struct occurrence *sample) {
    enum {
        IN_POOL = 2 // how a string is given
    };
    const struct tree *tree = &writer->profile->tree;
    const struct frame *leaf = &writer->profile->frames.items[tree_label(tree, sample->node)];
    uint64_t stack =
                 stack_of(writer, leaf->kind == FRAME_CLASS ? tree_parent(tree, sample->node) : sample->node),
             thread = thread_of(writer, sample->thread), labels = labels_of(writer, sample->thread);
    ADD(&writer->event, JFR_SAMPLE, sample->time, thread, stack, IN_POOL, sample->metric + 1U,
        sample->amount.samples, sample->amount.weight, (uint32_t)(sample->cpu - 1), IN_POOL, labels);
    put_event(writer, 1);
    if (writer->usual_events[sample->metric])
        put_usual_event(writer, sample, thread, stack, leaf);
    writer->first_time = MIN(writer->first_time, sample->time - MIN(sample->time, sample->span));
    writer->last_time = MAX(writer->last_time, sample->time);
}

// Of an event of any length: five bytes.
static void put_size(size_t size, FILE *out) {
    for (int i = 0; i < 5; i++, size >>= 7)
        putc_unlocked((int)(size & 0x7f) | (i < 4 ? 0x80 : 0), out);
}

static void put_text(struct text *text, FILE *out) {
    fwrite_unlocked(text_string(text), 1, text->bytes.count, out);
}

static void add_lasting_constants(struct writer *writer) {
    for (size_t i = 0; i < ARRAY_SIZE(frame_types); i++)
        jfr_add_string(begin_constant(writer, JFR_FRAME_TYPE, i), frame_types[i]);
    for (size_t i = 0; i < ARRAY_SIZE(states); i++)
        jfr_add_string(begin_constant(writer, JFR_STATE, i), states[i]);
    for (size_t i = 0; i < writer->profile->metric_count; i++)
        jfr_add_string(begin_constant(writer, JFR_STRING, i + 1), writer->profile->metrics[i].name);
}

static void begin_chunk(struct writer *writer) {
    text_clear(&writer->events);
    for (size_t i = 0; i < ARRAY_SIZE(writer->pools); i++) {
        text_clear(&writer->pools[i].bytes);
        writer->pools[i].count = 0;
    }
    for (size_t i = 0; i < MARKED_COUNT; i++)
        marks_clear(&writer->marks[i]);
    memset(writer->classes, 0, strings_count(&writer->profile->strings) * sizeof(uint32_t));
    writer->first_time = writer->profile->timeline.span;
    writer->last_time = 0;
    add_lasting_constants(writer);
}

static bool end_chunk(struct writer *writer, FILE *out) {
    enum {
        SIZE_BYTES = 5,
        POOL_HEAD = 1 + SIZE_BYTES,
        HAS_VARINTS = 1,
    };
    size_t pool_count = 0, pools_size = SIZE_BYTES;
    bool is_sound =
        !writer->events.failed && !writer->event.failed && !writer->name.failed && !writer->metadata.failed;
    for (size_t i = 0; i < ARRAY_SIZE(writer->pools); i++) {
        pool_count += writer->pools[i].count > 0;
        pools_size += writer->pools[i].count ? POOL_HEAD + writer->pools[i].bytes.bytes.count : 0;
        is_sound &= !writer->pools[i].bytes.failed;
    }
    if (!is_sound)
        return false;
    // Its type, time, duration, the distance to an earlier one, and its kind.
    const char checkpoint[] = {JFR_CHECKPOINT, 0, 0, 0, 0, (char)pool_count};
    pools_size += sizeof(checkpoint);
    uint64_t pools_at = HEADER_SIZE + writer->events.bytes.count, metadata_at = pools_at + pools_size,
             start = writer->first_time, metadata_size = SIZE_BYTES + writer->metadata.bytes.count;
    uint64_t header[] = {metadata_at + metadata_size,
                         pools_at,
                         metadata_at,
                         writer->profile->timeline.began_at + start,
                         MAX(writer->last_time, start) - start + 1,
                         start,
                         NS_PER_S};
    for (size_t i = 0; i < ARRAY_SIZE(header); i++)
        header[i] = htobe64(header[i]);
    fwrite_unlocked("FLR\0\0\2\0\0", 1, 8, out);
    fwrite_unlocked(header, 1, sizeof(header), out);
    fwrite_unlocked(&(uint32_t){htobe32(HAS_VARINTS)}, 1, sizeof(uint32_t), out);
    put_text(&writer->events, out);
    put_size(pools_size, out);
    fwrite_unlocked(checkpoint, 1, sizeof(checkpoint), out);
    for (size_t type = 0; type < ARRAY_SIZE(writer->pools); type++) {
        if (!writer->pools[type].count)
            continue;
        putc_unlocked((int)type, out);
        put_size(writer->pools[type].count, out);
        put_text(&writer->pools[type].bytes, out);
    }
    put_size(metadata_size, out);
    put_text(&writer->metadata, out);
    return true;
}

// Each usual event is one metric's, or readers would add up different things.
static void choose_events(struct writer *writer) {
    static const struct {
        const char *generic_name;
        enum jfr_type type;
    } owns[] = {{"wall", JFR_WALL},
                {"offcpu", JFR_WALL},
                {"alloc", JFR_ALLOCATION},
                {"live", JFR_LIVE},
                {"lock", JFR_MONITOR}};
    bool is_taken[JFR_TYPE_COUNT] = {};
    for (size_t i = 0; i < writer->profile->metric_count; i++) {
        const struct metric *metric = &writer->profile->metrics[i];
        enum jfr_type type = JFR_EXECUTION;
        for (size_t own = 0; own < ARRAY_SIZE(owns); own++)
            type = strcmp(metric->generic_name, owns[own].generic_name) == 0 ? owns[own].type : type;
        writer->usual_events[i] = metric->after_leader || is_taken[type] ? 0 : type;
        is_taken[writer->usual_events[i]] = true;
    }
}

struct error *jfr_write(const struct profile *profile, size_t metric, const struct style *style, FILE *out) {
    (void)metric;
    CLEANUP(writer_deinit)
    struct writer writer = {profile, .classes = calloc(strings_count(&profile->strings), sizeof(uint32_t))};
    const size_t counts[MARKED_COUNT] = {profile->tree.cells.count, profile->functions.count,
                                         profile->threads.count, profile->labels.count};
    TRY(occurrences_init(&writer.all, profile, style));
    for (size_t i = 0; i < MARKED_COUNT; i++) {
        if (!marks_init(&writer.marks[i], counts[i]) || !writer.classes)
            return &error_no_memory;
    }
    choose_events(&writer);
    jfr_add_metadata(&writer.metadata);
    begin_chunk(&writer);
    for (struct occurrence sample; occurrences_next(&writer.all, &sample) && !ferror_unlocked(out);) {
        if (writer.usual_events[sample.metric] == JFR_EXECUTION && sample.amount.samples > MOST_REPEATS)
            return occurrences_too_many("JFR");
        if (writer.events.bytes.count + writer.pools[JFR_STACK].bytes.bytes.count >= LARGEST_CHUNK) {
            if (!end_chunk(&writer, out))
                return &error_no_memory;
            begin_chunk(&writer);
        }
        put_sample(&writer, &sample);
    }
    return end_chunk(&writer, out) ? nullptr : &error_no_memory;
}
