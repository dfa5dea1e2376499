// When to look at threads from outside.
//
// Time is cut into intervals, and each has one look, at a random moment, so that nothing periodic can fall
// into step. Looks that would cost too much are left out, and the next one stands for their intervals too.
#pragma once

#include "base/util.h"

// Times are on CLOCK_MONOTONIC.
struct pace {
    uint64_t interval;
    uint64_t rest;  // for each nanosecond of work, so many must pass
    uint64_t burst; // of work, that may be done in advance

    uint64_t covered; // the end of the last interval that has had its look
    uint64_t paid;    // when the work so far will have been paid for
    uint64_t due;     // of the next look
    uint64_t lead;    // half of the last enforced rest
    uint64_t random;
};

// The first three members must be set.
void pace_begin(struct pace *pace, uint64_t now);

// How many intervals a look stands for that is taken now, when it is due or later.
uint64_t pace_take(struct pace *pace, uint64_t now);

// Sets when the next is due. Returns whether that has been put off.
bool pace_charge(struct pace *pace, uint64_t now, uint64_t work);
