// A file that is being read, which may be gzipped.
#pragma once

#include <zlib.h>

#include "base/error.h"
#include "base/text.h"

struct input {
    const char *path;
    gzFile file;
    struct text buffer; // what has been read and not yet dropped
    uint64_t dropped;   // bytes
    bool is_at_end;
};

// Reads the first part too. Call input_deinit() whatever happens.
[[nodiscard]] struct error *input_open(struct input *input, const char *path);
void input_deinit(struct input *input);

// Drops that many bytes from the buffer's start, and appends more.
[[nodiscard]] struct error *input_advance(struct input *input, size_t used);

// For a profile that has reached its memory limit.
[[nodiscard]] struct error *input_too_large(const char *path, size_t memory_limit);
