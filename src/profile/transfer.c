#include "profile/transfer.h"

#include <string.h>

#include "base/cursor.h"

#define PART(array) {(array).items, vec_bytes(&(array))}

void transfer_describe(const struct profile *profile, struct transfer *transfer) {
    *transfer = (struct transfer){.parts = {
                                      {transfer->sizes, sizeof(transfer->sizes)},
                                      {(void *)profile->metrics, TRANSFER_FACTS},
                                      PART(profile->strings.bytes),
                                      PART(profile->functions),
                                      PART(profile->frames),
                                      PART(profile->threads),
                                      PART(profile->tree.cells),
                                      PART(profile->rows),
                                      PART(profile->amounts),
                                      PART(profile->unnamed),
                                      PART(profile->labels),
                                      PART(profile->journal),
                                  }};
    for (size_t i = 0; i < TRANSFER_ARRAYS; i++)
        transfer->sizes[i] = transfer->parts[2 + i].iov_len;
}

struct reader {
    struct profile *profile;
    VEC(uint32_t) strings; // the new id of each
};

static void reader_deinit(struct reader *reader) {
    vec_deinit(&reader->strings);
}

static bool read_strings(struct reader *reader, struct cursor part) {
    const char *at = (const char *)part.position, *end = (const char *)part.end;
    bool is_sound = !part.failed && vec_push(&reader->strings, 0);
    for (size_t length; is_sound && at < end; at += length + 1) {
        uint32_t id;
        length = strnlen(at, (size_t)(end - at));
        is_sound =
            profile_string(reader->profile, (struct name){at, length}, &id) && vec_push(&reader->strings, id);
    }
    return is_sound;
}

static bool renumber(const struct reader *reader, uint32_t *string) {
    if (*string >= reader->strings.count)
        return false;
    *string = reader->strings.items[*string];
    return true;
}

static void settle_flag(bool *flag) {
    *flag = *(const uint8_t *)flag != 0;
}

static bool check_metric(struct metric *metric, size_t number) {
    METRIC_SET(metric->name, metric->name);
    METRIC_SET(metric->generic_name, metric->generic_name);
    METRIC_SET(metric->filter, metric->filter);
    METRIC_SET(metric->mechanism, metric->mechanism);
    METRIC_SET(metric->fallback, metric->fallback);
    METRIC_SET(metric->failure, metric->failure);
    for (size_t i = 0; i < MAX_BROKEN_CAUSES; i++)
        METRIC_SET(metric->broken[i].cause, metric->broken[i].cause);
    settle_flag(&metric->is_cpu_time);
    settle_flag(&metric->is_hardware);
    settle_flag(&metric->in_user);
    settle_flag(&metric->in_kernel);
    return metric->after_leader <= number && metric->unit <= UNIT_BYTES;
}

static bool check_names(const struct reader *reader) {
    struct profile *profile = reader->profile;
    METRIC_SET(profile->clock, profile->clock);
    bool is_sound = in_range(profile->metric_count, 1, MAX_METRICS + 1) && profile->functions.count &&
                    profile->frames.count && profile->threads.count && renumber(reader, &profile->command) &&
                    renumber(reader, &profile->runtime) && renumber(reader, &profile->process);
    for (size_t i = 0; is_sound && i < profile->metric_count; i++)
        is_sound = check_metric(&profile->metrics[i], i);
    for (size_t i = 0; is_sound && i < profile->functions.count; i++) {
        struct function *function = &profile->functions.items[i];
        is_sound = renumber(reader, &function->owner) && renumber(reader, &function->name) &&
                   renumber(reader, &function->signature);
    }
    for (size_t i = 0; is_sound && i < profile->unnamed.count; i++)
        is_sound = profile->unnamed.items[i].function < profile->functions.count;
    return is_sound;
}

static bool check_threads(const struct reader *reader) {
    struct profile *profile = reader->profile;
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < profile->labels.count; i++) {
        struct label *label = &profile->labels.items[i];
        is_sound =
            renumber(reader, &label->key) && renumber(reader, &label->value) && label->outer < MAX(i, 1);
        for (uint32_t outer = label->outer, depth = 1; is_sound && outer;
             outer = profile->labels.items[outer].outer)
            is_sound = ++depth <= MAX_LABELS;
    }
    for (size_t i = 0; is_sound && i < profile->threads.count; i++) {
        struct profile_thread *thread = &profile->threads.items[i];
        is_sound = renumber(reader, &thread->name) && renumber(reader, &thread->process) &&
                   thread->label < profile->labels.count;
    }
    return is_sound;
}

static bool is_node(const struct tree *tree, uint32_t node) {
    return node < tree->cells.count && !(tree->cells.items[node] & TREE_RUN);
}

// Whatever a frame or a node leads to comes before it, so every walk ends.
static bool check_stacks(const struct profile *profile) {
    const struct tree *tree = &profile->tree;
    AUTO_FREE uint32_t *frame_depths = calloc(profile->frames.count + 1, sizeof(uint32_t));
    AUTO_FREE uint32_t *depths = calloc(tree->cells.count + 1, sizeof(uint32_t));
    if (!frame_depths || !depths || tree->cells.count > TREE_RUN || is_node(tree, TREE_ROOT))
        return false;
    for (size_t i = 0; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        if (frame->function >= profile->functions.count || frame->outer >= MAX(i, 1) ||
            frame->kind > FRAME_MARKER)
            return false;
        frame_depths[i] = frame_depths[frame->outer] + (i > 0);
    }
    for (uint32_t i = 0; i < tree->cells.count; i++) {
        uint32_t cell = tree->cells.items[i], value = cell & ~TREE_RUN;
        if (cell & TREE_RUN
                ? value != TREE_ROOT && (value >= i || !is_node(tree, value))
                : !in_range(value, 1, profile->frames.count) ||
                      (depths[i] = depths[tree_parent(tree, i)] + frame_depths[value]) > DEEPEST_STACK)
            return false;
    }
    for (size_t i = 0; i < profile->rows.count; i++) {
        if (!is_node(tree, profile->rows.items[i].node) ||
            profile->rows.items[i].thread >= profile->threads.count ||
            profile->rows.items[i].slice >= MAX_SLICES)
            return false;
    }
    for (size_t i = 0; i < profile->journal.count; i++) {
        const struct occurrence *occurrence = &profile->journal.items[i];
        if (!is_node(tree, occurrence->node) || occurrence->thread >= profile->threads.count ||
            occurrence->metric >= profile->metric_count)
            return false;
    }
    return profile->amounts.count == profile->rows.count * profile->metric_count;
}

#define TAKE(array, size)                                                                                    \
    (part = cursor_take(&all, size),                                                                         \
     !part.failed && vec_append(&(array), (const void *)part.position, (size) / VEC_ITEM_SIZE(&(array))))

struct error *transfer_read(const char *bytes, size_t size, struct profile *profile) {
    *profile = (struct profile){};
    CLEANUP(reader_deinit) struct reader reader = {profile};
    struct cursor all = cursor_over((uintptr_t)bytes, size), part;
    uint64_t sizes[TRANSFER_ARRAYS];
    bool is_sound = cursor_read(&all, sizeof(sizes), sizes) &&
                    cursor_read(&all, TRANSFER_FACTS, (char *)profile + offsetof(struct profile, metrics)) &&
                    read_strings(&reader, cursor_take(&all, sizes[0])) &&
                    TAKE(profile->functions, sizes[1]) && TAKE(profile->frames, sizes[2]) &&
                    TAKE(profile->threads, sizes[3]) && TAKE(profile->tree.cells, sizes[4]) &&
                    TAKE(profile->rows, sizes[5]) && TAKE(profile->amounts, sizes[6]) &&
                    TAKE(profile->unnamed, sizes[7]) && TAKE(profile->labels, sizes[8]) &&
                    TAKE(profile->journal, sizes[9]) && check_threads(&reader) && check_names(&reader) &&
                    check_stacks(profile);
    return is_sound ? nullptr
                    : error_create("the profile that the agent sent is malformed, or memory is short");
}
