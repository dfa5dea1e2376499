// Events at a place in code or in memory: breakpoints, native functions, uprobes and kprobes.
#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <string.h>

#include "event/families.h"
#include "native/search.h"

static void symbol_deinit(struct found_symbol *symbol) {
    text_deinit(&symbol->path);
}

// Cuts "+OFFSET" off the end of a name, and returns the offset.
static uint64_t take_offset(char *name) {
    char *plus = strrchr(name, '+');
    uint64_t offset;
    const char *rest = plus ? event_read_number(plus + 1, &offset) : nullptr;
    if (!rest || *rest)
        return 0;
    *plus = '\0';
    return offset;
}

static bool is_number(const char *text, uint64_t *number) {
    const char *rest = event_read_number(text, number);
    return rest && !*rest;
}

// The last colon that is not half of C++'s two, or null.
static char *last_colon(char *text) {
    for (char *at = text + strlen(text); at > text;) {
        if (*--at == ':' && at[1] != ':' && (at == text || at[-1] != ':'))
            return at;
    }
    return nullptr;
}

static struct error *find_symbol(const char *library, const char *name, const struct event *event,
                                 struct found_symbol *symbol) {
    TRY(symbol_search(library, name, symbol));
    if (symbol->path.bytes.count)
        return nullptr;
    return library ? error_create("event '%s': there is no %s%s%s", event->name, name, *name ? " in " : "",
                                  library)
                   : error_create("event '%s': no loaded library has the symbol '%s'", event->name, name);
}

static void set_breakpoint(uint32_t access, uint64_t address, uint64_t length, struct event *event) {
    event->kind = EVENT_BREAKPOINT;
    event->codes[0] = (struct event_code){PERF_TYPE_BREAKPOINT, access, 0, address, length};
    event->has_address = access != HW_BREAKPOINT_X;
    if (access == HW_BREAKPOINT_X && !event->chooses_modes && (int64_t)address > 0)
        event->chooses_modes = event->in_user = true;
}

static struct error *read_access(const char *letters, const struct event *event, uint32_t *access) {
    bool reads = strpbrk(letters, "rR"), writes = strpbrk(letters, "wW"), runs = strpbrk(letters, "xX");
    *access = (reads ? HW_BREAKPOINT_R : 0) | (writes ? HW_BREAKPOINT_W : 0) | (runs ? HW_BREAKPOINT_X : 0);
    if (letters[strspn(letters, "rwxRWX")] || runs == (reads || writes))
        return error_create("event '%s': the access is r, w, rw or x, not '%s'", event->name, letters);
    return nullptr;
}

static bool is_watchable(uint64_t length) {
    return length == 1 || length == 2 || length == 4 || length == 8;
}

// "ADDRESS|SYMBOL[+OFFSET][/LENGTH][:ACCESS]"
static struct error *parse_breakpoint(struct lookup *lookup, char *text, struct event *event) {
    (void)lookup;
    uint32_t access = 0;
    char *colon = last_colon(text);
    if (colon) {
        *colon = '\0';
        TRY(read_access(colon + 1, event, &access));
    }
    char *length_text = text;
    strsep(&length_text, "/");
    uint64_t length = 0, offset = take_offset(text), address;
    if (length_text && (!is_number(length_text, &length) || !is_watchable(length)))
        return error_create("event '%s': the length is 1, 2, 4 or 8, not '%s'", event->name, length_text);
    CLEANUP(symbol_deinit) struct found_symbol symbol = {};
    if (!is_number(text, &address)) {
        TRY(find_symbol(nullptr, text, event, &symbol));
        address = symbol.address;
    }
    access = access ? access : symbol.is_function ? HW_BREAKPOINT_X : HW_BREAKPOINT_RW;
    if (!length)
        length = access == HW_BREAKPOINT_X ? sizeof(long) : is_watchable(symbol.size) ? symbol.size : 4;
    set_breakpoint(access, address + offset, length, event);
    return nullptr;
}

static struct error *set_probe(struct lookup *lookup, const char *pmu_name, const char *probed,
                               uint64_t offset, struct event *event) {
    const struct pmu *pmu = pmus_find(lookup_pmus(lookup), pmu_name);
    if (!pmu)
        return event_set_absent(
            event, EVENT_PROBE,
            error_create("%s needs a kernel that is built with %s events", event->name, pmu_name));
    if (probed && !(event->probed = strdup(probed)))
        return &error_no_memory;
    event->kind = EVENT_PROBE;
    event->codes[0] = (struct event_code){pmu->type, 0, 0, (uintptr_t)event->probed, offset};
    return nullptr;
}

// "FUNCTION[+OFFSET]" or "ADDRESS"
static struct error *parse_kprobe(struct lookup *lookup, char *text, struct event *event) {
    uint64_t offset = take_offset(text), address;
    if (!*text)
        return error_create("event '%s' names no kernel function", event->name);
    event->needs_kernel = true;
    return is_number(text, &address) ? set_probe(lookup, "kprobe", nullptr, address + offset, event)
                                     : set_probe(lookup, "kprobe", text, offset, event);
}

// "[LIBRARY:]FUNCTION[+OFFSET]", "LIBRARY:OFFSET" or "PATH+OFFSET"
static struct error *parse_uprobe(struct lookup *lookup, char *text, struct event *event) {
    uint64_t offset = take_offset(text), number;
    char *colon = last_colon(text);
    const char *library = colon || strchr(text, '/') ? text : nullptr, *name = colon     ? colon + 1
                                                                               : library ? ""
                                                                                         : text;
    if (colon)
        *colon = '\0';
    if (colon && is_number(name, &number)) {
        offset += number;
        name = "";
    }
    if (!*name && !offset)
        return error_create("event '%s' names no function: give uprobe:LIBRARY:FUNCTION", event->name);
    CLEANUP(symbol_deinit) struct found_symbol symbol = {};
    TRY(find_symbol(library, name, event, &symbol));
    if (symbol.is_indirect)
        return error_create("event '%s': the loader chooses among several %s; give event=%s", event->name,
                            name, name);
    // A probe writes an instruction there.
    if (*name && !symbol.is_function)
        return error_create("event '%s': %s is not a function; for data, give mem:%s", event->name, name,
                            name);
    return set_probe(lookup, "uprobe", text_string(&symbol.path), symbol.file_offset + offset, event);
}

static struct error *parse(struct lookup *lookup, const char *text, struct event *event) {
    static const struct {
        const char *prefix;
        struct error *(*parse)(struct lookup *lookup, char *text, struct event *event);
    } forms[] = {{"mem:", parse_breakpoint}, {"kprobe:", parse_kprobe}, {"uprobe:", parse_uprobe}};
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
        const char *rest = event_after_prefix(text, forms[i].prefix);
        AUTO_FREE char *copy = rest ? strdup(rest) : nullptr;
        if (rest)
            return copy ? forms[i].parse(lookup, copy, event) : &error_no_memory;
    }
    return nullptr;
}

const struct family probe_family = {parse};

static struct error *parse_function(struct lookup *lookup, const char *text, struct event *event) {
    (void)lookup;
    CLEANUP(symbol_deinit) struct found_symbol symbol = {};
    if (*text)
        TRY(symbol_search(nullptr, text, &symbol));
    if (symbol.is_function)
        set_breakpoint(HW_BREAKPOINT_X, symbol.address, sizeof(long), event);
    else if (symbol.address)
        return error_create("event '%s' is not a function; for data, give mem:%s", event->name, text);
    else if (event_after_prefix(text, "Java_"))
        return error_create("unknown event '%s': no loaded library has that function; for one that is loaded "
                            "later, give uprobe:PATH:%s",
                            event->name, text);
    else if (strchr(text, '.') != strrchr(text, '.') && !strchr(text, '_'))
        return error_create(
            "unknown event '%s': a Java method cannot be one; to see only its stacks, give include=%s",
            event->name, text);
    return nullptr;
}

static void each_form(struct lookup *lookup, const struct event_visitor *visitor) {
    visitor->begin(visitor->context, "Places in code and memory, by example", nullptr);
    lookup_visit(lookup, &function_family, "malloc", "Calls of a native function", visitor);
    lookup_visit(lookup, &probe_family, "mem:environ:w", "Accesses to ADDRESS|SYMBOL[/LENGTH][:rwx]",
                 visitor);
    lookup_visit(lookup, &probe_family, "uprobe:libc:mkdir", "Calls of [LIBRARY:]FUNCTION[+OFFSET]", visitor);
    lookup_visit(lookup, &probe_family, "kprobe:vfs_read", "Calls of a kernel FUNCTION[+OFFSET]", visitor);
}

const struct family function_family = {parse_function, each_form};
