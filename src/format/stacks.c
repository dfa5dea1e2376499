#include "format/stacks.h"

#include <string.h>

#include "base/hash.h"
#include "format/filter.h"

// Interns the name that has been built, and clears it.
static bool take_name(struct stacks *stacks, uint32_t *id) {
    if (stacks->name.bytes.count == 0)
        text_add(&stacks->name, "[unknown]");
    bool taken = !stacks->name.failed &&
                 strings_intern(&stacks->names, text_string(&stacks->name), stacks->name.bytes.count, id);
    text_clear(&stacks->name);
    return taken;
}

static bool push_frame(struct stacks *stacks, uint32_t frame) {
    uint32_t *name = &stacks->frame_names[frame];
    if (UNLIKELY(!*name)) {
        style_name_frame(stacks->style, stacks->profile, frame, &stacks->name);
        if (!take_name(stacks, name))
            return false;
    }
    return vec_push(&stacks->path, *name);
}

static bool push_label(struct stacks *stacks, uint32_t label) {
    uint32_t *name = &stacks->label_names[label];
    if (!*name)
        style_name_label(stacks->profile, label, &stacks->name);
    return (*name || take_name(stacks, name)) && vec_push(&stacks->path, *name);
}

static bool push_thread(struct stacks *stacks, uint32_t thread) {
    const struct profile *profile = stacks->profile;
    for (uint32_t label = profile->threads.items[thread].label; label;
         label = profile->labels.items[label].outer) {
        if (!push_label(stacks, label))
            return false;
    }
    uint32_t *name = &stacks->thread_names[thread];
    if (!*name) {
        style_name_thread(stacks->profile, thread, &stacks->name);
        if (!take_name(stacks, name))
            return false;
    }
    return vec_push(&stacks->path, *name);
}

bool stacks_load_row(struct stacks *stacks, struct row row) {
    const struct profile *profile = stacks->profile;
    stacks->path.count = 0;
    for (uint32_t node = row.node; node != TREE_ROOT; node = tree_parent(&profile->tree, node)) {
        for (uint32_t frame = tree_label(&profile->tree, node); frame;
             frame = profile->frames.items[frame].outer) {
            if (!push_frame(stacks, frame))
                return false;
        }
    }
    stacks->frame_count = stacks->path.count;
    return !stacks->style->threads || push_thread(stacks, row.thread);
}

void stacks_load(struct stacks *stacks, size_t stack) {
    stacks_load_row(stacks, stacks->profile->rows.items[stacks->first_rows.items[stack]]);
}

struct amount stacks_amount(const struct stacks *stacks, size_t stack, size_t metric) {
    struct amount sum = {};
    for (uint32_t next = stacks->first_rows.items[stack] + 1; next; next = stacks->next_row[next - 1])
        amount_add(&sum, *profile_amount(stacks->profile, next - 1, metric));
    return sum;
}

double stacks_scale(const struct stacks *stacks) {
    const struct diff *diff = &stacks->style->diff;
    if (diff->as_shares && stacks->total.weight && stacks->partners_total.weight)
        return (double)stacks->partners_total.weight / (double)stacks->total.weight;
    return diff->work_before ? (double)diff->work_after / (double)diff->work_before : 1;
}

// The index has the low half of each stack's hash, and `high_halves` the rest.
struct merger {
    struct index index;
    VEC(uint32_t) high_halves;
};

static void merger_deinit(struct merger *merger) {
    index_deinit(&merger->index);
    vec_deinit(&merger->high_halves);
}

static bool merge_row(struct stacks *stacks, struct merger *merger, uint32_t row) {
    uint64_t hash = hash_bytes((const char *)stacks->path.items, vec_bytes(&stacks->path));
    struct index_probe probe = index_probe(&merger->index, hash);
    for (uint32_t id; stacks_count(stacks) && (id = index_next(&probe));) {
        if (merger->high_halves.items[id - 1] == hash >> 32) {
            uint32_t *link = &stacks->next_row[stacks->first_rows.items[id - 1]];
            stacks->next_row[row] = *link;
            *link = row + 1;
            return true;
        }
    }
    return vec_push(&merger->high_halves, (uint32_t)(hash >> 32)) && vec_push(&stacks->first_rows, row) &&
           index_insert(&merger->index, hash, (uint32_t)stacks->first_rows.count);
}

struct error *stacks_init(struct stacks *stacks, const struct profile *profile, size_t metric,
                          const struct style *style) {
    *stacks = (struct stacks){
        .profile = profile,
        .style = style,
        .metric = metric,
        .frame_names = calloc(profile->frames.count, sizeof(uint32_t)),
        .thread_names = calloc(profile->threads.count, sizeof(uint32_t)),
        .label_names = calloc(profile->labels.count, sizeof(uint32_t)),
        .next_row = calloc(profile->rows.count, sizeof(uint32_t)),
    };
    if (!stacks->frame_names || !stacks->thread_names || !stacks->label_names || !stacks->next_row)
        return &error_no_memory;
    CLEANUP(merger_deinit) struct merger merger = {};
    CLEANUP(filter_deinit) struct filter filter;
    TRY(filter_init(&filter, style, profile));
    for (uint32_t row = 0; row < profile->rows.count; row++) {
        struct amount amount = *profile_amount(profile, row, metric),
                      partner = *profile_amount(profile, row, style_partner(style, profile, metric));
        if (!(amount.weight | partner.weight) || !filter_keeps(&filter, profile->rows.items[row]))
            continue;
        if (!stacks_load_row(stacks, profile->rows.items[row]) || !merge_row(stacks, &merger, row))
            return &error_no_memory;
        amount_add(&stacks->total, amount);
        amount_add(&stacks->partners_total, partner);
    }
    return nullptr;
}

void stacks_deinit(struct stacks *stacks) {
    strings_deinit(&stacks->names);
    free(stacks->frame_names);
    free(stacks->thread_names);
    free(stacks->label_names);
    text_deinit(&stacks->name);
    vec_deinit(&stacks->first_rows);
    free(stacks->next_row);
    vec_deinit(&stacks->path);
}

static bool is_remark(const struct stacks *stacks, uint32_t name) {
    const char *text = strings_text(&stacks->names, name);
    return strcmp(text, "[" UNSPLIT_NAME "]") == 0 || strcmp(text, "[" RUNNING_NAME "]") == 0;
}

size_t stacks_own_place(const struct stacks *stacks) {
    size_t own = 0;
    while (own + 1 < stacks->frame_count && is_remark(stacks, stacks->path.items[own]))
        own++;
    return own;
}

struct frame_sum *stacks_sum_frames(struct stacks *stacks, size_t metric) {
    struct frame_sum *sums = calloc(strings_count(&stacks->names), sizeof(*sums));
    for (size_t i = 0; sums && i < stacks_count(stacks); i++) {
        struct amount amount = stacks_amount(stacks, i, metric);
        stacks_load(stacks, i);
        const uint32_t *path = stacks->path.items;
        amount_add(&sums[path[stacks_own_place(stacks)]].self, amount);
        for (size_t place = 0; place < stacks->path.count; place++) {
            struct frame_sum *sum = &sums[path[place]];
            sum->name = path[place];
            if (sum->last_stack != i + 1)
                amount_add(&sum->total, amount);
            sum->last_stack = i + 1;
        }
    }
    return sums;
}
