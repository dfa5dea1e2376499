#include "event/libpfm/module.h"

#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>
#include <string.h>

// The build renames three of libpfm4's imports to these. Debian's archive refers to the two streams in a way
// that a shared object cannot hold, and strtok() would disturb the application's own use of it.
FILE *pfm_stdout, *pfm_stderr;
char *pfm_strtok(char *text, const char *separators);

char *pfm_strtok(char *text, const char *separators) {
    static char *rest;
    return strtok_r(text, separators, &rest);
}

static bool describe_core(pfm_pmu_t pmu, pfm_pmu_info_t *info) {
    *info = (pfm_pmu_info_t){.size = sizeof(*info)};
    return pfm_get_pmu_info(pmu, info) == PFM_SUCCESS && info->is_present && info->type == PFM_PMU_TYPE_CORE;
}

static pfm_err_t encode_one(const char *name, struct pfm_encoding *encoding) {
    struct perf_event_attr attr = {};
    pfm_perf_encode_arg_t argument = {.attr = &attr, .size = sizeof(argument)};
    pfm_err_t result = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &argument);
    *encoding = (struct pfm_encoding){attr.config,     attr.config1,       attr.config2,        attr.type,
                                      attr.precise_ip, !attr.exclude_user, !attr.exclude_kernel};
    return result;
}

static size_t encode(const char *name, struct pfm_encoding *encodings, size_t most, const char **complaint) {
    pfm_err_t result = encode_one(name, encodings);
    size_t count = result == PFM_SUCCESS;
    *complaint =
        count || result == PFM_ERR_NOTFOUND || result == PFM_ERR_INVAL ? nullptr : pfm_strerror(result);
    // It has answered for the first PMU that knows the name. A hybrid CPU has more.
    for (pfm_pmu_t pmu = PFM_PMU_NONE; count && count < most && pmu < PFM_PMU_MAX; pmu++) {
        pfm_pmu_info_t info;
        char qualified[1024];
        if (describe_core(pmu, &info) &&
            snprintf(qualified, sizeof(qualified), "%s::%s", info.name, name) > 0 &&
            encode_one(qualified, &encodings[count]) == PFM_SUCCESS)
            count += encodings[count].type != encodings[0].type &&
                     encodings[count].type != encodings[count - 1].type;
    }
    return count;
}

static void visit_event(int index, void (*visit)(const char *name, const char *description, void *context),
                        void *context) {
    pfm_event_info_t event = {.size = sizeof(event)};
    if (pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
        return;
    bool has_masks = false;
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof(mask)};
        if (pfm_get_event_attr_info(index, i, PFM_OS_PERF_EVENT, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        char name[256];
        snprintf(name, sizeof(name), "%s:%s", event.name, mask.name);
        visit(name, mask.desc, context);
        has_masks = true;
    }
    if (!has_masks)
        visit(event.name, event.desc, context);
}

static void each(void (*visit)(const char *name, const char *description, void *context), void *context) {
    for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
        pfm_pmu_info_t info;
        for (int index = describe_core(pmu, &info) ? info.first_event : -1; index != -1;
             index = pfm_get_event_next(index))
            visit_event(index, visit, context);
    }
}

__attribute__((visibility("default"))) pfm_module_opener hwagent_open_libpfm;

const struct pfm_module *hwagent_open_libpfm(void) {
    static const struct pfm_module module = {encode, each, pfm_terminate};
    pfm_stdout = pfm_stderr = stderr;
    return pfm_initialize() == PFM_SUCCESS ? &module : nullptr;
}
