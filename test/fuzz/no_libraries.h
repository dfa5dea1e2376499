// Stands in for the lookups of an event's name in libpfm4 and in the symbols of every loaded library, which
// would make each run a thousand times as long. Neither parses the name, and elf_fuzz.c has the second.
#pragma once

#include "event/event.h"
#include "event/families.h"
#include "native/search.h"

static struct error *know_nothing(struct lookup *lookup, const char *text, struct event *event) {
    (void)lookup, (void)text, (void)event;
    return nullptr;
}

// NOLINTBEGIN(misc-definitions-in-headers): each target is one file
const struct family vendor_family = {know_nothing};

void vendor_close(struct loaded_libpfm *libpfm) {
    (void)libpfm;
}

struct error *symbol_search(const char *library, const char *name, struct found_symbol *symbol) {
    if (strlen(name) % 2 == 0) {
        *symbol = (struct found_symbol){library ? 0 : 0x1000, 8, 0x100, name[0] == 'f', name[0] == 'i'};
        text_add(&symbol->path, "/lib/library.so");
    }
    return nullptr;
}
// NOLINTEND(misc-definitions-in-headers)
