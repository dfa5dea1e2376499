#include "engine/alloc_weight.h"

// exp(-bytes / interval), squared up from a small part so that it needs no libm.
static double chance_to_pass(uint64_t bytes, uint64_t interval) {
    double part = (double)bytes / (double)interval;
    unsigned halvings = 0;
    while (part > 1.0 / 1024) {
        part /= 2;
        halvings++;
    }
    double chance = 1 - part * (1 - part / 2 * (1 - part / 3));
    while (halvings-- > 0)
        chance *= chance;
    return chance;
}

// The chance that a shortened distance passes what an unshortened one passes by chance `plain`. It is the
// mean over the places in the last object at which its sample may have fallen.
static double shortened(double plain, double last) {
    enum {
        PLACES = 32
    };
    double sum = 0;
    for (int place = 0; place < PLACES; place++) {
        double rest = last / (1 - (place + 0.5) / PLACES * (1 - last));
        sum += MAX(plain - rest, 0) + plain * rest;
    }
    return sum / PLACES;
}

uint64_t alloc_weight(struct allocation allocation, uint64_t interval) {
    double passes = chance_to_pass(allocation.size, interval);
    if (allocation.last_size > interval / 1024) {
        double last = chance_to_pass(allocation.last_size, interval),
               gap = chance_to_pass(allocation.gap, interval);
        double before = shortened(gap, last);
        passes = before > 1e-100 ? shortened(gap * passes, last) / before : passes;
    }
    return passes < 1 ? (uint64_t)((double)allocation.size / (1 - passes) + 0.5) : interval;
}
