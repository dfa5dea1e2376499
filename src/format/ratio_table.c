#include "format/ratio_table.h"

#include <string.h>

#include "format/filter.h"
#include "profile/ratio.h"

struct line {
    struct ratio_sums self[MAX_RATIOS], total[MAX_RATIOS];
    size_t last_row; // plus one; a recursive frame counts once in each
};

struct table {
    struct ratio ratios[MAX_RATIOS];
    size_t ratio_count;
    struct line *lines; // the first is for the whole profile
    uint16_t *line_of;  // each name that the stacks had at the start, or 0
    size_t name_count;
};

static void table_deinit(struct table *table) {
    free(table->lines);
    free(table->line_of);
}

static void add_row(struct table *table, const struct profile *profile, size_t row, struct line *line,
                    bool is_self) {
    for (size_t i = 0; i < table->ratio_count && line->last_row != row + 1; i++) {
        ratio_add_row(profile, &table->ratios[i], row, &line->total[i]);
        if (is_self)
            ratio_add_row(profile, &table->ratios[i], row, &line->self[i]);
    }
    line->last_row = row + 1;
}

// Not only the rows that this report's metric has: a ratio's two may be sampled apart.
static struct error *add_rows(struct table *table, struct stacks *stacks) {
    const struct profile *profile = stacks->profile;
    CLEANUP(filter_deinit) struct filter filter;
    TRY(filter_init(&filter, stacks->style, profile));
    for (size_t row = 0; row < profile->rows.count; row++) {
        if (!filter_keeps(&filter, profile->rows.items[row]))
            continue;
        if (!stacks_load_row(stacks, profile->rows.items[row]))
            return &error_no_memory;
        add_row(table, profile, row, table->lines, true);
        for (size_t place = 0, own = stacks_own_place(stacks); place < stacks->path.count; place++) {
            uint32_t name = stacks->path.items[place];
            if (name < table->name_count && table->line_of[name])
                add_row(table, profile, row, &table->lines[table->line_of[name]], place == own);
        }
    }
    return nullptr;
}

static int column_width(const struct ratio *ratio) {
    return (int)MAX(strlen(ratio->name), 17);
}

static void add_line(const struct table *table, const struct line *line, const char *name, struct text *out) {
    for (size_t i = 0; i < table->ratio_count; i++) {
        AUTO_TEXT struct text self = {}, total = {};
        ratio_describe(&table->ratios[i], line->self[i], &self);
        ratio_describe(&table->ratios[i], line->total[i], &total);
        text_format(out, "%*s %8s   ", column_width(&table->ratios[i]) - 9, text_string(&self),
                    text_string(&total));
    }
    text_format(out, "%s\n", name);
}

struct error *ratio_table_add(struct stacks *stacks, const uint32_t *names, size_t count, struct text *out) {
    CLEANUP(table_deinit) struct table table = {.name_count = strings_count(&stacks->names)};
    table.ratio_count = ratios_find(stacks->profile, table.ratios);
    if (table.ratio_count == 0)
        return nullptr;
    table.lines = calloc(count + 1, sizeof(*table.lines));
    table.line_of = calloc(table.name_count + 1, sizeof(*table.line_of));
    if (!table.lines || !table.line_of)
        return &error_no_memory;
    for (size_t i = 0; i < count; i++)
        table.line_of[names[i]] = (uint16_t)(i + 1);
    TRY(add_rows(&table, stacks));

    text_add(out, "\n");
    for (size_t i = 0; i < table.ratio_count; i++)
        text_format(out, "%s%*s", i ? "   " : "", column_width(&table.ratios[i]), table.ratios[i].name);
    text_add(out, "\n");
    for (size_t i = 0; i < table.ratio_count; i++)
        text_format(out, "%*s %8s   ", column_width(&table.ratios[i]) - 9, "self", "total");
    text_add(out, "frame\n");
    for (size_t i = 0; i <= count; i++)
        add_line(&table, &table.lines[i], i ? strings_text(&stacks->names, names[i - 1]) : "all", out);
    return nullptr;
}
