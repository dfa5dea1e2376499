#include "cli/arguments.h"
#include "unit.h"

struct parsed {
    struct arguments arguments;
    char line[512], *words[64];
};

static void parsed_deinit(struct parsed *parsed) {
    arguments_deinit(&parsed->arguments);
}

static struct error *parse(struct parsed *parsed, const char *line) {
    snprintf(parsed->line, sizeof(parsed->line), "%s", line);
    size_t count = 0;
    for (char *rest = parsed->line; rest;)
        parsed->words[count++] = strsep(&rest, " ");
    parsed->words[count] = nullptr;
    return arguments_parse(&parsed->arguments, parsed->words);
}

#define PARSED(name, line)                                                                                   \
    CLEANUP(parsed_deinit) struct parsed name##_parsed;                                                      \
    assert_ok(parse(&name##_parsed, line));                                                                  \
    const struct arguments *(name) = &name##_parsed.arguments

TEST(each_way_to_write_a_flag) {
    static const char *const lines[] = {
        "-d 10 4711",         "-d10 4711", "4711 -d=10s", "--timeout 10 4711", "--TimeOut=10000ms 4711",
        "-timeout 10 -- 4711"};
    for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
        PARSED(arguments, lines[i]);
        assert_int_equal(arguments->verb, VERB_PROFILE);
        assert_int_equal(arguments->options.timeout, 10 * NS_PER_S);
        assert_int_equal(arguments->targets.count, 1);
        assert_string_equal(arguments->targets.items[0], "4711");
    }
}

TEST(an_interval_that_may_be_left_out_is_told_from_a_pid) {
    static const struct {
        const char *line;
        uint64_t interval;
    } cases[] = {{"--alloc 4711", 512 << 10},      {"--alloc -t 4711", 512 << 10},
                 {"--alloc 4711 -d 5", 512 << 10}, {"--alloc 4096 4711", 4096},
                 {"4711 --alloc 4096", 4096},      {"4711 --alloc 1m", 1 << 20},
                 {"--alloc=2k 4711", 2048},        {"--alloc 4096 -t 4711", 4096}};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        PARSED(arguments, cases[i].line);
        assert_int_equal(arguments->options.events[0].interval, cases[i].interval);
        assert_int_equal(arguments->targets.count, 1);
        assert_string_equal(arguments->targets.items[0], "4711");
    }
}

TEST(a_value_is_taken_whole) {
    PARSED(arguments, "-f a,stop,'b\".html --title -x -e cpu,page-faults -i 7 -e raw/config=1,config1=2/ 1");
    assert_string_equal(arguments->options.outputs.items[0].pattern, "a,stop,'b\".html");
    assert_string_equal(arguments->options.style.title, "-x");
    assert_int_equal(arguments->options.event_count, 3);
    assert_string_equal(arguments->options.rates[1].text, "7");
}

TEST(the_flags_that_async_profilers_users_type) {
    PARSED(arguments, "-s -g -a -l --all-user -o flat 4711");
    const struct style *style = &arguments->options.style;
    assert_true(style->simple && style->signatures && style->annotated && style->libraries);
    assert_true(arguments->options.engine.user_only);
    assert_ptr_equal(arguments->options.format, &format_text);
}

TEST(commands_and_their_operands) {
    PARSED(run, "run -t java -d stop");
    assert_string_equal(run->program[0], "java");
    assert_int_equal(run->options.timeout, 0);
    PARSED(named, "STOP -- stop");
    assert_int_equal(named->options.action, ACTION_STOP);
    assert_string_equal(named->targets.items[0], "stop");
}

TEST(mistakes) {
    static const char *const cases[][2] = {
        {"-d", "-d needs a value"},
        {"-z 1", "unknown flag '-z'"},
        {"--all=no", "takes no value"},
        {"-o svg 1", "is no format"},
        {"run -t", "run needs a command"},
        {"dump -e cpu 1", "--event is for starting"},
        {"stop --kernel 1", "is for starting"},
        {"-d -1 1", "not a number"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        CLEANUP(parsed_deinit) struct parsed parsed;
        assert_error(parse(&parsed, cases[i][0]), cases[i][1]);
    }
}

TEST(any_words_are_accepted_or_refused) {
    static const char *const pieces[] = {" ",  " ",  " ",   " ",    "-",     "--", "=",      "-d",
                                         "-f", "-t", "run", "stop", "--all", "-o", "a.html", "1"};
    size_t accepted = 0;
    for (int round = 0; round < 20000; round++) {
        AUTO_TEXT struct text line = {};
        for (size_t count = random_below(10); count > 0; count--)
            text_add(&line, pieces[random_below(ARRAY_SIZE(pieces))]);
        CLEANUP(parsed_deinit) struct parsed parsed;
        if (error_dismiss(parse(&parsed, text_string(&line))))
            continue;
        assert_true(parsed.arguments.verb != VERB_RUN || parsed.arguments.program[0]);
        accepted++;
    }
    assert_in_range(accepted, 2000, 18000);
}

RUN_TESTS(CASE(an_interval_that_may_be_left_out_is_told_from_a_pid), CASE(each_way_to_write_a_flag),
          CASE(a_value_is_taken_whole), CASE(the_flags_that_async_profilers_users_type),
          CASE(commands_and_their_operands), CASE(mistakes), CASE(any_words_are_accepted_or_refused))
