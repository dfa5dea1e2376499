// The events that every Linux has names for: clocks, software, hardware and cache events.
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "event/families.h"

struct generic {
    const char *name, *alias;
    uint32_t type;
    uint64_t config, interval;
    const char *description;
};

// The intervals are primes, so that sampling does not fall into step with a loop.
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name

static const struct generic generics[] = {
    {"cpu", nullptr, SOFTWARE(CPU_CLOCK), USUAL_TIME_INTERVAL, "CPU time, by the best mechanism there is"},
    {"cpu-clock", nullptr, SOFTWARE(CPU_CLOCK), USUAL_TIME_INTERVAL, "CPU time, by the CPU's clock"},
    {"task-clock", nullptr, SOFTWARE(TASK_CLOCK), USUAL_TIME_INTERVAL, "CPU time, by the thread's clock"},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), 101, "Page faults"},
    {"minor-faults", nullptr, SOFTWARE(PAGE_FAULTS_MIN), 101, "Page faults that need no disk"},
    {"major-faults", nullptr, SOFTWARE(PAGE_FAULTS_MAJ), 1, "Page faults that wait for a disk"},
    {"alignment-faults", nullptr, SOFTWARE(ALIGNMENT_FAULTS), 1, "Unaligned accesses that the kernel mends"},
    {"emulation-faults", nullptr, SOFTWARE(EMULATION_FAULTS), 1, "Instructions that the kernel emulates"},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), 11, "Times that a thread leaves its CPU"},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), 1, "Times that a thread moves to another CPU"},
    {"cgroup-switches", nullptr, SOFTWARE(CGROUP_SWITCHES), 11, "Context switches to another cgroup"},
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), 20000003, "Core cycles"},
    {"instructions", nullptr, HARDWARE(INSTRUCTIONS), 20000003, "Retired instructions"},
    {"cache-references", nullptr, HARDWARE(CACHE_REFERENCES), 200003,
     "Cache accesses, usually to the last level"},
    {"cache-misses", nullptr, HARDWARE(CACHE_MISSES), 50021, "Cache misses, usually in the last level"},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), 5000011, "Retired branches"},
    {"branch-misses", nullptr, HARDWARE(BRANCH_MISSES), 100003, "Mispredicted branches"},
    {"bus-cycles", nullptr, HARDWARE(BUS_CYCLES), 1000003, "Bus cycles"},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND), 5000011,
     "Cycles with no instruction to issue"},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND), 5000011,
     "Cycles in which no instruction can retire"},
    {"ref-cycles", nullptr, HARDWARE(REF_CPU_CYCLES), 20000003, "Cycles at a fixed frequency"},
};

// A cache event is CACHE-OPERATION-RESULT, each part in the order of the kernel's numbers. The first spelling
// is the usual one, and the last two parts may be left out.
enum {
    SPELLINGS = 5
};

static const struct {
    const char *spellings[SPELLINGS], *description;
    uint8_t operations; // a bit for each that it has
} caches[] = {
    {{"L1-dcache", "l1-d", "l1d", "L1-data"}, "the first-level data cache", 7},
    {{"L1-icache", "l1-i", "l1i", "L1-instruction"}, "the first-level instruction cache", 5},
    {{"LLC", "L2"}, "the last-level cache", 7},
    {{"dTLB", "d-tlb", "Data-TLB"}, "the data TLB", 7},
    {{"iTLB", "i-tlb", "Instruction-TLB"}, "the instruction TLB", 1},
    {{"branch", "bpu", "btb", "bpc"}, "the branch predictor", 1},
    {{"node"}, "this node's memory", 7},
};
static const char *const operations[][SPELLINGS] = {
    {"load", "loads", "read"},
    {"store", "stores", "write"},
    {"prefetch", "prefetches", "speculative-read", "speculative-load"}};
static const char *const results[][SPELLINGS] = {{"refs", "Reference", "ops", "access"}, {"misses", "miss"}};

// Moves past one of the spellings and the dash after it.
static bool take_part(const char **text, const char *const spellings[SPELLINGS]) {
    for (size_t i = 0; i < SPELLINGS && spellings[i]; i++) {
        const char *rest = event_after_prefix(*text, spellings[i]);
        if (rest && (!*rest || (*rest == '-' && rest[1]))) {
            *text = rest + (*rest == '-');
            return true;
        }
    }
    return false;
}

static void name_cache_event(uint64_t config, char name[METRIC_NAME_SIZE]) {
    bool misses = config >> 16;
    snprintf(name, METRIC_NAME_SIZE, "%s-%s%s", caches[config & 0xff].spellings[0],
             operations[config >> 8 & 0xff][!misses], misses ? "-misses" : "");
}

static bool find_cache_event(const char *text, struct generic *found) {
    uint64_t cache = 0, operation = 0, result = 0;
    while (cache < ARRAY_SIZE(caches) && !take_part(&text, caches[cache].spellings))
        cache++;
    while (operation < ARRAY_SIZE(operations) && !take_part(&text, operations[operation]))
        operation++;
    while (result < ARRAY_SIZE(results) && !take_part(&text, results[result]))
        result++;
    operation %= ARRAY_SIZE(operations);
    result %= ARRAY_SIZE(results);
    *found = (struct generic){.type = PERF_TYPE_HW_CACHE,
                              .config = cache | operation << 8 | result << 16,
                              .interval = result ? 100003 : 2000003};
    return cache < ARRAY_SIZE(caches) && !*text && (caches[cache].operations >> operation & 1);
}

static bool find(const char *text, struct generic *found) {
    // async-profiler's names for CPU time by timers, which `cpu` turns to by itself.
    text = text_same_word(text, "itimer") || text_same_word(text, "ctimer") ? "cpu" : text;
    for (size_t i = 0; i < ARRAY_SIZE(generics); i++) {
        *found = generics[i];
        if (text_same_word(text, found->name) || (found->alias && text_same_word(text, found->alias)))
            return true;
    }
    return find_cache_event(text, found);
}

bool event_is_generic(const char *text) {
    struct generic found;
    return find(text, &found) || own_is_named(text);
}

static void describe(const struct generic *generic, struct event *event) {
    enum {
        HARDWARE_SHARE = 200 // of the default, which is about 10 ms of work
    };
    if (generic->name)
        metric_copy_text(event->generic_name, generic->name);
    else
        name_cache_event(generic->config, event->generic_name);
    event->default_interval = generic->interval;
    if (generic->type != PERF_TYPE_SOFTWARE)
        event->shortest_interval = generic->interval / HARDWARE_SHARE;
}

// On a hybrid CPU the high half of config says which PMU is meant.
static void add_core(struct lookup *lookup, const struct generic *generic, size_t core_type,
                     struct event *event) {
    const struct pmus *pmus = lookup_pmus(lookup);
    uint64_t pmu = pmus->core_count > 1 ? pmus->all.items[core_type].type : 0;
    *event_add_core(lookup, event, core_type) =
        (struct event_code){.type = generic->type, .config = generic->config | pmu << 32};
}

bool generic_on_pmu(struct lookup *lookup, const char *name, const struct pmu *pmu, struct event *event) {
    struct generic generic;
    if (!pmu->is_core || !find(name, &generic) || generic.type == PERF_TYPE_SOFTWARE)
        return false;
    describe(&generic, event);
    add_core(lookup, &generic, (size_t)(pmu - lookup->pmus.all.items), event);
    return true;
}

static void each_name(void (*visit)(const char *name, const char *description, void *context),
                      void *context) {
    for (size_t i = 0; i < ARRAY_SIZE(generics); i++)
        visit(generics[i].name, generics[i].description, context);
    for (uint64_t cache = 0; cache < ARRAY_SIZE(caches); cache++) {
        for (uint64_t kind = 0; kind < 2 * ARRAY_SIZE(operations); kind++) {
            char name[METRIC_NAME_SIZE], description[METRIC_NAME_SIZE];
            name_cache_event(cache | kind / 2 << 8 | kind % 2 << 16, name);
            snprintf(description, sizeof(description), "%s that %s %s",
                     (const char *[]){"Reads", "Writes", "Prefetches"}[kind / 2], kind % 2 ? "miss" : "go to",
                     caches[cache].description);
            if (caches[cache].operations >> kind / 2 & 1)
                visit(name, description, context);
        }
    }
}

static void offer(const char *name, const char *description, void *lookup) {
    (void)description;
    lookup_offer(lookup, name);
}

static struct error *parse(struct lookup *lookup, const char *text, struct event *event) {
    struct generic generic;
    if (!find(text, &generic)) {
        each_name(offer, lookup);
        return nullptr;
    }
    describe(&generic, event);
    if (generic.type == PERF_TYPE_SOFTWARE) {
        generic_software(generic.config, event);
        return nullptr;
    }
    for (size_t i = 0; i < MAX(lookup_pmus(lookup)->core_count, 1); i++)
        add_core(lookup, &generic, i, event);
    return nullptr;
}

void generic_software(uint64_t config, struct event *event) {
    bool is_clock = config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK;
    event->kind = is_clock ? EVENT_CLOCK : EVENT_SOFTWARE;
    event->codes[0] = (struct event_code){.type = PERF_TYPE_SOFTWARE, .config = config};
    event->needs_kernel = config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                          config == PERF_COUNT_SW_CPU_MIGRATIONS || config == PERF_COUNT_SW_CGROUP_SWITCHES;
    event->has_address = !is_clock && !event->needs_kernel;
    if (is_clock && !event->default_interval)
        event->default_interval = generics[0].interval;
}

struct listing {
    struct lookup *lookup;
    const struct event_visitor *visitor;
};

static void list(const char *name, const char *description, void *context) {
    const struct listing *listing = context;
    lookup_visit(listing->lookup, &generic_family, name, description, listing->visitor);
}

static void each(struct lookup *lookup, const struct event_visitor *visitor) {
    visitor->begin(visitor->context, "Generic events", nullptr);
    each_name(list, &(struct listing){lookup, visitor});
}

const struct family generic_family = {parse, each};
