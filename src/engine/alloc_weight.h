// How many bytes a sampled allocation stands for: its size, divided by its chance of being sampled.
//
// The JVM draws the distance to the next sample from an exponential distribution. JDK 11 then shortens it by
// what was left of the last sampled object, where it can. So there the bytes after a large object have a
// better chance.
#pragma once

#include "base/util.h"

struct allocation {
    uint64_t size;
    // Where the JVM shortens the distance; otherwise both are 0.
    uint64_t last_size, gap; // of the thread's last sampled object, and from its end to this one's start
};

uint64_t alloc_weight(struct allocation allocation, uint64_t interval);
