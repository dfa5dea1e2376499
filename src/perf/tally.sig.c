#include "perf/tally.h"

// More may have been written off than has been read so far.
static uint64_t take(uint64_t *taken, uint64_t now, double part) {
    uint64_t change = now > *taken ? tally_multiply(now - *taken, part) : 0;
    *taken += change;
    return change;
}

void tally_take(struct tally *tally, const struct tally_step *step, struct tally_result *result) {
    uint64_t enabled = take(&tally->taken.times.enabled, step->reading->times.enabled, step->part);
    uint64_t here = take(&tally->taken.times.running, step->reading->times.running, step->part);
    uint64_t running = here + take(&tally->taken_elsewhere, step->running_elsewhere, step->part);
    result->times =
        step->is_shared ? (struct counter_times){enabled, MIN(running, enabled)} : (struct counter_times){};
    result->scale = step->is_shared && running && running < enabled ? (double)enabled / (double)running : 1;
    double factor = result->scale * step->stretch;
    result->cpu_time = tally_multiply(here, factor);
    for (size_t i = 0; i < step->count; i++)
        result->values[i] =
            tally_multiply(take(&tally->taken.values[i], step->reading->values[i], step->part), factor);
}
