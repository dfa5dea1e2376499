// Having the JVM throw compiled code away, by the one supported means: retransforming classes, unchanged.
#pragma once

#include "base/strings.h"
#include "java/java.h"

// With no classes, all code goes, if the JVM does not know what depends on what or can be made to forget.
// That takes its symbol table.
//
// Otherwise the code of these classes goes, and of whatever has inlined them. A class is left out if some
// thread is in a method of its that has a loop: the JVM would never compile that activation again, and it may
// be endless.
//
// Call it on a thread that the JVM does not know.
[[nodiscard]] struct error *recompile(struct java *java, const struct strings *classes);
