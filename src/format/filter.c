#include "format/filter.h"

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
        return nullptr;
    filter->matches = calloc(profile->frames.count, sizeof(*filter->matches));
    if (!filter->matches)
        return &error_no_memory;
    // A pattern may spell a name as it is shown, or plainly with slashes or with dots.
    const struct style spellings[] = {*style, {}, {.dotted = true}};
    for (uint32_t id = 1; id < profile->frames.count; id++) {
        filter->matches[id] = filter->matches[profile->frames.items[id].outer];
        for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
            style_name_frame(&spellings[i], profile, id, &filter->name);
            filter->matches[id] |= match_name(filter);
        }
    }
    return filter->name.failed ? &error_no_memory : nullptr;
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
