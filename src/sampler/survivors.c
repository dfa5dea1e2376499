#include "sampler/survivors.h"

#include "base/hash.h"

enum {
    FIRST_PRUNING = 1024
};

void survivors_init(struct survivors *survivors, struct engine *engine, size_t bytes) {
    *survivors = (struct survivors){engine, .limit = MAX(bytes / sizeof(struct survivor), FIRST_PRUNING),
                                    .next_pruning = FIRST_PRUNING};
}

static void release(const struct survivors *survivors, const struct survivor *survivor) {
    survivors->engine->ops->release(survivors->engine, survivor->object);
}

static enum fate fate_of(const struct survivors *survivors, const struct survivor *survivor) {
    return survivors->engine->ops->judge(survivors->engine, survivor->object);
}

void survivors_clear(struct survivors *survivors) {
    for (size_t i = 0; i < survivors->all.count; i++)
        release(survivors, &survivors->all.items[i]);
    vec_deinit(&survivors->all);
    survivors->halvings = 0;
}

static bool passes(struct survivors *survivors, struct survivor *survivor, unsigned halvings) {
    survivor->weight <<= halvings;
    return random_next(&survivors->random) % (UINT64_C(1) << halvings) == 0;
}

static void prune(struct survivors *survivors, unsigned halvings) {
    size_t kept = 0;
    for (size_t i = 0; i < survivors->all.count; i++) {
        struct survivor *survivor = &survivors->all.items[i];
        if (fate_of(survivors, survivor) != FATE_DEAD && passes(survivors, survivor, halvings))
            survivors->all.items[kept++] = *survivor;
        else
            release(survivors, survivor);
    }
    survivors->all.count = kept;
}

static void make_room(struct survivors *survivors) {
    prune(survivors, 0);
    if (survivors->all.count > survivors->limit / 4 * 3) {
        prune(survivors, 1);
        survivors->halvings++;
    } else if (survivors->halvings && survivors->all.count < survivors->limit / 4) {
        survivors->halvings--;
    }
    survivors->next_pruning = MIN(MAX(2 * survivors->all.count, FIRST_PRUNING), survivors->limit);
}

void survivors_add(struct survivors *survivors, struct survivor survivor) {
    if (survivors->all.count >= survivors->next_pruning)
        make_room(survivors);
    if (!passes(survivors, &survivor, survivors->halvings) || !vec_push(&survivors->all, survivor))
        release(survivors, &survivor);
}

void survivors_count(struct survivors *survivors, struct profile *profile, bool by_stack) {
    if (!survivors->engine)
        return;
    size_t metric = survivors->engine->metric;
    if (by_stack)
        profile_clear_metric(profile, metric);
    profile->metrics[metric].total = (struct amount){0};
    for (size_t i = 0; i < survivors->all.count; i++) {
        const struct survivor *survivor = &survivors->all.items[i];
        struct amount amount = {1, survivor->weight};
        if (fate_of(survivors, survivor) != FATE_ALIVE)
            continue;
        if (by_stack)
            profile_spread(profile, survivor->row, survivor->time, 0, metric, amount);
        else
            amount_add(&profile->metrics[metric].total, amount);
    }
}
