#include "os/process.h"
#include "recording/option_table.h"
#include "unit.h"

#define PARSED(name, text)                                                                                   \
    CLEANUP(options_deinit) struct options name;                                                             \
    assert_ok(options_parse(&(name), text))

TEST(defaults) {
    PARSED(options, nullptr);
    assert_int_equal(options.action, ACTION_START);
    assert_int_equal(options.event_count, 1);
    assert_string_equal(options.events[0].event->name, "cpu");
    assert_in_range(options.events[0].interval, 9 * NS_PER_MS, 11 * NS_PER_MS);
    assert_int_equal(options.memory_limit, 256 << 20);
}

TEST(intervals_are_understood_as_meant) {
    static const struct {
        const char *text;
        uint64_t interval;
    } cases[] = {
        {"interval=1min", 60 * NS_PER_S},
        {"interval=010ms", 10 * NS_PER_MS},
        {"interval=1.5 MS", 1500 * NS_PER_US},
        {"interval=100\u00b5s", 100 * NS_PER_US},
        {"interval=2_000_000", 2 * NS_PER_MS},
        {"event=cycles,interval=512k", 512000},
        {"interval=2m,event=Instructions", 2000000},
        {"\xef\xbb\xbf Event = CPU ,\r\n\r\n, Interval = '5ms' ,\r\n", 5 * NS_PER_MS},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        PARSED(options, cases[i].text);
        assert_int_equal(options.events[0].interval, cases[i].interval);
    }
}

TEST(short_forms) {
    static const struct {
        const char *text, *last_event;
        size_t count;
        uint64_t interval;
    } cases[] = {
        {"alloc", "alloc", 1, 512 << 10},
        {"event=Alloc,ALLOC=2M", "alloc", 1, 2 << 20},
        {"event=cpu,wall=50ms", "wall", 2, 50 * NS_PER_MS},
        {"lock=0", "lock", 1, 1},
        {"live", "live", 1, 512 << 10},
        {"live,alloc=64k", "live", 1, 64 << 10},
        {"alloc=64k,event=live", "live", 2, 64 << 10},
        {"interval=1ms,event=cpu,event=off-cpu", "offcpu", 2, NS_PER_MS},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        PARSED(options, cases[i].text);
        assert_int_equal(options.event_count, cases[i].count);
        assert_string_equal(options.events[cases[i].count - 1].event->name, cases[i].last_event);
        assert_int_equal(options.events[cases[i].count - 1].interval, cases[i].interval);
    }
}

TEST(each_event_has_its_own_rate) {
    PARSED(options, "freq=1k,event=cpu,event=faults,interval=7,event=cs");
    assert_int_equal(options.event_count, 3);
    assert_int_equal(options.events[0].frequency, 1000);
    assert_true(options.events[1].interval == 7 && options.events[1].frequency == 0);
    assert_int_equal(options.events[2].frequency, 1000);
}

TEST(counters_and_the_commas_among_terms) {
    PARSED(
        options,
        "counters=raw/config=1,config1=2/u + mem:0x1000+8/8:w+faults,event=raw/type=4,config=3/,interval=7,"
        "event=mem:0x2000/4,file=a/b.html,event=raw/config=4/,counters=cs");
    assert_true(options.event_count == 3 && options.events[0].counter_count == 3 &&
                options.events[2].counter_count == 1);
    assert_string_equal(options.events[0].event->name, "raw/type=4,config=3/");
    assert_int_equal(options.events[0].interval, 7);
    assert_string_equal(options.events[0].counters[0]->name, "raw/config=1,config1=2/u");
    assert_int_equal(options.events[0].counters[1]->codes[0].config1, 0x1008);
    assert_string_equal(options.outputs.items[0].pattern, "a/b.html");
}

TEST(files_and_quotes) {
    PARSED(options, "file=\"a,b.HTML\",file=c.out,collapsed,title=it's here");
    assert_string_equal(options.outputs.items[0].pattern, "a,b.HTML");
    assert_ptr_equal(options.outputs.items[0].format, &format_html);
    assert_ptr_equal(options.outputs.items[1].format, &format_collapsed);
    assert_string_equal(options.style.title, "it's here");
}

TEST(mistakes_are_refused_by_name) {
    static const char *const cases[][2] = {
        {"intreval=1ms", "unknown option 'intreval'; the nearest is 'interval'"},
        {"cycles", "the nearest is 'event=cycles'"},
        {"event=raw/config=1,cnofig1=1/,threads", "the nearest is 'config'"},
        {"event=faults,where=a>1", "must follow a tracepoint"},
        {"counters=faults+", "lacks an event"},
        {"counters=faults+Page-Faults", "given twice in the group"},
        {"counters=r1+r2+r3+r4+r5+r6+r7+r8", "at most 7"},
        {"event=r9,counters=r1+r2+r3+r4+r5+r6+r7,event=r8,counters=r1+r2+r3+r4+r5+r6+r7,event=cpu",
         "17 metrics"},
        {"alloc=10ms", "wrong unit 'ms'"},
        {"lock=1k", "wrong unit 'k'"},
        {"alloc=", "alloc needs a value"},
        {"alloc=1m,alloc=2m", "follows another interval"},
        {"wall,event=wall", "given twice"},
        {"event=alloc,freq=100", "cannot be used for alloc"},
        {"event=wall:u", "takes none"},
        {"event=wall,counters=faults", "wall is no perf event"},
        {"counters=lock", "lock is no perf event"},
        {"alloc=1m,event=live,interval=2m", "the JVM has one for both"},
        {"event=ofcpu", "the nearest is 'offcpu'"},
        {"dataaddr", "needs an event that has addresses"},
        {"clock=sundial", "clock=sundial is not known"},
        {"interval=010", "a bare number means nanoseconds"},
        {"interval=1m", "wrong unit 'm'"},
        {"event=cycles,interval=10ms", "for cycles, interval=10ms has the wrong unit"},
        {"interval=-5ms", "not a number"},
        {"interval=99999999999999999999999s", "out of range"},
        {"event=faults,interval=1.5", "not a whole number"},
        {"interval=1ms,freq=10", "give one"},
        {"event=cpu,event=CPU", "given twice"},
        {"file=", "file needs a value"},
        {"file=a.svg", "unknown ending"},
        {"title='open", "must end with its quote"},
        {"pages=3", "not a power of two"},
        {"memlimit=10k", "give 1m to"},
        {"start,stop", "give one action"},
        {"threads=maybe", "threads=maybe"},
        {"signal=SIGSEGV", "cannot be used"},
        {"alluser,allkernel", "would count nothing"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        CLEANUP(options_deinit) struct options options;
        assert_error(options_parse(&options, cases[i][0]), cases[i][1]);
    }
}

TEST(any_text_is_accepted_whole_or_refused) {
    static const char *const pieces[] = {",", ",", ",", "=", "=",  "\"", "'",   "/",
                                         " ", "1", "0", ".", "ms", "k",  "cpu", "a.html"};
    size_t option_count = 0, accepted = 0;
    while (option_table[option_count].name)
        option_count++;
    for (int round = 0; round < 50000; round++) {
        AUTO_TEXT struct text text = {};
        for (size_t count = random_below(8); count > 0; count--)
            text_add(&text, random_below(3) ? pieces[random_below(ARRAY_SIZE(pieces))]
                                            : option_table[random_below(option_count)].name);
        // Looking far and wide for an unknown event is slow, and has a test of its own.
        if (strstr(text_string(&text), "event=") || strstr(text_string(&text), "counters=") ||
            strstr(text_string(&text), "event "))
            continue;
        CLEANUP(options_deinit) struct options options;
        struct error *error = options_parse(&options, text_string(&text));
        if (!error)
            assert_true(options.event_count > 0 &&
                        (options.events[0].interval > 0) != (options.events[0].frequency > 0));
        accepted += !error;
        error_destroy(error);
    }
    assert_in_range(accepted, 5000, 45000);
}

TEST(the_reference_page_has_the_table) {
    AUTO_TEXT struct text page = {};
    AUTO_FREE char *table = nullptr;
    size_t size;
    FILE *stream = open_memstream(&table, &size);
    options_print_reference(stream);
    fclose(stream);
    assert_true(process_read_file("docs/options.md", &page));
    if (!strstr(text_string(&page), table)) {
        fputs(table, stderr);
        fail_msg("docs/options.md should have the table above");
    }
}

RUN_TESTS(CASE(defaults), CASE(short_forms), CASE(intervals_are_understood_as_meant),
          CASE(each_event_has_its_own_rate), CASE(counters_and_the_commas_among_terms),
          CASE(files_and_quotes), CASE(mistakes_are_refused_by_name),
          CASE(any_text_is_accepted_whole_or_refused), CASE(the_reference_page_has_the_table))
