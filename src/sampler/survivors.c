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
    survivors->judged_until = survivors->halvings = 0;
}

// Garbage fills the table again and again, and must not cost the old ones a new trial each time.
static bool passes(struct survivors *survivors, struct survivor *survivor) {
    unsigned more = survivors->halvings - MIN(survivors->halvings, survivor->halvings);
    survivor->halvings += more;
    survivor->weight <<= more;
    return !more || random_next(&survivors->random) % (UINT64_C(1) << more) == 0;
}

static void prune(struct survivors *survivors) {
    size_t kept = 0;
    for (size_t i = 0; i < survivors->all.count; i++) {
        struct survivor *survivor = &survivors->all.items[i];
        bool is_dead = fate_of(survivors, survivor) == FATE_DEAD;
        survivors->judged_until = MAX(survivors->judged_until, is_dead ? survivor->time : 0);
        if (!is_dead && passes(survivors, survivor))
            survivors->all.items[kept++] = *survivor;
        else
            release(survivors, survivor);
    }
    survivors->all.count = kept;
}

static void make_room(struct survivors *survivors) {
    prune(survivors);
    if (survivors->halvings && survivors->all.count < survivors->limit / 4)
        survivors->halvings--;
    while (survivors->all.count > survivors->limit / 4 * 3) {
        survivors->halvings++;
        prune(survivors);
    }
    survivors->next_pruning = MIN(MAX(2 * survivors->all.count, FIRST_PRUNING), survivors->limit);
}

void survivors_add(struct survivors *survivors, struct survivor survivor) {
    if (survivors->all.count >= survivors->next_pruning)
        make_room(survivors);
    if (!passes(survivors, &survivor) || !vec_push(&survivors->all, survivor))
        release(survivors, &survivor);
}

void survivors_count(struct survivors *survivors, struct profile *profile, bool by_stack) {
    if (!survivors->engine)
        return;
    size_t metric = survivors->engine->metric;
    prune(survivors);
    if (by_stack)
        profile_clear_metric(profile, metric);
    profile->metrics[metric].total = (struct amount){};
    for (size_t i = 0; i < survivors->all.count; i++) {
        const struct survivor *survivor = &survivors->all.items[i];
        struct amount amount = {1, survivor->weight};
        if (survivor->time >= survivors->judged_until && fate_of(survivors, survivor) != FATE_ALIVE)
            continue;
        if (by_stack)
            profile_spread(profile, survivor->row, survivor->time, 0, metric, amount);
        else
            amount_add(&profile->metrics[metric].total, amount);
    }
}
