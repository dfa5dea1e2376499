#include "made_up_ring.h"

static struct made_up_ring made;
static uint64_t kernel[PERF_MAX_KERNEL_FRAMES];

TEST(records_are_read_wherever_they_wrap) {
    for (uint64_t round = 1; round < 5000; round++) {
        bool has_extras = random_below(2);
        struct perf_ring ring =
            made_up_ring(&made, has_extras ? PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD |
                                                 PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC
                                           : 0);
        struct perf_record sent = {.kernel_count = (uint32_t)random_below(200),
                                   .time = round,
                                   .reading.times = {round + 1, round + 2}},
                           record;
        size_t count = 1 + random_below(PERF_MAX_GROUP);
        for (size_t i = 0; i < count; i++)
            sent.reading.values[i] = random_below(UINT64_MAX);
        if (has_extras) {
            sent.pc = 3, sent.period = 4, sent.latency = 5;
            sent.access = (struct perf_access){6, 7};
        }
        put_header(&made, PERF_RECORD_UNTHROTTLE, 0);
        put_lost(&made, round);
        put_sample(&made, &sent, count);
        put_header(&made, PERF_RECORD_THROTTLE, 0);

        assert_true(perf_ring_take(&ring, &record, kernel) && record.kind == PERF_LOST &&
                    record.lost == round);
        assert_memory_equal(&record.reading, &sent.reading, sizeof(sent.reading));
        assert_true(perf_ring_take(&ring, &record, kernel) && record.kind == PERF_OVERFLOW);
        assert_memory_equal(&record.pc, &sent.pc, sizeof(sent) - offsetof(struct perf_record, pc));
        assert_int_equal(record.kernel_count, MIN(sent.kernel_count, PERF_MAX_KERNEL_FRAMES));
        for (size_t i = 0; i < record.kernel_count; i++)
            assert_int_equal(kernel[i], MADE_UP_KERNEL + i);
        assert_true(perf_ring_take(&ring, &record, kernel) && record.kind == PERF_THROTTLED);
        assert_false(perf_ring_take(&ring, &record, kernel));
    }
}

TEST(garbage_is_consumed) {
    struct perf_ring ring = made_up_ring(&made, 0);
    for (int round = 0; round < 5000; round++) {
        for (size_t words = random_below(100); words > 0; words--) {
            if (random_below(2))
                put_word(&made, random_below(UINT64_MAX));
            else
                put_header(&made, (uint32_t)random_below(10), random_below(10));
        }
        struct perf_record record;
        for (int taken = 0; perf_ring_take(&ring, &record, kernel); taken++)
            assert_true(taken < 100);
        assert_int_equal(perf_ring_head(&ring), ring.page->data_tail);
    }
}

RUN_TESTS(CASE(records_are_read_wherever_they_wrap), CASE(garbage_is_consumed))
