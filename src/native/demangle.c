#include "native/demangle.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <libiberty/safe-ctype.h>

// The Rust demangler classifies characters with this table. libiberty's own copy lacks the linking
// exception that the demanglers have, so the classes that it asks about are defined here.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
const unsigned short _sch_istable[256] = {
    ['0' ... '9'] = _sch_isdigit,
    ['A' ... 'Z'] = _sch_isupper,
    ['a' ... 'z'] = _sch_islower,
};

static void append(const char *piece, size_t length, void *out) {
    text_append(out, piece, length);
}

bool demangle(const char *symbol, struct text *out) {
    // Rust first: its older names are valid C++ names too, but unreadable as such.
    static typeof(&rust_demangle_callback)
        const demanglers[] = {rust_demangle_callback, cplus_demangle_v3_callback};
    size_t begin = out->bytes.count;
    for (size_t i = 0; i < ARRAY_SIZE(demanglers); i++) {
        if (demanglers[i](symbol, DMGL_NO_OPTS, append, out))
            return true;
        out->bytes.count = begin;
        text_add(out, "");
    }
    return false;
}
