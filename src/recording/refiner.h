// What `precise` does before a recording: it samples for a moment, has coarsely recorded code thrown away if
// any is hot, and waits until the compilers have caught up.
#pragma once

#include "recording/recording.h"

struct refiner;

enum refiner_wish {
    REFINER_WAIT,
    REFINER_DISCARD_ALL,     // compiled code; the JVM may not oblige
    REFINER_DISCARD_CLASSES, // the code of these classes
    REFINER_DONE,
};

#define REFINER_PERIOD (300 * NS_PER_MS)

// It samples until it is destroyed.
[[nodiscard]] struct error *refiner_create(struct java *java, struct refiner **refiner);
void refiner_destroy(struct refiner *refiner);

// Call this every REFINER_PERIOD. The names of the hot classes are added to `classes`.
enum refiner_wish refiner_step(struct refiner *refiner, struct strings *classes);
