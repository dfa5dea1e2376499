#include "import/input.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum {
    PART = 256 << 10
};

struct error *input_open(struct input *input, const char *path) {
    *input = (struct input){path, gzopen(strcmp(path, "-") == 0 ? "/dev/stdin" : path, "rbe")};
    if (!input->file)
        return error_from_code(errno, "cannot read %s", path);
    gzbuffer(input->file, PART / 2);
    return input_advance(input, 0);
}

void input_deinit(struct input *input) {
    gzclose(input->file);
    text_deinit(&input->buffer);
}

struct error *input_advance(struct input *input, size_t used) {
    typeof(input->buffer.bytes) *bytes = &input->buffer.bytes;
    if (used)
        memmove(bytes->items, bytes->items + used, bytes->count -= used);
    input->dropped += used;
    if (!vec_reserve(bytes, PART + 1))
        return &error_no_memory;
    int length = gzread(input->file, bytes->items + bytes->count, PART), cause = errno, code;
    gzerror(input->file, &code);
    if (code == Z_ERRNO)
        return error_from_code(cause, "cannot read %s", input->path);
    if (length < 0 || code != Z_OK)
        return error_create("%s: its gzip data is %s byte %" PRId64, input->path,
                            code == Z_BUF_ERROR ? "cut short at" : "damaged before",
                            (int64_t)gzoffset(input->file));
    bytes->items[bytes->count += (size_t)length] = '\0';
    input->is_at_end = length < PART;
    return nullptr;
}

struct error *input_too_large(const char *path, size_t memory_limit) {
    return error_create("%s: the profile needs more than the limit of %zu MB; --memlimit sets that", path,
                        memory_limit >> 20);
}
