#include "perf/allowance.h"

#include <stdatomic.h>
#include <sys/resource.h>

#include "os/process.h"

long perf_allowance(const struct perf_plan *plan) {
    enum {
        SHARE_OF_MAPPINGS = 8,
        SHARE_OF_DESCRIPTORS = 32
    };
    long mappings = 65530;
    struct rlimit descriptors = {};
    process_setting("vm/max_map_count", &mappings);
    getrlimit(RLIMIT_NOFILE, &descriptors);
    return plan->pages ? mappings / SHARE_OF_MAPPINGS
                       : (long)(MIN(descriptors.rlim_cur, 1U << 20) / SHARE_OF_DESCRIPTORS);
}

long perf_take(const struct perf_plan *plan, long groups) {
    static atomic_long mappings, descriptors;
    long count = groups * (long)plan->count;
    return atomic_fetch_add(plan->pages ? &mappings : &descriptors, count) + count;
}
