// Writing a file so that readers see the old content or the whole new one, and a failure spoils neither.
// A device or a pipe is written directly. What another user may have planted under the name is refused.
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

struct atomic_file {
    FILE *stream;
    const char *path;
    struct text target;
    struct text temporary; // empty when writing directly
    char *buffer;
    off_t kept; // the size to go back to if an addition is not committed, or 0
};

// Whether atomic_file_open() can be expected to work. Leaves nothing behind.
[[nodiscard]] struct error *atomic_file_check(const char *path);

// Whether the path is that of a device or a pipe, where a second write does not replace the first.
bool atomic_file_is_direct(const char *path);

// path must outlive the file. Call atomic_file_deinit() whatever happens.
[[nodiscard]] struct error *atomic_file_open(struct atomic_file *file, const char *path);
// The same, but adds to the end of a file of our own. If the process is killed meanwhile, a part of that
// stays.
[[nodiscard]] struct error *atomic_file_open_end(struct atomic_file *file, const char *path);
// Reports any write to the stream that failed.
[[nodiscard]] struct error *atomic_file_commit(struct atomic_file *file);
// Drops what was not committed.
void atomic_file_deinit(struct atomic_file *file);
