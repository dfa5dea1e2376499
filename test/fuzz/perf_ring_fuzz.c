// The kernel's ring of records. The first three words are the sample's fields, the tail and the length.
#include "fuzz.h"
#include "perf/ring.h"

enum {
    RING_SIZE = 2048
};

FUZZ {
    struct cursor input = cursor_over((uintptr_t)data, size);
    static struct perf_event_mmap_page page;
    AUTO_FREE char *memory = calloc(1, RING_SIZE);
    struct perf_ring ring = {&page, memory, RING_SIZE, PERF_SAMPLE_FIELDS | cursor_unsigned(&input, 8)};
    page.data_tail = cursor_unsigned(&input, 8) / 16 * 8;
    page.data_head = page.data_tail + cursor_unsigned(&input, 8) % RING_SIZE / 8 * 8;
    cursor_read(&input, MIN(cursor_left(&input), RING_SIZE), memory);

    struct perf_switch last;
    REQUIRE(!perf_ring_last_switch(&ring, &last) || last.kernel_count <= PERF_MAX_KERNEL_FRAMES);
    uint64_t kernel[PERF_MAX_KERNEL_FRAMES];
    for (struct perf_record record; perf_ring_take(&ring, &record, kernel);)
        REQUIRE(record.kind == PERF_THROTTLED || record.kernel_count <= PERF_MAX_KERNEL_FRAMES);
    REQUIRE(perf_ring_head(&ring) == ring.page->data_tail);
    return 0;
}
