#include "watch/pace.h"

#include "base/hash.h"

void pace_begin(struct pace *pace, uint64_t now) {
    pace->covered = pace->random = now;
    pace->paid = 0;
    pace_charge(pace, now, 0);
}

// A look that has been put off also stands for half of the next rest, so that a recording which ends at any
// moment has on average all its time.
uint64_t pace_take(struct pace *pace, uint64_t now) {
    uint64_t intervals = (now + pace->lead - pace->covered) / pace->interval + 1;
    pace->covered += intervals * pace->interval;
    return intervals;
}

bool pace_charge(struct pace *pace, uint64_t now, uint64_t work) {
    pace->paid = MAX(pace->paid, now) + work * pace->rest;
    uint64_t allowed = pace->paid - MIN(pace->paid, pace->burst * pace->rest);
    bool is_put_off = allowed > MAX(pace->covered, now) + pace->interval;
    pace->due = MAX(pace->covered, is_put_off ? allowed : 0) + random_next(&pace->random) % pace->interval;
    pace->lead = is_put_off ? (allowed - now) / 2 : 0;
    return is_put_off;
}
