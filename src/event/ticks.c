// `ticks`: retired conditional branches in user mode, which are nearly the same in every run of a program.
// Arm's PMUs have no such event, so there it is all retired branches. The codes are those that rr relies on.
#include <limits.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "event/families.h"
#include "os/process.h"

enum vendor {
    OTHER,
    INTEL,
    AMD,
    ARM = 0x41, // these are MIDR's implementers
    APPLE = 0x61,
    AMPERE = 0xc0,
};

// A model is an x86 CPU's family times 256 plus its model, or an Arm core's part number.
struct cpu {
    enum vendor vendor;
    uint32_t model;
};

#define ATOM 0x7ec4
#define ANY_MODEL(family) (0x10000 | (family) << 8)

static const struct {
    enum vendor vendor;
    uint64_t config;
    uint32_t models[32];
} microarchitectures[] = {
    // Nehalem to Comet Lake
    {INTEL, 0x01c4, {0x61a, 0x61e, 0x61f, 0x62e, 0x625, 0x62c, 0x62f, 0x62a, 0x62d,
                     0x63a, 0x63e, 0x63c, 0x63f, 0x645, 0x646, 0x63d, 0x647, 0x64f,
                     0x656, 0x64e, 0x655, 0x65e, 0x68e, 0x69e, 0x6a5, 0x6a6}},
    // Ice Lake to Granite Rapids and Meteor Lake
    {INTEL,
     0x11c4,
     {0x66a, 0x66c, 0x67d, 0x67e, 0x68c, 0x68d, 0x6a7, 0x697, 0x69a, 0x6b7, 0x6ba, 0x6bf, 0x68f, 0x6cf, 0x6ad,
      0x6aa, 0x6ac, 0x6b5}},
    // Lunar Lake and Arrow Lake
    {INTEL, 0x100000011c4, {0x6bd, 0x6c5, 0x6c6}},
    // Silvermont to Gracemont
    {INTEL, ATOM, {0x637, 0x64c, 0x64d, 0x657, 0x65c, 0x65f, 0x67a, 0x686, 0x696, 0x69c, 0x6be}},
    // Zen to Zen 5
    {AMD, 0xd1, {ANY_MODEL(0x17), ANY_MODEL(0x19), ANY_MODEL(0x1a)}},
    // Cortex-A76 to X1, and Neoverse N1 to N3 and V1 to V3. The smaller cores count other things too.
    {ARM, 0x21, {0xd0b, 0xd0d, 0xd41, 0xd44, 0xd0c, 0xd49, 0xd8e, 0xd40, 0xd4f, 0xd83, 0xd84}},
    {AMPERE, 0x21, {0xac3}},
    // M1 and M2
    {APPLE, 0x90, {0x22, 0x23, 0x24, 0x25, 0x28, 0x29, 0x32, 0x33, 0x34, 0x35, 0x38, 0x39}},
};

static uint64_t config_of(struct cpu cpu) {
    for (size_t i = 0; i < ARRAY_SIZE(microarchitectures); i++) {
        for (const uint32_t *model = microarchitectures[i].models; *model; model++) {
            if (microarchitectures[i].vendor == cpu.vendor &&
                (*model == cpu.model || *model == ANY_MODEL(cpu.model >> 8)))
                return microarchitectures[i].config;
        }
    }
    return 0;
}

// Returns whether the line ends the description of a CPU.
static bool read_line(char *line, struct cpu *cpu) {
    const char *name = text_trim(strsep(&line, ":")), *value = line ? text_trim(line) : "";
    uint64_t number = 0;
    event_read_number(value, &number);
    if (strcmp(name, "vendor_id") == 0)
        cpu->vendor = strcmp(value, "GenuineIntel") == 0   ? INTEL
                      : strcmp(value, "AuthenticAMD") == 0 ? AMD
                                                           : OTHER;
    else if (strcmp(name, "CPU implementer") == 0)
        cpu->vendor = (enum vendor)number;
    else if (strcmp(name, "cpu family") == 0)
        cpu->model = (uint32_t)number << 8;
    else if (strcmp(name, "model") == 0)
        cpu->model |= (uint32_t)number;
    else if (strcmp(name, "CPU part") == 0)
        cpu->model = (uint32_t)number;
    return strcmp(name, "model") == 0 || strcmp(name, "CPU part") == 0;
}

// Every core must be in the table. Returns 0, with the one that is not, otherwise.
static uint64_t find_config(const char *root, struct cpu *cpu) {
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/proc/cpuinfo", root);
    AUTO_TEXT struct text cpus = {};
    process_read_file(path, &cpus);
    uint64_t config = 0;
    for (char *rest = cpus.bytes.items; rest;) {
        if (read_line(strsep(&rest, "\n"), cpu) && !(config = config_of(*cpu)))
            break;
    }
    return config;
}

static struct error *parse(struct lookup *lookup, const char *text, struct event *event) {
    lookup_offer(lookup, "ticks");
    if (!text_same_word(text, "ticks"))
        return nullptr;
    if (event->in_kernel || event->in_hypervisor)
        return error_create("event '%s': ticks are counted in user mode only", event->name);
    metric_copy_text(event->generic_name, "ticks");
    event->chooses_modes = event->in_user = true;
    event->default_interval = 5000011;
    struct cpu cpu = {};
    uint64_t config = find_config(lookup->root, &cpu);
    if (!config)
        return event_set_absent(
            event, EVENT_HARDWARE,
            error_create("ticks has no dependable counter that is known for this CPU (model "
                         "0x%x); branches:u is the nearest",
                         cpu.model));
    const struct pmus *pmus = lookup_pmus(lookup);
    *event_add_core(lookup, event, 0) = (struct event_code){.type = PERF_TYPE_RAW, .config = config};
    for (size_t i = 0; i < pmus->core_count; i++) {
        const struct pmu *pmu = &pmus->all.items[i];
        struct event_code *code = event_on_pmu(lookup, event, pmu), checkpointed = {};
        code->config =
            cpu.vendor == INTEL && pmus->core_count > 1 && strcmp(pmu->name, "cpu_core") != 0 ? ATOM : config;
        // With this bit, a transaction that aborts takes its branches back.
        error_destroy(pmu_set_term(pmus, pmu, "in_tx_cp", 1, &checkpointed));
        code->counting_bits = checkpointed.config;
    }
    return nullptr;
}

static void each(struct lookup *lookup, const struct event_visitor *visitor) {
    lookup_visit(lookup, &ticks_family, "ticks", "Retired conditional branches in user mode", visitor);
}

const struct family ticks_family = {parse, each};
