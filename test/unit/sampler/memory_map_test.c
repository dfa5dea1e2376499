#include <sys/mman.h>

#include "sampler/memory_map.h"
#include "unit.h"

TEST(mappings_are_found_from_end_to_end) {
    size_t page = (size_t)getpagesize();
    int file = memfd_create("a b;c", 0);
    uintptr_t begins[200], pages[200];
    for (size_t i = 0; i < ARRAY_SIZE(begins); i++) {
        pages[i] = 1 + random_below(5);
        begins[i] = (uintptr_t)mmap(nullptr, (pages[i] + 1) * page, PROT_NONE, MAP_SHARED, file, 0);
    }
    for (size_t i = 0; i < ARRAY_SIZE(begins); i++)
        mprotect((void *)(begins[i] + pages[i] * page), page, PROT_READ);
    CLEANUP(mappings_deinit) struct mappings mappings = {};
    mappings_read(&mappings, "/proc/self/maps");
    for (size_t i = 0; i < ARRAY_SIZE(begins); i++) {
        const struct mapping *found = mappings_find(&mappings, begins[i] + random_below(pages[i] * page));
        assert_true(found && found->begin == begins[i] && found->end == begins[i] + pages[i] * page);
        assert_string_equal(found->name, "/memfd:a b;c (deleted)");
    }
    assert_null(mappings_find(&mappings, 8));
}

TEST(data_sources) {
    static const struct {
        uint64_t source;
        const char *text;
    } cases[] = {
        {PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, L1), "L1 hit"},
        {PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVL, L3), "L3 miss"},
        {PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, REM_RAM1), "remote RAM hit"},
        {PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVLNUM, RAM) | PERF_MEM_S(REMOTE, REMOTE), "remote RAM hit"},
        {PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVLNUM, LFB), "fill buffer hit"},
        {PERF_MEM_S(LVL, NA) | PERF_MEM_S(LVLNUM, NA), ""},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        AUTO_TEXT struct text text = {};
        memory_source_describe(cases[i].source, &text);
        assert_string_equal(text_string(&text), cases[i].text);
    }
}

RUN_TESTS(CASE(mappings_are_found_from_end_to_end), CASE(data_sources))
