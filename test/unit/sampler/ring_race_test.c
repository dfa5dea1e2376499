// Built with ThreadSanitizer.
#include <pthread.h>
#include <sched.h>

#include "sampler/ring.h"
#include "unit.h"

enum {
    WRITERS = 16,
    RECORDS = 10000
};

struct record {
    uint32_t writer, serial, length;
    uint8_t bytes[];
};

static struct ring ring;
static uint32_t received[WRITERS], total;

static void *write_records(void *number) {
    uint64_t seed = (uintptr_t)number;
    for (uint32_t serial = 0; serial < RECORDS; serial++) {
        uint32_t length = (uint32_t)(random_next(&seed) % 200);
        struct record *record;
        while (!(record = ring_reserve(&ring, sizeof(*record) + length)))
            sched_yield();
        *record = (struct record){(uint32_t)(uintptr_t)number, serial, length};
        memset(record->bytes, (int)(serial | 1), length);
        if (serial % 64 == 0)
            sched_yield();
        ring_commit(record, sizeof(*record) + length);
    }
    return nullptr;
}

static void check(const void *bytes, void *context) {
    const struct record *record = bytes;
    (void)context;
    assert_int_equal(record->serial, received[record->writer]++);
    for (uint32_t i = 0; i < record->length; i++)
        assert_true(record->bytes[i] == (uint8_t)(record->serial | 1));
    total++;
}

TEST(each_record_arrives_once_whole_and_in_its_writers_order) {
    for (uint32_t size = 4 << 10; size <= 256 << 10; size *= 64) {
        pthread_t writers[WRITERS];
        assert_ok(ring_init(&ring, size));
        memset(received, 0, sizeof(received));
        for (uintptr_t i = 0; i < WRITERS; i++)
            pthread_create(&writers[i], nullptr, write_records, (void *)i);
        for (total = 0; total < WRITERS * RECORDS;) {
            if (!ring_drain(&ring, ring.size, check, nullptr))
                sched_yield();
        }
        for (size_t i = 0; i < WRITERS; i++)
            pthread_join(writers[i], nullptr);
        ring_deinit(&ring);
    }
}

static void ignore(const void *record, void *context) {
    (void)record, (void)context;
}

TEST(a_full_ring_refuses_and_an_emptied_one_starts_again) {
    assert_ok(ring_init(&ring, 4096));
    void *first = nullptr, *record;
    size_t count = 0;
    for (; (record = ring_reserve(&ring, 100)); count++) {
        first = first ? first : record;
        ring_commit(record, 100);
    }
    assert_int_equal(count, 4096 / 112);
    assert_int_equal(ring_drain(&ring, ring.size, ignore, nullptr), count * 112);
    assert_ptr_equal(ring_reserve(&ring, 100), first);
    ring_deinit(&ring);
}

RUN_TESTS(CASE(each_record_arrives_once_whole_and_in_its_writers_order),
          CASE(a_full_ring_refuses_and_an_emptied_one_starts_again))
