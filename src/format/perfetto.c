// Writes a Perfetto trace: for each sampled metric a sequence of callstack samples, and for each metric and
// thread a counter track with every sample's weight. Traces can be joined, since each begins its sequences
// anew.
#include <string.h>

#include "base/marks.h"
#include "format/occurrences.h"
#include "format/protobuf.h"
#include "format/writers.h"

// The numbers of perfetto_trace.proto.
enum {
    TRACE_PACKET = 1,
    PACKET_TIME = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_DEFAULTS = 59,
    PACKET_TRACK = 60,
    PACKET_SAMPLE = 66,
    STATE_IS_NEW = 1,
    STATE_IS_NEEDED = 2,
    DEFAULTS_OF_SAMPLES = 12,
    SAMPLES_TIMEBASE = 1,
    TIMEBASE_PERIOD = 1,
    TIMEBASE_NAME = 10,
    SAMPLE_CPU = 1,
    SAMPLE_PID = 2,
    SAMPLE_TID = 3,
    SAMPLE_STACK = 4,
    SAMPLE_MODE = 5,
    MODE_KERNEL = 1,
    MODE_USER = 2,
    INTERNED_NAME = 5,
    INTERNED_FRAME = 6,
    INTERNED_STACK = 7,
    INTERNED_PATH = 17,
    INTERNED_MAPPING = 19,
    ANY_ID = 1,
    STRING_TEXT = 2,
    STACK_FRAME = 2,
    FRAME_NAME = 2,
    FRAME_MAPPING = 3,
    FRAME_LINE = 6,
    MAPPING_PATH = 7,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8,
    TASK_PID = 1,
    THREAD_TID = 2,
    THREAD_NAME = 5,
    PROCESS_NAME = 6,
    COUNTER_UNIT = 3,
    EVENT_TYPE = 9,
    EVENT_TRACK = 11,
    EVENT_VALUE = 30,
    TYPE_COUNTER = 4,
};

enum mapping {
    MAPPING_JAVA = 1,
    MAPPING_NATIVE,
    MAPPING_KERNEL
};
enum marked {
    MARKED_NODES,
    MARKED_FRAMES,
    MARKED_THREADS,
    MARKED_COUNT
};

struct writer {
    const struct profile *profile;
    FILE *out;
    struct occurrences all;
    uint32_t pid;
    size_t metric; // whose sequence is being written
    struct marks marks[MARKED_COUNT];
    struct text pending, packet, interned, message, part, name;
    VEC(uint32_t) path;
};

static void writer_deinit(struct writer *writer) {
    occurrences_deinit(&writer->all);
    struct text *texts[] = {&writer->pending, &writer->packet, &writer->interned,
                            &writer->message, &writer->part,   &writer->name};
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
        text_deinit(texts[i]);
    for (size_t i = 0; i < MARKED_COUNT; i++)
        marks_deinit(&writer->marks[i]);
    vec_deinit(&writer->path);
}

static void add_text(struct text *out, unsigned field, const char *text) {
    protobuf_add_bytes(out, field, text, strlen(text));
}

static void drain(struct writer *writer) {
    fwrite_unlocked(text_string(&writer->pending), 1, writer->pending.bytes.count, writer->out);
    text_clear(&writer->pending);
}

// The packet has the message, and whatever has been interned for it.
static void put_packet(struct writer *writer, unsigned field, uint64_t time, unsigned flags) {
    struct text *packet = &writer->packet;
    protobuf_add_number(packet, PACKET_TIME, writer->profile->timeline.began_at + time);
    protobuf_add_number(packet, PACKET_SEQUENCE,
                        (uint64_t)writer->pid % (1 << 24) * MAX_METRICS + writer->metric + 2);
    protobuf_add_number(packet, PACKET_FLAGS, flags);
    if (writer->interned.bytes.count)
        protobuf_add_part(packet, PACKET_INTERNED, &writer->interned);
    protobuf_add_part(packet, field, &writer->message);
    protobuf_add_part(&writer->pending, TRACE_PACKET, packet);
    if (writer->pending.bytes.count >= 64 << 10)
        drain(writer);
}

static void intern_text(struct writer *writer, unsigned field, uint64_t id, const char *text) {
    protobuf_add_number(&writer->part, ANY_ID, id);
    add_text(&writer->part, STRING_TEXT, text);
    protobuf_add_part(&writer->interned, field, &writer->part);
}

static void intern_frame(struct writer *writer, uint32_t id) {
    const struct frame *frame = &writer->profile->frames.items[id];
    text_clear(&writer->name);
    style_name_frame(&(struct style){.dotted = true}, writer->profile, id, &writer->name);
    intern_text(writer, INTERNED_NAME, id, text_string(&writer->name));
    protobuf_add_number(&writer->part, ANY_ID, id);
    protobuf_add_number(&writer->part, FRAME_NAME, id);
    protobuf_add_number(&writer->part, FRAME_MAPPING,
                        frame_kind_is_java(frame->kind) ? MAPPING_JAVA
                        : frame->kind == FRAME_KERNEL   ? MAPPING_KERNEL
                                                        : MAPPING_NATIVE);
    protobuf_add_number(&writer->part, FRAME_LINE, frame->line - (frame->line > 0));
    protobuf_add_part(&writer->interned, INTERNED_FRAME, &writer->part);
}

static void intern_stack(struct writer *writer, uint32_t leaf) {
    const struct tree *tree = &writer->profile->tree;
    for (uint32_t node = leaf; node != TREE_ROOT; node = tree_parent(tree, node)) {
        for (uint32_t id = tree_label(tree, node); id; id = writer->profile->frames.items[id].outer) {
            writer->pending.failed |= !vec_push(&writer->path, id);
            if (marks_add(&writer->marks[MARKED_FRAMES], id))
                intern_frame(writer, id);
        }
    }
    protobuf_add_number(&writer->part, ANY_ID, leaf);
    while (writer->path.count)
        protobuf_add_number(&writer->part, STACK_FRAME, writer->path.items[--writer->path.count]);
    protobuf_add_part(&writer->interned, INTERNED_STACK, &writer->part);
}

// Of the process with a tid of 0, of a thread with a number of 0, and of one of its counters.
static uint64_t track_of(const struct writer *writer, uint32_t tid, size_t number) {
    return ((uint64_t)writer->pid << 32 | tid) << 5 | number;
}

static void describe_thread(struct writer *writer, uint32_t id) {
    static const uint8_t units[] = {[UNIT_NANOSECONDS] = 1, [UNIT_EVENTS] = 2, [UNIT_BYTES] = 3};
    const struct profile *profile = writer->profile;
    const struct metric *metric = &profile->metrics[writer->metric];
    uint32_t tid = writer->all.thread_ids[id], name = profile->threads.items[id].name;
    protobuf_add_number(&writer->part, TASK_PID, writer->pid);
    protobuf_add_number(&writer->part, THREAD_TID, tid);
    add_text(&writer->part, THREAD_NAME, name ? profile_text(profile, name) : "unknown");
    protobuf_add_number(&writer->message, ANY_ID, track_of(writer, tid, 0));
    protobuf_add_part(&writer->message, TRACK_THREAD, &writer->part);
    put_packet(writer, PACKET_TRACK, 0, 0);

    protobuf_add_number(&writer->part, COUNTER_UNIT, units[metric->unit]);
    protobuf_add_number(&writer->message, ANY_ID, track_of(writer, tid, writer->metric + 1));
    protobuf_add_number(&writer->message, TRACK_PARENT, track_of(writer, tid, 0));
    add_text(&writer->message, TRACK_NAME, metric->name);
    protobuf_add_part(&writer->message, TRACK_COUNTER, &writer->part);
    put_packet(writer, PACKET_TRACK, 0, 0);
}

static void begin_sequence(struct writer *writer) {
    static const char *const paths[] = {
        [MAPPING_JAVA] = "[Java]", [MAPPING_NATIVE] = "[native]", [MAPPING_KERNEL] = "[kernel]"};
    const struct profile *profile = writer->profile;
    for (size_t i = 0; i < MARKED_COUNT; i++)
        marks_clear(&writer->marks[i]);
    for (enum mapping id = MAPPING_JAVA; id <= MAPPING_KERNEL; id++) {
        intern_text(writer, INTERNED_PATH, id, paths[id]);
        protobuf_add_number(&writer->part, ANY_ID, id);
        protobuf_add_number(&writer->part, MAPPING_PATH, id);
        protobuf_add_part(&writer->interned, INTERNED_MAPPING, &writer->part);
    }
    text_clear(&writer->name);
    protobuf_add_number(&writer->name, TIMEBASE_PERIOD, profile->metrics[writer->metric].interval);
    add_text(&writer->name, TIMEBASE_NAME, profile->metrics[writer->metric].name);
    protobuf_add_part(&writer->part, SAMPLES_TIMEBASE, &writer->name);
    protobuf_add_part(&writer->message, DEFAULTS_OF_SAMPLES, &writer->part);
    put_packet(writer, PACKET_DEFAULTS, 0, STATE_IS_NEW);

    protobuf_add_number(&writer->part, TASK_PID, writer->pid);
    add_text(&writer->part, PROCESS_NAME,
             profile->command ? profile_text(profile, profile->command) : "java");
    protobuf_add_number(&writer->message, ANY_ID, track_of(writer, 0, 0));
    protobuf_add_part(&writer->message, TRACK_PROCESS, &writer->part);
    put_packet(writer, PACKET_TRACK, 0, 0);
}

// A sample has no count. One of a virtual thread that stands for many is written as that of one.
static struct error *put_samples(struct writer *writer, const struct occurrence *sample, uint32_t tid) {
    const struct profile *profile = writer->profile;
    uint64_t interval = profile->metrics[writer->metric].interval, count = sample->amount.samples,
             span = MIN(sample->span, sample->time);
    if (span && interval)
        count = MIN(count, sample->span / interval + 1);
    if (count > MOST_REPEATS)
        return occurrences_too_many("Perfetto");
    if (marks_add(&writer->marks[MARKED_NODES], sample->node))
        intern_stack(writer, sample->node);
    bool in_kernel = profile->frames.items[tree_label(&profile->tree, sample->node)].kind == FRAME_KERNEL;
    for (uint64_t left = count; left-- > 0;) {
        protobuf_add_number(&writer->message, SAMPLE_CPU, sample->cpu - (sample->cpu > 0));
        protobuf_add_number(&writer->message, SAMPLE_PID, writer->pid);
        protobuf_add_number(&writer->message, SAMPLE_TID, tid);
        protobuf_add_number(&writer->message, SAMPLE_STACK, sample->node);
        protobuf_add_number(&writer->message, SAMPLE_MODE, in_kernel ? MODE_KERNEL : MODE_USER);
        put_packet(writer, PACKET_SAMPLE, sample->time - (left ? span / (count - 1) * left : 0),
                   STATE_IS_NEEDED);
    }
    return nullptr;
}

static struct error *put_sequence(struct writer *writer) {
    begin_sequence(writer);
    writer->all.next_entry = writer->all.next_amount = 0;
    for (struct occurrence sample;
         occurrences_next(&writer->all, &sample) && !ferror_unlocked(writer->out);) {
        uint32_t tid = writer->all.thread_ids[sample.thread];
        if (sample.metric != writer->metric)
            continue;
        if (marks_add(&writer->marks[MARKED_THREADS], sample.thread))
            describe_thread(writer, sample.thread);
        if (!writer->profile->metrics[sample.metric].after_leader)
            TRY(put_samples(writer, &sample, tid));
        protobuf_add_number(&writer->message, EVENT_TYPE, TYPE_COUNTER);
        protobuf_add_number(&writer->message, EVENT_TRACK, track_of(writer, tid, writer->metric + 1));
        protobuf_add_varint(&writer->message, EVENT_VALUE << 3 | WIRE_VARINT); // 0 is a value too
        protobuf_add_varint(&writer->message, sample.amount.weight);
        put_packet(writer, PACKET_EVENT, sample.time, STATE_IS_NEEDED);
    }
    return nullptr;
}

struct error *perfetto_write(const struct profile *profile, size_t metric, const struct style *style,
                             FILE *out) {
    (void)metric;
    CLEANUP(writer_deinit) struct writer writer = {profile, out, .pid = MAX(profile_pid(profile), 1)};
    const size_t counts[MARKED_COUNT] = {profile->tree.cells.count, profile->frames.count,
                                         profile->threads.count};
    TRY(occurrences_init(&writer.all, profile, style));
    for (size_t i = 0; i < MARKED_COUNT; i++) {
        if (!marks_init(&writer.marks[i], counts[i]))
            return &error_no_memory;
    }
    for (; writer.metric < profile->metric_count; writer.metric++)
        TRY(put_sequence(&writer));
    drain(&writer);
    return writer.pending.failed || writer.name.failed ? &error_no_memory : nullptr;
}
