#include "format/jfr_types.h"

#include <string.h>

#include "base/strings.h"
#include "format/protobuf.h"

enum {
    MOST_FIELDS = 9
};

struct field {
    const char *name;
    enum jfr_type type;
    enum jfr_type unit; // an annotation, or 0
};

#define EVENT "jdk.jfr.Event"
#define ANNOTATION "java.lang.annotation.Annotation"
#define START {"startTime", JFR_LONG, JFR_TIMESTAMP}
#define DURATION {"duration", JFR_LONG, JFR_TIMESPAN}
#define WHERE(thread)                                                                                        \
    {thread, JFR_THREAD}, {                                                                                  \
        "stackTrace", JFR_STACK                                                                              \
    }

static const struct type {
    const char *name, *parent, *label;
    struct field fields[MOST_FIELDS];
} types[JFR_TYPE_COUNT] = {
    [JFR_BOOLEAN] = {"boolean"},
    [JFR_INT] = {"int"},
    [JFR_LONG] = {"long"},
    [JFR_STRING] = {"java.lang.String"},
    [JFR_THREAD] = {"java.lang.Thread", .fields = {{"osName", JFR_STRING},
                                                   {"osThreadId", JFR_LONG},
                                                   {"javaName", JFR_STRING},
                                                   {"javaThreadId", JFR_LONG},
                                                   {"group", JFR_GROUP}}},
    [JFR_GROUP] = {"jdk.types.ThreadGroup", .fields = {{"parent", JFR_GROUP}, {"name", JFR_STRING}}},
    [JFR_CLASS] = {"java.lang.Class", .fields = {{"classLoader", JFR_LOADER},
                                                 {"name", JFR_SYMBOL},
                                                 {"package", JFR_PACKAGE},
                                                 {"modifiers", JFR_INT}}},
    [JFR_LOADER] = {"jdk.types.ClassLoader", .fields = {{"type", JFR_CLASS}, {"name", JFR_SYMBOL}}},
    [JFR_PACKAGE] = {"jdk.types.Package", .fields = {{"name", JFR_SYMBOL}}},
    [JFR_SYMBOL] = {"jdk.types.Symbol", .fields = {{"string", JFR_STRING}}},
    [JFR_METHOD] = {"jdk.types.Method", .fields = {{"type", JFR_CLASS},
                                                   {"name", JFR_SYMBOL},
                                                   {"descriptor", JFR_SYMBOL},
                                                   {"modifiers", JFR_INT},
                                                   {"hidden", JFR_BOOLEAN}}},
    [JFR_FRAME_TYPE] = {"jdk.types.FrameType", .fields = {{"description", JFR_STRING}}},
    [JFR_FRAME] = {"jdk.types.StackFrame", .fields = {{"method", JFR_METHOD},
                                                      {"lineNumber", JFR_INT},
                                                      {"bytecodeIndex", JFR_INT},
                                                      {"type", JFR_FRAME_TYPE}}},
    [JFR_STACK] = {"jdk.types.StackTrace", .fields = {{"truncated", JFR_BOOLEAN}, {"frames", JFR_FRAME}}},
    [JFR_STATE] = {"jdk.types.ThreadState", .fields = {{"name", JFR_STRING}}},
    [JFR_LABEL] = {"jdk.jfr.Label", ANNOTATION, .fields = {{"value", JFR_STRING}}},
    [JFR_CONTENT_TYPE] = {"jdk.jfr.ContentType", ANNOTATION},
    [JFR_TIMESTAMP] = {"jdk.jfr.Timestamp", ANNOTATION, .fields = {{"value", JFR_STRING}}},
    [JFR_TIMESPAN] = {"jdk.jfr.Timespan", ANNOTATION, .fields = {{"value", JFR_STRING}}},
    [JFR_DATA_AMOUNT] = {"jdk.jfr.DataAmount", ANNOTATION, .fields = {{"value", JFR_STRING}}},
    [JFR_SAMPLE] = {"hwagent.Sample",
                    EVENT,
                    "hwagent Sample",
                    {START,
                     WHERE("eventThread"),
                     {"metric", JFR_STRING},
                     {"samples", JFR_LONG},
                     {"weight", JFR_LONG},
                     {"cpu", JFR_INT},
                     {"labels", JFR_STRING}}},
    [JFR_EXECUTION] = {"jdk.ExecutionSample",
                       EVENT,
                       "Method Profiling Sample",
                       {START, WHERE("sampledThread"), {"state", JFR_STATE}}},
    [JFR_WALL] = {"profiler.WallClockSample",
                  EVENT,
                  "Wall Clock Sample",
                  {START, WHERE("sampledThread"), {"state", JFR_STATE}, {"samples", JFR_INT}}},
    [JFR_ALLOCATION] =
        {"jdk.ObjectAllocationSample",
         EVENT,
         "Object Allocation Sample",
         {START, WHERE("eventThread"), {"objectClass", JFR_CLASS}, {"weight", JFR_LONG, JFR_DATA_AMOUNT}}},
    [JFR_LIVE] = {"profiler.LiveObject",
                  EVENT,
                  "Live Object",
                  {START,
                   WHERE("eventThread"),
                   {"objectClass", JFR_CLASS},
                   {"allocationSize", JFR_LONG, JFR_DATA_AMOUNT},
                   {"allocationTime", JFR_LONG, JFR_TIMESTAMP}}},
    [JFR_MONITOR] = {"jdk.JavaMonitorEnter",
                     EVENT,
                     "Java Monitor Blocked",
                     {START,
                      DURATION,
                      WHERE("eventThread"),
                      {"monitorClass", JFR_CLASS},
                      {"previousOwner", JFR_THREAD},
                      {"address", JFR_LONG}}},
    [JFR_PARK] = {"jdk.ThreadPark",
                  EVENT,
                  "Java Thread Park",
                  {START,
                   DURATION,
                   WHERE("eventThread"),
                   {"parkedClass", JFR_CLASS},
                   {"timeout", JFR_LONG},
                   {"until", JFR_LONG},
                   {"address", JFR_LONG}}},
};

void jfr_add_string(struct text *out, const char *string) {
    enum {
        AS_UTF8 = 3
    };
    protobuf_add_varint(out, AS_UTF8);
    protobuf_add_varint(out, strlen(string));
    text_add(out, string);
}

// The metadata is a tree of elements, whose texts are numbers in a table that comes first.
struct tree_writer {
    struct strings strings;
    struct text elements;
};

static void add_text(struct tree_writer *writer, const char *text) {
    uint32_t id = 0;
    writer->elements.failed |= !strings_intern(&writer->strings, text, strlen(text), &id);
    protobuf_add_varint(&writer->elements, id);
}

// `attributes` are names and values in turn, up to a null. One with no value is left out.
static void add_element(struct tree_writer *writer, const char *name, const char *const *attributes,
                        size_t children) {
    size_t count = 0;
    for (const char *const *pair = attributes; *pair; pair += 2)
        count += pair[1] != nullptr;
    add_text(writer, name);
    protobuf_add_varint(&writer->elements, count);
    for (const char *const *pair = attributes; *pair; pair += 2) {
        for (int i = 0; pair[1] && i < 2; i++)
            add_text(writer, pair[i]);
    }
    protobuf_add_varint(&writer->elements, children);
}

struct digits {
    char text[4];
};

static struct digits id_of(enum jfr_type type) {
    return (struct digits){
        {(char)('0' + (type < 10 ? type : type / 10)), (char)(type < 10 ? 0 : '0' + type % 10)}};
}

static void add_annotation(struct tree_writer *writer, enum jfr_type type, const char *value) {
    struct digits id = id_of(type);
    add_element(writer, "annotation", (const char *[]){"class", id.text, "value", value, nullptr}, 0);
}

static void add_field(struct tree_writer *writer, const struct field *field) {
    struct digits id = id_of(field->type);
    bool is_pooled = field->type > JFR_STRING && field->type != JFR_FRAME;
    add_element(writer, "field",
                (const char *[]){"name", field->name, "class", id.text, "constantPool",
                                 is_pooled ? "true" : nullptr, "dimension",
                                 field->type == JFR_FRAME ? "1" : nullptr, nullptr},
                1 + (field->unit != 0));
    add_annotation(writer, JFR_LABEL, field->name);
    if (field->unit)
        add_annotation(writer, field->unit, field->unit == JFR_DATA_AMOUNT ? "BYTES" : "TICKS");
}

static void add_type(struct tree_writer *writer, enum jfr_type number) {
    const struct type *type = &types[number];
    struct digits id = id_of(number);
    bool is_unit = in_range(number, JFR_TIMESTAMP, JFR_DATA_AMOUNT + 1),
         is_simple = number == JFR_SYMBOL || number == JFR_FRAME_TYPE || number == JFR_STATE;
    size_t count = 0;
    while (type->fields[count].name)
        count++;
    add_element(writer, "class",
                (const char *[]){"id", id.text, "name", type->name, "superType", type->parent, "simpleType",
                                 is_simple ? "true" : nullptr, nullptr},
                count + (type->label != nullptr) + is_unit);
    for (size_t i = 0; i < count; i++)
        add_field(writer, &type->fields[i]);
    if (type->label)
        add_annotation(writer, JFR_LABEL, type->label);
    if (is_unit)
        add_annotation(writer, JFR_CONTENT_TYPE, nullptr);
}

void jfr_add_metadata(struct text *out) {
    struct tree_writer writer = {};
    add_element(&writer, "root", (const char *[]){nullptr}, 2);
    add_element(&writer, "metadata", (const char *[]){nullptr}, JFR_TYPE_COUNT - JFR_BOOLEAN);
    for (enum jfr_type type = JFR_BOOLEAN; type < JFR_TYPE_COUNT; type++)
        add_type(&writer, type);
    add_element(&writer, "region", (const char *[]){"locale", "en", "gmtOffset", "0", nullptr}, 0);
    // Its type, time, duration and version.
    text_append(out, (const char[]){JFR_METADATA, 0, 0, 1}, 4);
    protobuf_add_varint(out, strings_count(&writer.strings));
    for (uint32_t id = 0; id < strings_count(&writer.strings); id++)
        jfr_add_string(out, strings_text(&writer.strings, id));
    text_append(out, text_string(&writer.elements), writer.elements.bytes.count);
    out->failed |= writer.elements.failed;
    strings_deinit(&writer.strings);
    text_deinit(&writer.elements);
}
