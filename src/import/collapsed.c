// Reads collapsed stacks, a part of the file at a time.
#include <inttypes.h>
#include <string.h>

#include "import/names.h"
#include "import/readers.h"

enum {
    LONGEST_LINE = 64 << 20,
    THOUSAND = 1000,
};

struct reader {
    struct input *input;
    struct profile *profile;
    struct style *seen;
    uint64_t line, stacks, stacks_with_two_numbers;
    bool has_fractions;

    struct strings names; // as they are in the file
    VEC(uint32_t) frames; // of each of those
    VEC(uint32_t) path;
    // Much of a line is often the line before: these are its text, and where each frame of the path ends in
    // it.
    struct text previous;
    VEC(uint32_t) ends;
};

static void reader_deinit(struct reader *reader) {
    strings_deinit(&reader->names);
    vec_deinit(&reader->frames);
    vec_deinit(&reader->path);
    text_deinit(&reader->previous);
    vec_deinit(&reader->ends);
}

static struct error *fault(const struct reader *reader, const char *cause) {
    return error_create("%s, line %" PRIu64 ": %s", reader->input->path, reader->line, cause);
}

static struct error *too_large(const struct reader *reader) {
    return input_too_large(reader->input->path, reader->profile->memory_limit);
}

static bool is_blank(char character) {
    return character == ' ' || character == '\t' || character == '\r';
}

static struct name without_last_blanks(struct name text) {
    while (text.length && is_blank(text.bytes[text.length - 1]))
        text.length--;
    return text;
}

struct count {
    uint64_t whole, thousandths;
};

// Takes digits, which may have a fraction, from the end of a line. Too many become UINT64_MAX.
static bool cut_count(struct name *line, struct count *count) {
    const char *end = line->bytes + line->length, *begin = end, *at;
    while (begin > line->bytes && (is_digit(begin[-1]) || begin[-1] == '.'))
        begin--;
    if (begin > line->bytes && !is_blank(begin[-1]))
        return false;
    *count = (struct count){};
    for (at = begin; at < end && is_digit(*at); at++)
        count->whole = count->whole > INT64_MAX / 10 ? UINT64_MAX : count->whole * 10 + (uint64_t)(*at - '0');
    if (at == begin || (at < end && *at++ != '.'))
        return false;
    for (uint64_t place = THOUSAND; at < end && is_digit(*at); at++, place /= 10)
        count->thousandths += place > 1 ? (uint64_t)(*at - '0') * place / 10 : place && *at >= '5';
    *line = without_last_blanks((struct name){line->bytes, (size_t)(begin - line->bytes)});
    return at == end;
}

static struct error *find_frame(struct reader *reader, struct name name, uint32_t *frame) {
    uint32_t id;
    name = name.length ? name : name_of("[unknown]");
    if (!strings_intern(&reader->names, name.bytes, name.length, &id))
        return &error_no_memory;
    if (UNLIKELY(id > reader->frames.count)) {
        if (memchr(name.bytes, '\0', name.length))
            return fault(reader, "it has a NUL byte, so this is not text in UTF-8");
        if (memchr(name.bytes, '\r', name.length))
            return fault(reader, "it has a carriage return inside; lines must end in LF or CRLF");
        uint32_t made = names_frame(reader->profile, name, (struct frame){}, reader->seen);
        if (!made || strings_bytes(&reader->names) > reader->profile->memory_limit ||
            !vec_push(&reader->frames, made))
            return too_large(reader);
    }
    *frame = reader->frames.items[id - 1];
    return nullptr;
}

static struct name first_name(struct name stack) {
    const char *end = memchr(stack.bytes, ';', stack.length);
    return (struct name){stack.bytes, end ? (size_t)(end - stack.bytes) : stack.length};
}

static void skip_name(struct name *stack) {
    size_t length = MIN(first_name(*stack).length + 1, stack->length);
    *stack = (struct name){stack->bytes + length, stack->length - length};
}

// Takes the thread and the labels that a stack may start with.
static struct error *cut_thread(struct reader *reader, struct name *stack, uint32_t *id) {
    struct profile_thread thread = {};
    struct name name = first_name(*stack), key, value;
    *id = 0;
    if (!names_split_thread(&name, &thread.tid))
        return nullptr;
    reader->seen->threads = true;
    skip_name(stack);
    for (int labels = 0; labels < MAX_LABELS && (key = first_name(*stack), names_split_label(&key, &value));
         labels++) {
        if (!(thread.label = profile_label(reader->profile, key, value, thread.label)))
            return too_large(reader);
        skip_name(stack);
    }
    return (*id = profile_thread(reader->profile, name, thread)) ? nullptr : too_large(reader);
}

static size_t common_length(struct name a, const struct text *b) {
    size_t length = 0, most = MIN(a.length, b->bytes.count);
    while (length + 32 <= most && memcmp(a.bytes + length, text_string(b) + length, 32) == 0)
        length += 32;
    while (length < most && a.bytes[length] == text_string(b)[length])
        length++;
    return length;
}

static struct error *read_path(struct reader *reader, struct name stack) {
    size_t common = common_length(stack, &reader->previous);
    while (reader->ends.count && reader->ends.items[reader->ends.count - 1] >= common)
        reader->ends.count--;
    reader->path.count = reader->ends.count;
    for (size_t at = reader->ends.count ? reader->ends.items[reader->ends.count - 1] + 1 : 0;
         at <= stack.length; at++) {
        struct name name = first_name((struct name){stack.bytes + at, stack.length - at});
        if (reader->path.count == DEEPEST_STACK)
            return fault(reader, "its stack is deeper than the limit of 262,144 frames");
        if (!vec_reserve(&reader->path, 2) || !vec_push(&reader->ends, (uint32_t)(at += name.length)))
            return &error_no_memory;
        TRY(find_frame(reader, name, &reader->path.items[reader->path.count++]));
    }
    reader->previous.bytes.count = common;
    text_append(&reader->previous, stack.bytes + common, stack.length - common);
    return reader->previous.failed ? &error_no_memory : nullptr;
}

// Weights are whole numbers.
static bool count_in_thousandths(struct profile *profile) {
    struct metric *metric = profile->metrics;
    if (metric->total.weight > INT64_MAX / THOUSAND)
        return false;
    for (struct amount *amount = profile->amounts.items;
         amount < profile->amounts.items + profile->amounts.count; amount++)
        amount->samples = amount->weight *= THOUSAND;
    metric->total.samples = metric->total.weight *= THOUSAND;
    METRIC_SET(metric->name, "thousandths");
    return true;
}

static struct error *read_line(struct reader *reader, struct name line) {
    reader->line++;
    if (text_starts_with(line.bytes, "\xef\xbb\xbf")) // files may have been joined
        line = (struct name){line.bytes + 3, line.length - 3};
    for (line = without_last_blanks(line); line.length && is_blank(*line.bytes); line.length--)
        line.bytes++;
    struct count count, other;
    struct name stack = line;
    if (!line.length || text_starts_with(line.bytes, "# "))
        return nullptr;
    if (!cut_count(&stack, &count))
        return line.bytes[0] == '#'
                   ? nullptr
                   : fault(reader, "it does not end in a blank and a number, as in 'main;work 12'");
    reader->stacks++;
    reader->stacks_with_two_numbers += cut_count(&(struct name){stack.bytes, stack.length}, &other);
    if (count.thousandths && !reader->has_fractions &&
        !(reader->has_fractions = count_in_thousandths(reader->profile)))
        return fault(reader, IMPORT_OVERFLOW);
    uint64_t number = reader->has_fractions
                          ? MIN(count.whole, UINT64_MAX / THOUSAND - 1) * THOUSAND + count.thousandths
                          : count.whole;
    if (number == 0)
        return nullptr;
    uint32_t thread;
    size_t row;
    TRY(cut_thread(reader, &stack, &thread));
    TRY(read_path(reader, stack));
    if (!profile_place(reader->profile, (struct sighting){thread, 0, reader->path.items, reader->path.count},
                       &row))
        return too_large(reader);
    return import_count(reader->profile, row, 0, (struct amount){number, number})
               ? nullptr
               : fault(reader, IMPORT_OVERFLOW);
}

static struct error *read_lines(struct reader *reader) {
    struct input *input = reader->input;
    for (size_t searched = 0;;) {
        const char *begin = input->buffer.bytes.items, *end = begin + input->buffer.bytes.count, *at = begin;
        for (const char *next = at + searched; (next = memchr(next, '\n', (size_t)(end - next))); at = ++next)
            TRY(read_line(reader, (struct name){at, (size_t)(next - at)}));
        searched = (size_t)(end - at);
        if (input->is_at_end)
            return read_line(reader, (struct name){at, searched});
        if (searched > LONGEST_LINE) {
            reader->line++;
            return fault(reader, "it is longer than the limit of 64 MB");
        }
        TRY(input_advance(input, (size_t)(at - begin)));
    }
}

struct error *collapsed_read(struct input *input, size_t memory_limit, struct profile *profile,
                             struct style *seen) {
    CLEANUP(reader_deinit) struct reader reader = {input, profile, seen};
    TRY(profile_init(profile, 1, memory_limit));
    profile->metrics[0] = (struct metric){"samples", .sample_weight = 1};
    profile->timeline.slice = 0;
    TRY(read_lines(&reader));
    if (reader.stacks > 1 && reader.stacks_with_two_numbers == reader.stacks)
        return error_create(
            "%s has two numbers on every line, as a diff has: give the two profiles to `hwagent diff`",
            input->path);
    return nullptr;
}
