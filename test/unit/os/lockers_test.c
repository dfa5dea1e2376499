#include <sys/mman.h>

#include "os/lockers.h"
#include "unit.h"

enum {
    COUNT = 1000,
    SIZE = 20001
};

TEST(each_keeps_its_own_bytes) {
    CLEANUP(lockers_deinit) struct lockers lockers;
    assert_ok(lockers_init(&lockers, COUNT, SIZE));
    static uint8_t last[COUNT];
    for (int round = 0; round < 5000; round++) {
        size_t number = random_below(COUNT);
        uint8_t *bytes = lockers_get(&lockers, number);
        assert_int_equal(bytes[0], last[number]);
        assert_int_equal(bytes[SIZE - 1], last[number]);
        last[number] = (uint8_t)random_below(256);
        memset(bytes, last[number], SIZE);
    }
}

TEST(one_that_is_not_written_takes_no_memory) {
    CLEANUP(lockers_deinit) struct lockers lockers;
    assert_ok(lockers_init(&lockers, COUNT, SIZE));
    for (size_t number = 0; number < COUNT; number++) {
        unsigned char is_resident;
        uintptr_t page = (uintptr_t)lockers_get(&lockers, number) & -(uintptr_t)getpagesize();
        assert_int_equal(mincore((void *)page, 1, &is_resident), 0);
        assert_false(is_resident & 1);
    }
}

RUN_TESTS(CASE(each_keeps_its_own_bytes), CASE(one_that_is_not_written_takes_no_memory))
