// The weights, against a simulation of the JVM's two ways to draw.
#include "engine/alloc_weight.h"

#include "unit.h"

enum {
    INTERVAL = 512 << 10,
    KINDS = 3,
};

// By counting trials, so that it shares no formula with the weights.
static uint64_t draw(void) {
    enum {
        STEPS = 256
    };
    uint64_t steps = 0;
    while (random_below(STEPS))
        steps++;
    return steps * (INTERVAL / STEPS) + random_below(INTERVAL / STEPS) + 1;
}

// Each kind of object gets about as many bytes, in runs.
static void simulate(const uint64_t sizes[KINDS], bool shortens) {
    uint64_t truth[KINDS] = {}, estimate[KINDS] = {}, left = draw(), gap = 0, last_size = 0;
    for (int run = 0; run < 24000; run++) {
        size_t kind = random_below(KINDS);
        uint64_t size = sizes[kind], count = MAX(2 * (uint64_t)INTERVAL / size, 1);
        truth[kind] += size * count;
        for (uint64_t passed; (passed = (left - 1) / size) < count; count -= passed + 1) {
            gap += passed * size;
            estimate[kind] +=
                alloc_weight((struct allocation){size, last_size, shortens ? gap : 0}, INTERVAL);
            uint64_t rest = (passed + 1) * size - left;
            left = draw();
            left -= shortens && left > rest ? rest : 0;
            last_size = shortens ? size : 0;
            gap = 0;
        }
        left -= count * size;
        gap += count * size;
    }
    for (size_t kind = 0; kind < KINDS; kind++)
        assert_in_range(estimate[kind], truth[kind] / 100 * 97, truth[kind] / 100 * 103);
}

TEST(no_size_is_favoured) {
    static const uint64_t mixes[][KINDS] = {
        {16, 4096, 1 << 20}, {24, INTERVAL, 30 << 20}, {100000, 200000, 700000}};
    for (size_t i = 0; i < ARRAY_SIZE(mixes); i++) {
        simulate(mixes[i], false);
        simulate(mixes[i], true);
    }
}

TEST(the_extremes) {
    assert_int_equal(alloc_weight((struct allocation){16}, 1), 16);
    assert_int_equal(alloc_weight((struct allocation){UINT64_C(16) << 30}, 1), UINT64_C(16) << 30);
    assert_in_range(alloc_weight((struct allocation){16}, 1 << 30), (1 << 30) - 100, (1 << 30) + 100);
    assert_in_range(alloc_weight((struct allocation){16, 1 << 30, UINT64_MAX}, 4096), 4096, 4112);
}

RUN_TESTS(CASE(no_size_is_favoured), CASE(the_extremes))
