// One line a stack: its names from the root, with semicolons between, then a space and a number. A diff has
// two numbers, as FlameGraph takes them: before, scaled, and after.
#include <inttypes.h>

#include "format/stacks.h"
#include "format/writers.h"

struct part {
    uint32_t name;
    size_t end; // in the text, after the separator
};

// Stacks come in the order in which they were first sampled, so much of a line is the line before.
struct line {
    struct text text;
    VEC(struct part) parts;
};

static void line_deinit(struct line *line) {
    text_deinit(&line->text);
    vec_deinit(&line->parts);
}

// A thread comes first even when the frames are reversed.
static uint32_t name_at(const struct stacks *stacks, size_t place) {
    size_t threads = stacks->path.count - stacks->frame_count;
    return stacks->path
        .items[stacks->style->reverse && place >= threads ? place - threads : stacks->path.count - 1 - place];
}

static bool update_line(struct line *line, const struct stacks *stacks) {
    size_t kept = 0;
    while (kept < MIN(line->parts.count, stacks->path.count) &&
           line->parts.items[kept].name == name_at(stacks, kept))
        kept++;
    line->parts.count = kept;
    line->text.bytes.count = kept ? line->parts.items[kept - 1].end : 0;
    for (size_t place = kept; place < stacks->path.count; place++) {
        uint32_t name = name_at(stacks, place);
        text_append(&line->text, strings_text(&stacks->names, name),
                    strings_length(&stacks->names, name) + 1);
        if (line->text.failed || !vec_push(&line->parts, (struct part){name, line->text.bytes.count}))
            return false;
        line->text.bytes.items[line->text.bytes.count - 1] = ';';
    }
    return true;
}

struct error *collapsed_write(const struct profile *profile, size_t metric, const struct style *style,
                              FILE *out) {
    CLEANUP(stacks_deinit) struct stacks stacks;
    CLEANUP(line_deinit) struct line line = {};
    TRY(stacks_init(&stacks, profile, metric, style));
    bool by_weight = style_weighs(style, profile, metric);
    for (size_t i = 0; i < stacks_count(&stacks) && !ferror_unlocked(out); i++) {
        stacks_load(&stacks, i);
        if (!update_line(&line, &stacks))
            return &error_no_memory;
        struct amount amount = stacks_amount(&stacks, i, metric);
        fwrite_unlocked(text_string(&line.text), 1, line.text.bytes.count - 1, out);
        if (style->diff.is_on) {
            fprintf(out, " %.0f",
                    (double)(by_weight ? amount.weight : amount.samples) * stacks_scale(&stacks));
            amount = stacks_amount(&stacks, i, style_partner(style, profile, metric));
        }
        fprintf(out, " %" PRIu64 "\n", by_weight ? amount.weight : amount.samples);
    }
    return nullptr;
}
