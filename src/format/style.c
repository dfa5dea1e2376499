#include "format/style.h"

#include <inttypes.h>
#include <string.h>

// The controls from U+0080 to U+009F, which terminals obey, and the line breaks U+2028 and U+2029.
static size_t control_length(const char *at) {
    if ((uint8_t)at[0] == 0xc2 && (uint8_t)at[1] < 0xa0)
        return 2;
    return strncmp(at, "\xe2\x80\xa8", 3) == 0 || strncmp(at, "\xe2\x80\xa9", 3) == 0 ? 3 : 0;
}

void style_add_line(struct text *out, const char *string) {
    size_t begin = out->bytes.count;
    text_append_utf8(out, string, strlen(string));
    for (size_t i = begin; i < out->bytes.count; i++) {
        char *at = &out->bytes.items[i];
        uint8_t byte = (uint8_t)*at;
        if (byte < ' ' || byte == 0x7f)
            *at = '_';
        else if (byte >= 0x80)
            memset(at, '_', control_length(at));
    }
}

static void add_plain(struct text *out, const char *string, bool dotted) {
    size_t begin = out->bytes.count;
    style_add_line(out, string);
    for (size_t i = begin; i < out->bytes.count; i++) {
        char *at = &out->bytes.items[i];
        if (*at == ';')
            *at = '|';
        else if (*at == '/' && dotted)
            *at = '.';
    }
}

const char *const style_annotations[] = {
    [FRAME_INTERPRETED] = "_[0]", [FRAME_C1] = "_[1]",    [FRAME_C2] = "_[j]", [FRAME_INLINED] = "_[i]",
    [FRAME_JAVA_NATIVE] = "_[j]", [FRAME_COMPILING] = "", [FRAME_JAVA] = "",
};

static void name_class(const struct style *style, const char *name, struct text *out) {
    const char *slash = style->simple ? strrchr(name, '/') : nullptr;
    add_plain(out, slash ? slash + 1 : name, style->dotted);
}

static void name_method(const struct style *style, const struct profile *profile, const struct frame *frame,
                        struct text *out) {
    const struct function *function = &profile->functions.items[frame->function];
    const char *owner = profile_text(profile, function->owner);
    name_class(style, owner, out);
    text_add(out, *owner ? "." : "");
    add_plain(out, profile_text(profile, function->name), false);
    if (style->signatures)
        add_plain(out, profile_text(profile, function->signature), style->dotted);
    if (style->lines && frame->line)
        text_format(out, ":%" PRIu32, frame->line - 1);
    if (style->annotated)
        text_add(out, style_annotations[frame->kind]);
}

void style_name_frame(const struct style *style, const struct profile *profile, uint32_t id,
                      struct text *out) {
    const struct frame *frame = &profile->frames.items[id];
    if (frame_kind_is_java(frame->kind)) {
        name_method(style, profile, frame, out);
        return;
    }
    const struct function *function = &profile->functions.items[frame->function];
    if (frame->kind == FRAME_CLASS) {
        name_class(style, profile_text(profile, function->name), out);
        return;
    }
    if (style->libraries && function->owner && function->owner != function->name) {
        add_plain(out, profile_text(profile, function->owner), false);
        text_add(out, "`");
    }
    text_add(out, frame->kind == FRAME_MARKER ? "[" : "");
    add_plain(out, profile_text(profile, function->name), false);
    text_add(out, frame->kind == FRAME_MARKER ? "]" : frame->kind == FRAME_KERNEL ? "_[k]" : "");
}

void style_name_thread(const struct profile *profile, uint32_t id, struct text *out) {
    const struct profile_thread *thread = &profile->threads.items[id];
    text_add(out, "[");
    add_plain(out, thread->name ? profile_text(profile, thread->name) : "unknown", false);
    text_format(out, " tid=%" PRId32 "]", thread->tid);
}

void style_name_label(const struct profile *profile, uint32_t id, struct text *out) {
    text_add(out, "[");
    add_plain(out, profile_text(profile, profile->labels.items[id].key), false);
    text_add(out, "=");
    add_plain(out, profile_text(profile, profile->labels.items[id].value), false);
    text_add(out, "]");
}
