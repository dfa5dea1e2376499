#include "import/readers.h"

#include <string.h>

#include "format/output.h"

// A pprof file has field numbers and lengths among its first bytes, which no text has.
static bool looks_binary(const struct text *start) {
    for (size_t i = 0; i < MIN(start->bytes.count, 256); i++) {
        if ((uint8_t)start->bytes.items[i] < '\t')
            return true;
    }
    return false;
}

struct error *import_file(const char *path, size_t memory_limit, struct profile *profile,
                          struct style *seen) {
    static const char *const others[][2] = {
        {"\xff\xfe", "UTF-16 text: save it as UTF-8"},
        {"\xfe\xff", "UTF-16 text: save it as UTF-8"},
        {"FLR", "a JFR recording: hwagent reads pprof and collapsed stacks"},
        {"<!doctype", "a page: record with file=NAME.pb.gz to have a profile that can be read again"},
        {"<!DOCTYPE", "a page: hwagent reads pprof and collapsed stacks"},
    };
    *profile = (struct profile){};
    CLEANUP(input_deinit) struct input input;
    TRY(input_open(&input, path));
    bool is_binary = looks_binary(&input.buffer);
    for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
        if (text_starts_with(text_string(&input.buffer), others[i][0]) &&
            (is_binary || others[i][0][0] != 'F'))
            return error_create("%s is %s", path, others[i][1]);
    }
    const struct format *named = format_of_path(path);
    bool is_pprof = named == &format_pprof || (is_binary && named != &format_collapsed);
    return (is_pprof ? pprof_read : collapsed_read)(&input, memory_limit, profile, seen);
}
