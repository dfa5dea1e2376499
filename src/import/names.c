#include "import/names.h"

#include <string.h>

static bool ends_with(struct name name, const char *ending) {
    size_t length = strlen(ending);
    return name.length >= length && memcmp(name.bytes + name.length - length, ending, length) == 0;
}

static bool cut_ending(struct name *name, const char *ending) {
    bool does = ends_with(*name, ending);
    name->length -= does ? strlen(ending) : 0;
    return does;
}

static bool has(struct name name, const char *part) {
    return memmem(name.bytes, name.length, part, strlen(part)) != nullptr;
}

// Cuts off a number that follows `before`, if it would be written the same again.
static bool cut_number(struct name *name, const char *before, uint32_t *number) {
    struct name rest = *name;
    uint64_t value = 0, place = 1;
    for (; rest.length && is_digit(rest.bytes[rest.length - 1]) && place <= NS_PER_S; place *= 10)
        value += (uint64_t)(rest.bytes[--rest.length] - '0') * place;
    if (place == 1 || value >= INT32_MAX || (place > 10 && value < place / 10) || !cut_ending(&rest, before))
        return false;
    *name = rest;
    *number = (uint32_t)value;
    return true;
}

static bool cut_brackets(struct name *name) {
    bool has_them = name->length >= 2 && name->bytes[0] == '[' && ends_with(*name, "]");
    *name = has_them ? (struct name){name->bytes + 1, name->length - 2} : *name;
    return has_them;
}

// Returns what is before the separator, and leaves what is after it.
static struct name cut_before(struct name *name, const char *separator) {
    struct name before = {name->bytes, separator ? (size_t)(separator - name->bytes) : 0};
    *name = separator ? (struct name){separator + 1, name->length - before.length - 1} : *name;
    return before;
}

bool names_split_thread(struct name *name, int32_t *tid) {
    struct name rest = *name;
    if (!cut_brackets(&rest) || !cut_number(&rest, "tid=", (uint32_t *)tid) ||
        (rest.length && !cut_ending(&rest, " ")))
        return false;
    *name = rest;
    return true;
}

bool names_split_label(struct name *name, struct name *value) {
    *value = *name;
    if (!cut_brackets(value) || !has(*value, "="))
        return false;
    *name = cut_before(value, memchr(value->bytes, '=', value->length));
    return true;
}

static size_t length_before(struct name name, char character) {
    const char *found = memchr(name.bytes, character, name.length);
    return found ? (size_t)(found - name.bytes) : name.length;
}

// Compilers and libraries put dots into native names too.
static bool looks_like_java(struct name name) {
    static const char *const native_parts[] = {"::",     "`",      ".so.",        ".cold",
                                               ".part.", ".isra.", ".constprop.", ".llvm."};
    name.length = length_before(name, '(');
    bool does = has(name, ".") && name.bytes[0] != '/' && !ends_with(name, ".so");
    for (size_t i = 0; i < ARRAY_SIZE(native_parts); i++)
        does &= !has(name, native_parts[i]);
    return does;
}

static enum frame_kind cut_kind(struct name *name, struct style *seen) {
    for (enum frame_kind kind = FRAME_INTERPRETED; kind <= FRAME_INLINED; kind++) {
        if (cut_ending(name, style_annotations[kind])) {
            seen->annotated = true;
            return kind;
        }
    }
    return cut_ending(name, "_[k]") ? FRAME_KERNEL
           : cut_brackets(name)     ? FRAME_MARKER
           : looks_like_java(*name) ? FRAME_JAVA
           : has(*name, "::")       ? FRAME_JVM
                                    : FRAME_NATIVE;
}

uint32_t names_frame(struct profile *profile, struct name name, struct frame frame, struct style *seen) {
    struct name owner = {}, signature = {};
    name = name.length ? name : name_of("[unknown]");
    frame.kind = cut_kind(&name, seen);
    if (frame_kind_is_java(frame.kind)) {
        uint32_t line;
        if (cut_number(&name, ":", &line)) {
            frame.line = line + 1;
            seen->lines = true;
        }
        size_t length = length_before(name, '(');
        signature = (struct name){name.bytes + length, name.length - length};
        name.length = length;
        const char *dot = memrchr(name.bytes, '.', name.length);
        owner = cut_before(&name, dot == name.bytes ? nullptr : dot);
        seen->signatures |= signature.length > 0;
        frame.kind = frame.outer ? FRAME_INLINED : frame.kind;
    }
    frame.function = profile_function(profile, owner, name, signature);
    return profile_frame(profile, frame);
}
