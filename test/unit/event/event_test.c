#include <dlfcn.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>

#include "machine.h"

struct encoding {
    const char *machine, *text;
    uint32_t type;
    uint64_t config, config1, config2;
};

static void assert_encodings(const struct encoding *cases, size_t count) {
    for (const struct encoding *wanted = cases; wanted < cases + count; wanted++) {
        EVENT(event, wanted->machine, wanted->text);
        assert_ok(event->absence);
        const struct event_code *code = event->codes;
        if (code->type != wanted->type || code->config != wanted->config ||
            code->config1 != wanted->config1 || code->config2 != wanted->config2)
            fail_msg("%s is %u:%#lx:%#lx:%#lx", wanted->text, code->type, code->config, code->config1,
                     code->config2);
    }
}

TEST(spellings) {
    static const struct encoding cases[] = {
        {"skylake", "CPU-Cycles:ukpp", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
        {"skylake", "ctimer", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
        {"skylake", "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
        {"skylake", "L1-dcache-load-misses", PERF_TYPE_HW_CACHE, 0x10000},
        {"skylake", "llc-stores", PERF_TYPE_HW_CACHE, 0x102},
        {"skylake", "dTLB-prefetch-miss:u", PERF_TYPE_HW_CACHE, 0x10203},
        {"skylake", "l1i-misses", PERF_TYPE_HW_CACHE, 0x10001},
        {"skylake", "branch-load-misses", PERF_TYPE_HW_CACHE, 0x10005},
        {"skylake", "r1A8", PERF_TYPE_RAW, 0x1a8},
        {"skylake", "r0x1a8:k", PERF_TYPE_RAW, 0x1a8},
        {"skylake", "cpu/r1a8/", 4, 0x1a8},
        {"skylake", "cpu/event=0xa8, umask=010,inv,CMASK=2/u", 4, 0x2800aa8},
        {"skylake", "cpu/mem-loads,ldlat=30/pp", 4, 0x1cd, 30},
        {"skylake", "Mem-Loads:p", 4, 0x1cd, 3},
        {"skylake", "cpu/asks,cmask=1/", 4, 0x1000001},
        {"skylake", "cpu/config=1,config1=2,config2=0x3/", 4, 1, 2, 3},
        {"skylake", "raw/type=77,config=1,config1=2,config2=3/", 77, 1, 2, 3},
        {"skylake", "4:0x1a8:5", 4, 0x1a8, 5},
        {"skylake", "msr/tsc/", 9, 0},
        {"skylake", "sched:sched_switch", PERF_TYPE_TRACEPOINT, 316},
        {"skylake", "syscalls/sys_enter_read:u", PERF_TYPE_TRACEPOINT, 700},
        {"skylake", "mem:0x1000", PERF_TYPE_BREAKPOINT, 0, 0x1000, 4},
        {"skylake", "MEM:4096+8/8:w:u", PERF_TYPE_BREAKPOINT, 0, 0x1008, 8},
        {"zen4", "cpu/event=0x28f,umask=3/", 4, 0x20000038f},
        {"guest", "inst_retired", 8, 8, 2},
        {"guest", "cycles", PERF_TYPE_HARDWARE, 0, 2},
        {"guest", "kprobe:0xffff800008001000", 6, 0, 0, 0xffff800008001000},
    };
    assert_encodings(cases, ARRAY_SIZE(cases));
}

TEST(names_and_modifiers) {
    EVENT(cache, "skylake", "L1D-Read-Miss:uP");
    assert_string_equal(cache->name, "L1-dcache-load-misses:uP");
    assert_true(cache->chooses_modes && cache->in_user && !cache->in_kernel &&
                cache->precision == PRECISE_AS_POSSIBLE);
    EVENT(named, "skylake", "cpu/event=1,name=mine,period=77/kpp");
    assert_string_equal(named->name, "mine");
    assert_true(named->default_interval == 77 && named->in_kernel && !named->in_user &&
                named->precision == 2);
    EVENT(probe, "guest", "kprobe:vfs_read+4");
    assert_string_equal((const char *)probe->codes[0].config1, "vfs_read");
    assert_true(probe->codes[0].config2 == 4 && probe->needs_kernel);
}

TEST(ticks_by_microarchitecture) {
    static const struct encoding cases[] = {
        {"skylake", "ticks", 4, 0x1c4}, {"zen4", "TICKS", 4, 0xd1}, {"neoverse", "ticks", 8, 0x21}};
    assert_encodings(cases, ARRAY_SIZE(cases));
    EVENT(with_transactions, "skylake", "ticks");
    assert_int_equal(with_transactions->codes[0].counting_bits, UINT64_C(1) << 33);
    assert_true(with_transactions->in_user && !with_transactions->in_kernel);
}

// The PMUs are in the order of their names: cpu_atom, cpu_core.
TEST(a_hybrid_cpu_has_a_code_for_each_type_of_core) {
    static const struct {
        const char *text;
        unsigned mask;
        uint32_t types[2];
        uint64_t configs[2];
    } cases[] = {
        {"instructions", 3, {0, 0}, {0xa00000001, 0x400000001}},
        {"LLC-loads", 3, {3, 3}, {0xa00000002, 0x400000002}},
        {"r3c", 3, {10, 4}, {0x3c, 0x3c}},
        {"mem-stores", 3, {10, 4}, {0x6d0, 0x2cd}},
        {"ticks", 3, {10, 4}, {0x7ec4, 0x11c4}},
        {"slots", 2, {0, 4}, {0, 0x400}},
        {"cpu_atom/cycles/", 1, {0, 0}, {0xa00000000, 0}},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        EVENT(event, "alder_lake", cases[i].text);
        assert_true(event->cores.count == 2 && event->cores.mask == cases[i].mask);
        for (size_t core = 0; core < 2; core++) {
            assert_int_equal(event->codes[core].type, cases[i].types[core]);
            assert_int_equal(event->codes[core].config, cases[i].configs[core]);
        }
    }
}

// The numbers are from the vendors' manuals. libpfm4 has only the tables of the CPU that it was built for.
TEST(vendors_names_for_a_forced_model) {
    static const struct {
        const char *model, *text;
        uint64_t config;
    } cases[] = {
#ifdef __x86_64__
        {"skl", "MEM_LOAD_RETIRED:L3_MISS", 0x20d1},
        {"skl", "br_inst_retired.conditional:u", 0x01c4},
        {"hsw", "L2_RQSTS:ALL_DEMAND_DATA_RD", 0xe124},
        {"icx", "BR_INST_RETIRED:COND", 0x11c4},
        {"spr", "LONGEST_LAT_CACHE:MISS:c=2", 0x200412e},
        {"amd64_fam17h_zen2", "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED", 0xc3},
        {"amd64_fam19h_zen4", "retired_conditional_branch_instructions", 0xd1},
#else
        {"arm_ac57", "L1D_CACHE_REFILL", 0x03},
        {"arm_n1", "br_retired", 0x21},
        {"arm_n2", "STALL_BACKEND:u", 0x24},
#endif
    };
    // It keeps these bits of x86's event register, which the kernel ignores.
    const uint64_t enable_and_modes = 0x530000;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        setenv("LIBPFM_FORCE_PMU", cases[i].model, 1);
        EVENT(event, "zen4", cases[i].text);
        assert_ok(event->absence);
        assert_int_equal(event->kind, EVENT_HARDWARE);
        assert_int_equal(event->codes[0].config & ~enable_and_modes, cases[i].config);
    }
#ifdef __x86_64__
    struct event *event;
    setenv("LIBPFM_FORCE_PMU", "skl", 1);
    assert_error(event_parse("", "MEM_LOAD_RETIRED:L3_MIS", &event),
                 "the nearest is 'MEM_LOAD_RETIRED:L3_MISS'");
#endif
    unsetenv("LIBPFM_FORCE_PMU");
}

uint16_t watched_here;

TEST(symbols) {
    EVENT(function, "guest", "mkdir");
    assert_true(function->codes[0].config1 == (uintptr_t)dlsym(RTLD_NEXT, "mkdir") &&
                function->codes[0].breakpoint_type == HW_BREAKPOINT_X);
    EVENT(variable, "guest", "mem:watched_here");
    assert_true(variable->codes[0].config1 == (uintptr_t)&watched_here &&
                variable->codes[0].config2 == sizeof(watched_here));
    EVENT(probe, "guest", "uprobe:libc:mkdir");
    FILE *file = opened(fopen(probe->probed, "r"));
    char code[16];
    assert_true(fseek(file, (long)probe->codes[0].config2, SEEK_SET) == 0 &&
                fread(code, sizeof(code), 1, file) == 1);
    assert_memory_equal(code, dlsym(RTLD_NEXT, "mkdir"), sizeof(code));
    fclose(file);
}

TEST(mistakes_are_refused_by_name) {
    static const char *const cases[][2] = {
        {"cylces", "the nearest is 'cycles'"},
        {"L1-dcache-load-mises", "the nearest is 'L1-dcache-load-misses'"},
        {"java.util.HashMap.put", "a Java method cannot be one"},
        {"iTLB-stores", "unknown event"},
        {"mem-lods", "the nearest is 'mem-loads'"},
        {"sched:sched_swich", "the nearest is 'sched:sched_switch'"},
        {"cpu/umsk=1/", "the nearest is 'umask'"},
        {"cpu/event=0x100/", "does not fit"},
        {"cpu/event=x/", "not a number"},
        {"cpu/future=1/", "not supported"},
        {"cpu/asks/", "needs a value for cmask"},
        {"cpu/event=1", "lacks the slash"},
        {"cpu/event=1/z", "only the modifiers"},
        {"cycles:pppp", "too many p"},
        {"faults:p", "for hardware events"},
        {"cs:u", "only in kernel mode"},
        {"ticks:k", "user mode only"},
        {"mem:0x1000/3", "1, 2, 4 or 8"},
        {"mem:0x1000:wx", "r, w, rw or x"},
        {"mem:no_such_symbol", "no loaded library"},
        {"watched_here", "give mem:watched_here"},
        {"uprobe:libc:environ", "not a function"},
        {"uprobe:/no/file:f", "no f in /no/file"},
        {"Java_Not_loaded", "uprobe:PATH:Java_Not_loaded"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct event *event;
        assert_error(event_parse(machine("skylake"), cases[i][0], &event), cases[i][1]);
    }
}

TEST(what_only_the_machine_lacks_is_no_mistake) {
    static const char *const cases[][3] = {
        {"guest", "cpu/event=1/", "lacks; it has armv8_pmuv3"},
        {"guest", "ticks", "model 0xd07"},
        {"guest", "sched:sched_switch", "needs tracefs"},
        {"zen4", "kprobe:vfs_read", "built with kprobe"},
        {"skylake", "power/energy-pkg/", "not for a thread"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        EVENT(event, cases[i][0], cases[i][1]);
        assert_contains(event->absence ? event->absence->message : "present", cases[i][2]);
    }
}

// Most of these are settled before the slow search through libpfm4 and the libraries.
TEST(any_text_is_an_event_or_is_refused) {
    static const char *const starts[] = {"cpu/", "raw/", "mem:0x10", "kprobe:", "msr/"};
    static const char *const pieces[] = {",", "=", ":",     "+",      "0x",        "1", "8", "u",
                                         "p", "w", "event", "config", "mem-loads", "?", " ", "\xff"};
    size_t accepted = 0;
    for (int round = 0; round < 1500; round++) {
        AUTO_TEXT struct text text = {};
        size_t start = random_below(ARRAY_SIZE(starts));
        text_add(&text, starts[start]);
        for (size_t count = random_below(6); count > 0; count--)
            text_add(&text, pieces[random_below(start == 2 ? 7 : ARRAY_SIZE(pieces))]);
        text_add(&text, strchr(starts[start], '/') ? "/" : "");
        CLEANUP(destroy_event) struct event *event = nullptr;
        struct error *error = event_parse(machine("skylake"), text_string(&text), &event);
        assert_true(error || (event->kind != EVENT_UNKNOWN && event->default_interval > 0));
        accepted += !error;
        error_destroy(error);
    }
    assert_in_range(accepted, 200, 1300);
}

RUN_TESTS(CASE(spellings), CASE(names_and_modifiers), CASE(ticks_by_microarchitecture),
          CASE(a_hybrid_cpu_has_a_code_for_each_type_of_core), CASE(vendors_names_for_a_forced_model),
          CASE(symbols), CASE(mistakes_are_refused_by_name), CASE(what_only_the_machine_lacks_is_no_mistake),
          CASE(any_text_is_an_event_or_is_refused))
