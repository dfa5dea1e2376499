#include "os/lockers.h"

#include <sys/mman.h>

#include "os/process.h"

enum {
    IN_A_ROW = 64,
    CACHE_LINE = 64
};

struct error *lockers_init(struct lockers *lockers, size_t count, size_t size) {
    size_t row_count = align_up(count, IN_A_ROW) / IN_A_ROW;
    *lockers =
        (struct lockers){calloc(row_count, sizeof(*lockers->rows)), row_count, align_up(size, CACHE_LINE)};
    return lockers->rows ? nullptr : &error_no_memory;
}

void lockers_deinit(struct lockers *lockers) {
    for (size_t i = 0; lockers->rows && i < lockers->row_count; i++) {
        if (lockers->rows[i])
            munmap(lockers->rows[i], IN_A_ROW * lockers->size);
    }
    free((void *)lockers->rows);
}

void *lockers_get(const struct lockers *lockers, size_t number) {
    char *_Atomic *place = &lockers->rows[number / IN_A_ROW];
    char *row = atomic_load(place), *fresh = row ? nullptr : process_reserve(IN_A_ROW * lockers->size);
    if (fresh && atomic_compare_exchange_strong(place, &row, fresh))
        row = fresh;
    else if (fresh)
        munmap(fresh, IN_A_ROW * lockers->size);
    return row ? row + number % IN_A_ROW * lockers->size : nullptr;
}
