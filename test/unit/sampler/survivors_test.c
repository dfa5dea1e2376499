#include "sampler/survivors.h"

#include "unit.h"

enum {
    OBJECTS = 200000,
    WEIGHT = 1000,
};

static struct {
    enum fate fate;
    unsigned releases;
} objects[OBJECTS];

static enum fate judge(struct engine *engine, struct tracked object) {
    (void)engine;
    assert_int_equal(objects[object.reference].releases, 0);
    return objects[object.reference].fate;
}

static void release(struct engine *engine, struct tracked object) {
    (void)engine;
    objects[object.reference].releases++;
}

// One object in ten lasts. The rest die at the next collection.
static void run(size_t room, uint64_t percent_off) {
    static const struct engine_ops ops = {.judge = judge, .release = release};
    CLEANUP(profile_deinit) struct profile profile;
    struct survivors survivors;
    size_t row;
    uint64_t truth = 0;
    assert_ok(profile_init(&profile, 1, SIZE_MAX));
    assert_true(profile_place(
        &profile, (struct sighting){.path = (uint32_t[2]){profile.lost_frame}, .length = 1}, &row));
    struct row place = profile.rows.items[row];
    survivors_init(&survivors, &(struct engine){&ops}, room * sizeof(struct survivor));
    for (size_t made = 0, collected = 0; made < OBJECTS;) {
        objects[made].fate = FATE_OPEN;
        objects[made].releases = 0;
        survivors_add(&survivors, (struct survivor){{made}, place, .time = made * 50000, .weight = WEIGHT});
        assert_in_range(survivors.all.count, 0, room);
        if (++made % 20000)
            continue;
        for (; collected < made; collected++) {
            objects[collected].fate = random_below(10) ? FATE_DEAD : FATE_ALIVE;
            truth += objects[collected].fate == FATE_ALIVE ? WEIGHT : 0;
        }
        survivors_count(&survivors, &profile, true);
    }
    uint64_t sum = 0;
    for (row = 0; row < profile.rows.count; row++)
        sum += profile_amount(&profile, row, 0)->weight;
    assert_int_equal(sum, profile.metrics[0].total.weight);
    assert_in_range(sum, truth / 100 * (100 - percent_off), truth / 100 * (100 + percent_off));
    assert_in_range(profile.rows.count, 1, MAX_SLICES + 2);
    survivors_clear(&survivors);
    for (size_t i = 0; i < OBJECTS; i++)
        assert_int_equal(objects[i].releases, 1);
}

TEST(with_room_the_count_is_exact) {
    run(OBJECTS, 0);
}

TEST(without_room_it_is_fair) {
    run(4096, 8);
}

RUN_TESTS(CASE(with_room_the_count_is_exact), CASE(without_room_it_is_fair))
