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
    const char *slash = style->simple ? strrchr(name, '/') : NULL;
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

enum {
    INCLUDED = 1,
    EXCLUDED = 2
};

// Matches the name that has been built, and clears it.
static uint8_t match_name(struct filter *filter) {
    const char *name = text_string(&filter->name);
    int matches = (patterns_match(&filter->style->include, name) ? INCLUDED : 0) |
                  (patterns_match(&filter->style->exclude, name) ? EXCLUDED : 0);
    text_clear(&filter->name);
    return (uint8_t)matches;
}

struct error *filter_init(struct filter *filter, const struct style *style, const struct profile *profile) {
    *filter = (struct filter){.style = style, .profile = profile};
    if (!style->include.globs.count && !style->exclude.globs.count)
        return NULL;
    filter->matches = calloc(profile->frames.count, sizeof(*filter->matches));
    if (!filter->matches)
        return &error_no_memory;
    // A pattern may spell a name as it is shown, or plainly with slashes or with dots.
    const struct style spellings[] = {*style, {0}, {.dotted = true}};
    for (uint32_t id = 1; id < profile->frames.count; id++) {
        filter->matches[id] = filter->matches[profile->frames.items[id].outer];
        for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
            style_name_frame(&spellings[i], profile, id, &filter->name);
            filter->matches[id] |= match_name(filter);
        }
    }
    return filter->name.failed ? &error_no_memory : NULL;
}

bool filter_keeps(struct filter *filter, struct row row) {
    if (!filter->matches)
        return true;
    const struct tree *tree = &filter->profile->tree;
    uint8_t matches = filter->style->include.globs.count ? 0 : INCLUDED;
    if (filter->style->threads) {
        style_name_thread(filter->profile, row.thread, &filter->name);
        matches |= match_name(filter);
        for (uint32_t id = filter->profile->threads.items[row.thread].label; id;
             id = filter->profile->labels.items[id].outer) {
            style_name_label(filter->profile, id, &filter->name);
            matches |= match_name(filter);
        }
    }
    for (uint32_t node = row.node; node != TREE_ROOT; node = tree_parent(tree, node))
        matches |= filter->matches[tree_label(tree, node)];
    return matches == INCLUDED;
}

void filter_deinit(struct filter *filter) {
    free(filter->matches);
    text_deinit(&filter->name);
}
