// Finds a symbol by its name, which may be mangled or not, among the loaded libraries or in a file.
#pragma once

#include "base/error.h"
#include "base/text.h"

struct found_symbol {
    uintptr_t address; // in this process, or 0 if its file is not loaded
    uint64_t size, file_offset;
    bool is_function, is_indirect; // the second if the loader chooses among several functions
    struct text path;              // empty if there is no such symbol
};

// `library` is a path, or the start of a loaded library's file name, or null for any that is loaded. An empty
// name finds only the file. Fails if the name fits several functions of one library.
[[nodiscard]] struct error *symbol_search(const char *library, const char *name, struct found_symbol *symbol);
