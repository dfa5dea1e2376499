// The flame graph page: the viewer, with the profile inside it as base64 of gzip. src/viewer/profile.js reads
// it.
//
// Unpacked it is the facts as JSON and the strings, each after its size, and then lists of varints.
#include <inttypes.h>
#include <string.h>

#include "format/filter.h"
#include "format/packer.h"
#include "format/writers.h"
#include "profile/quality.h"
#include "profile/ratio.h"

// The build joins src/viewer into one page, which has this where the profile goes.
#define PLACEHOLDER "@PROFILE@"
static const uint8_t viewer_page[] = {
#embed "viewer.html"
};

static void add_text(struct text *json, const char *name, const char *text) {
    AUTO_TEXT struct text line = {};
    style_add_line(&line, text);
    text_format(json, "\"%s\":\"", name);
    for (const char *at = text_string(&line); *at; at++) {
        text_add(json, *at == '"' || *at == '\\' ? "\\" : "");
        text_append(json, at, 1);
    }
    text_add(json, "\",");
}

static void add_number(struct text *json, const char *name, uint64_t number) {
    text_format(json, "\"%s\":%" PRIu64 ",", name, number);
}

static void add_fraction(struct text *json, const char *name, double number) {
    text_format(json, "\"%s\":", name);
    text_add_ratio(json, number, 1, number < 1e4 ? 14 : 3);
    text_add(json, ",");
}

static void close_with(struct text *json, const char *bracket) {
    json->bytes.count -= json->bytes.count && json->bytes.items[json->bytes.count - 1] == ',';
    text_add(json, bracket);
}

static void add_metrics(struct text *json, const struct profile *profile) {
    text_add(json, "\"metrics\":[");
    for (size_t i = 0; i < profile->metric_count; i++) {
        AUTO_TEXT struct text quality = {};
        quality_describe(profile, i, true, &quality);
        text_add(json, "{");
        add_text(json, "name", profile->metrics[i].name);
        add_text(json, "quality", text_string(&quality));
        add_number(json, "unit", profile->metrics[i].unit);
        add_number(json, "sampleWeight", profile->metrics[i].sample_weight);
        close_with(json, "},");
    }
    close_with(json, "],");
}

static void add_ratios(struct text *json, const struct profile *profile, const struct style *style) {
    struct ratio ratios[MAX_RATIOS];
    text_add(json, "\"ratios\":[");
    for (size_t i = 0, count = style->diff.is_on ? 0 : ratios_find(profile, ratios); i < count; i++) {
        text_add(json, "{");
        add_text(json, "name", ratios[i].name);
        add_number(json, "numerator", ratios[i].numerator);
        if (ratios[i].denominator != RATIO_OF_NOTHING)
            add_number(json, "denominator", ratios[i].denominator);
        add_fraction(json, "factor", ratios[i].factor);
        add_number(json, "isGrouped", ratios[i].is_grouped);
        close_with(json, "},");
    }
    close_with(json, "],");
}

static void put_facts(struct packer *packer, const struct profile *profile, const struct style *style) {
    AUTO_TEXT struct text json = {};
    text_add(&json, "{");
    add_text(&json, "title", style->title ? style->title : "");
    add_text(&json, "command", profile_text(profile, profile->command));
    add_text(&json, "runtime", profile_text(profile, profile->runtime));
    add_text(&json, "process", profile_text(profile, profile->process));
    add_number(&json, "duration", profile->duration);
    add_number(&json, "beganAt", profile->timeline.began_at);
    add_number(&json, "span", profile->timeline.span);
    add_number(&json, "slice", profile->timeline.slice);
    add_number(&json, "minWidth", style->min_width);
    add_number(&json, "threads", style->threads);
    add_number(&json, "lines", style->lines);
    add_number(&json, "reverse", style->reverse);
    add_number(&json, "isDiff", style->diff.is_on);
    add_number(&json, "asShares", style->diff.as_shares);
    add_number(&json, "workBefore", style->diff.work_before);
    add_number(&json, "workAfter", style->diff.work_after);
    add_metrics(&json, profile);
    add_ratios(&json, profile, style);
    close_with(&json, "}");
    packer->pending.failed |= json.failed;
    packer_add_number(packer, json.bytes.count);
    text_append(&packer->pending, text_string(&json), json.bytes.count);
}

// The list's length, and then one member of each item.
#define PUT_COLUMN(list, member)                                                                             \
    do {                                                                                                     \
        packer_add_number(packer, profile->list.count);                                                      \
        for (size_t i = 0; i < profile->list.count; i++)                                                     \
            packer_add_number(packer, (uint32_t)profile->list.items[i].member);                              \
    } while (0)

static void put_names(struct packer *packer, const struct profile *profile) {
    packer_add_number(packer, profile->strings.bytes.count);
    for (uint32_t id = 1; id < strings_count(&profile->strings); id++) {
        text_append(&packer->pending, profile_text(profile, id), strings_length(&profile->strings, id) + 1);
        packer_flow(packer);
    }
    PUT_COLUMN(functions, owner);
    PUT_COLUMN(functions, name);
    PUT_COLUMN(frames, function);
    PUT_COLUMN(frames, outer);
    PUT_COLUMN(frames, line);
    PUT_COLUMN(frames, kind);
    PUT_COLUMN(labels, key);
    PUT_COLUMN(labels, value);
    PUT_COLUMN(labels, outer);
    PUT_COLUMN(threads, name);
    PUT_COLUMN(threads, tid);
    PUT_COLUMN(threads, label);
    PUT_COLUMN(threads, process);
}

// A frame mostly calls what it has called of late. So a cell is: 0 and how far back a run's parent is; or the
// place of its frame among the latest that its parent's frame has had; or else the frame, after those places.
static struct error *put_tree(struct packer *packer, const struct profile *profile) {
    enum {
        LATEST = 4
    };
    const struct tree *tree = &profile->tree;
    AUTO_FREE uint32_t (*callees)[LATEST] = calloc(profile->frames.count, sizeof(*callees));
    if (!callees)
        return &error_no_memory;
    packer_add_number(packer, tree->cells.count);
    for (uint32_t i = 0, caller = 0; i < tree->cells.count; i++) {
        uint32_t cell = tree->cells.items[i], parent = cell & ~TREE_RUN, *latest = callees[caller], place = 0;
        if (cell & TREE_RUN) {
            packer_add_number(packer, 0);
            packer_add_number(packer, i - parent);
            caller = parent == TREE_ROOT ? 0 : tree_label(tree, parent);
            continue;
        }
        for (uint32_t moved = cell; place < LATEST; place++) {
            uint32_t was = latest[place];
            latest[place] = moved;
            if ((moved = was) == cell)
                break;
        }
        packer_add_number(packer, place < LATEST ? 1 + place : LATEST + cell);
        caller = cell;
    }
    return nullptr;
}

static uint64_t zigzag(uint32_t now, uint32_t *before) {
    uint64_t number = now >= *before ? (uint64_t)(now - *before) * 2 : (uint64_t)(*before - now) * 2 - 1;
    *before = now;
    return number;
}

#define FOR_EACH_KEPT(row)                                                                                   \
    for (size_t(row) = 0; (row) < profile->rows.count; (row)++)                                              \
        if (is_kept[row])

static struct error *put_rows(struct packer *packer, const struct profile *profile,
                              const struct style *style) {
    CLEANUP(filter_deinit) struct filter filter;
    TRY(filter_init(&filter, style, profile));
    AUTO_FREE bool *is_kept = malloc(profile->rows.count + 1);
    if (!is_kept)
        return &error_no_memory;
    const struct row *rows = profile->rows.items;
    size_t count = 0;
    for (size_t row = 0; row < profile->rows.count; row++)
        count += is_kept[row] = profile_has_samples(profile, row) && filter_keeps(&filter, rows[row]);
    packer_add_number(packer, count);
    uint32_t node = 0, slice = 0;
    FOR_EACH_KEPT (row)
        packer_add_number(packer, zigzag(rows[row].node, &node));
    FOR_EACH_KEPT (row)
        packer_add_number(packer, zigzag(rows[row].slice, &slice));
    FOR_EACH_KEPT (row)
        packer_add_number(packer, rows[row].thread);
    for (size_t metric = 0; metric < profile->metric_count; metric++) {
        FOR_EACH_KEPT (row)
            packer_add_number(packer, profile_amount(profile, row, metric)->samples);
        if (profile->metrics[metric].sample_weight)
            continue;
        FOR_EACH_KEPT (row)
            packer_add_number(packer, profile_amount(profile, row, metric)->weight);
    }
    return nullptr;
}

struct error *html_write(const struct profile *profile, size_t metric, const struct style *style, FILE *out) {
    (void)metric;
    CLEANUP(packer_deinit) struct packer packer;
    TRY(packer_init(&packer, out, true));
    const uint8_t *placeholder = memmem(viewer_page, sizeof(viewer_page), PLACEHOLDER, strlen(PLACEHOLDER));
    fwrite(viewer_page, 1, (size_t)(placeholder - viewer_page), out);
    put_facts(&packer, profile, style);
    put_names(&packer, profile);
    TRY(put_tree(&packer, profile));
    TRY(put_rows(&packer, profile, style));
    TRY(packer_finish(&packer));
    const uint8_t *rest = placeholder + strlen(PLACEHOLDER);
    fwrite(rest, 1, (size_t)(viewer_page + sizeof(viewer_page) - rest), out);
    return nullptr;
}
