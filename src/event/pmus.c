#include "event/pmus.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "event/families.h"
#include "os/process.h"

static bool read_file(const struct pmus *pmus, const char *pmu, const char *file, struct text *content) {
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/%s/%s", pmus->folder, pmu, file);
    text_clear(content);
    if (!process_read_file(path, content))
        return false;
    if (content->bytes.count && content->bytes.items[content->bytes.count - 1] == '\n')
        content->bytes.items[--content->bytes.count] = '\0';
    return true;
}

static void add_pmu(const char *name, void *context) {
    struct pmus *pmus = context;
    AUTO_TEXT struct text content = {};
    struct pmu pmu = {};
    uint64_t type;
    if (strlen(name) >= sizeof(pmu.name) || !read_file(pmus, name, "type", &content) ||
        !event_read_number(text_string(&content), &type))
        return;
    snprintf(pmu.name, sizeof(pmu.name), "%s", name);
    pmu.type = (uint32_t)type;
    // A type of core with no CPU online has an empty list.
    pmu.is_core =
        pmus->core_count < MAX_CORE_TYPES &&
        (strcmp(name, "cpu") == 0 || (read_file(pmus, name, "cpus", &content) && content.bytes.count));
    pmu.is_shared = !pmu.is_core && !strstr(name, "arm_spe") && read_file(pmus, name, "cpumask", &content);
    if (!vec_push(&pmus->all, pmu) || !pmu.is_core)
        return;
    struct pmu *place = &pmus->all.items[pmus->core_count++];
    memmove(place + 1, place, (pmus->all.count - pmus->core_count) * sizeof(pmu));
    *place = pmu;
}

void pmus_init(struct pmus *pmus, const char *root) {
    *pmus = (struct pmus){};
    if (asprintf(&pmus->folder, "%s/sys/bus/event_source/devices", root) < 0)
        pmus->folder = nullptr;
    else
        process_each_file(AT_FDCWD, pmus->folder, add_pmu, pmus);
}

void pmus_deinit(struct pmus *pmus) {
    free(pmus->folder);
    vec_deinit(&pmus->all);
}

const struct pmu *pmus_find(const struct pmus *pmus, const char *name) {
    for (size_t i = 0; i < pmus->all.count; i++) {
        if (text_same_word(pmus->all.items[i].name, name))
            return &pmus->all.items[i];
    }
    return nullptr;
}

const struct pmu *pmus_find_type(const struct pmus *pmus, uint64_t type) {
    for (size_t i = 0; i < pmus->all.count; i++) {
        if (pmus->all.items[i].type == type)
            return &pmus->all.items[i];
    }
    return nullptr;
}

void pmu_each_name(const struct pmus *pmus, const struct pmu *pmu, const char *kind,
                   void (*visit)(const char *name, void *context), void *context) {
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/%s/%s", pmus->folder, pmu->name, kind);
    process_each_file(AT_FDCWD, path, visit, context);
}

struct search {
    const char *kind, *name;
    char file[2 * NAME_MAX];
};

static void match(const char *name, void *context) {
    struct search *search = context;
    if (text_same_word(name, search->name))
        snprintf(search->file, sizeof(search->file), "%s/%s", search->kind, name);
}

// A name with a dot is not an event but a fact about one, such as its unit.
bool pmu_read(const struct pmus *pmus, const struct pmu *pmu, const char *kind, const char *name,
              struct text *content) {
    struct search search = {kind, name};
    if (!strchr(name, '.'))
        pmu_each_name(pmus, pmu, kind, match, &search);
    return search.file[0] && read_file(pmus, pmu->name, search.file, content);
}

static uint64_t *field_of(struct event_code *code, const char *name, size_t length) {
    uint64_t *fields[] = {&code->config, &code->config1, &code->config2};
    static const char *const names[] = {"config", "config1", "config2"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        if (length == strlen(names[i]) && event_after_prefix(name, names[i]))
            return fields[i];
    }
    return nullptr;
}

// A format is a field and its bits, lowest first: "config:0-7,32-35".
struct error *pmu_set_term(const struct pmus *pmus, const struct pmu *pmu, const char *term, uint64_t value,
                           struct event_code *code) {
    uint64_t *field = field_of(code, term, strlen(term));
    if (field) {
        *field = value;
        return nullptr;
    }
    AUTO_TEXT struct text format = {};
    if (!pmu_read(pmus, pmu, "format", term, &format))
        return error_from_code(ENOENT, "%s has no term %s", pmu->name, term);
    const char *at = strchr(text_string(&format), ':');
    field = at ? field_of(code, text_string(&format), (size_t)(at - text_string(&format))) : nullptr;
    uint64_t left = value, low = 0, high = 0;
    for (; field && at && *at; left = high - low < 63 ? left >> (high - low + 1) : 0) {
        at = event_read_number(at + 1, &low);
        high = low;
        at = at && *at == '-' ? event_read_number(at + 1, &high) : at;
        if (high < low || high > 63)
            break;
        uint64_t mask = UINT64_MAX >> (63 - high + low) << low;
        *field = (*field & ~mask) | (left << low & mask);
    }
    if (!field || !at || *at)
        return error_create("%s's term %s has a format that is not supported", pmu->name, term);
    return left ? error_create("%s=0x%" PRIx64 " does not fit in its bits, %s", term, value,
                               text_string(&format))
                : nullptr;
}
