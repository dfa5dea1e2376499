#include "sampler/labels.h"

#include "base/hash.h"

struct label_tables label_tables;

_Atomic uint64_t *label_window(unsigned table, uint64_t key) {
    size_t begin = 0, size = LABEL_FIRST_TABLE;
    for (; table > 0; table--, size *= LABEL_GROWTH)
        begin += size;
    return label_tables.slots + begin + (hash_add(size, key) * LABEL_WINDOW & (size - 1));
}

uint32_t label_of_thread(uint64_t key) {
    unsigned tables = atomic_load_explicit(&label_tables.used, memory_order_acquire);
    for (unsigned table = 0; table < tables; table++) {
        _Atomic uint64_t *window = label_window(table, key);
        for (size_t i = 0; i < LABEL_WINDOW; i++) {
            uint64_t slot = atomic_load_explicit(&window[i], memory_order_relaxed);
            if (slot - label_of_slot(slot) == key)
                return label_of_slot(slot);
        }
    }
    return 0;
}
