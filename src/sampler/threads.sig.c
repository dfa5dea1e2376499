#include "sampler/threads.h"

struct thread_table thread_table;

_Atomic uint32_t *thread_place(pid_t tid) {
    unsigned longest = atomic_load(&thread_table.longest_probe);
    for (unsigned probe = 0; probe < longest; probe++) {
        _Atomic uint32_t *place = &thread_table.by_tid[((unsigned)tid + probe) % MAX_THREADS];
        uint32_t number = atomic_load(place);
        if (number && atomic_load(&thread_table.slots[number - 1].tid) == tid)
            return place;
    }
    return nullptr;
}

struct thread *thread_find(pid_t tid) {
    _Atomic uint32_t *place = thread_place(tid);
    uint32_t number = place ? atomic_load(place) : 0;
    return number ? &thread_table.slots[number - 1] : nullptr;
}
