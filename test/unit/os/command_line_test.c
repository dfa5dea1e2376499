#include "os/command_line.h"
#include "scratch.h"

// The arguments have | between them.
static enum fit fit(const char *arguments, const char *name) {
    FILE *file = opened(fopen("cmdline", "w"));
    for (const char *at = arguments; *at; at++)
        fputc(*at == '|' ? 0 : *at, file);
    fputc(0, file);
    fclose(file);
    CLEANUP(command_line_deinit) struct command_line command = {};
    command_line_read(&command, "cmdline", nullptr);
    return command_line_fit(&command, name);
}

TEST(names) {
    static const struct {
        const char *arguments, *name;
        enum fit fit;
    } cases[] = {
        {"java|-cp|Lib|org.shop.Server|-p|80", "org.shop.Server", FIT_WHOLE},
        {"java|-cp|Lib|org.shop.Server|-p|80", "server", FIT_WHOLE},
        {"java|-cp|Lib|org.shop.Server|-p|80", "*Server -p 80", FIT_WHOLE},
        {"java|-cp|Lib|org.shop.Server|-p|80", "shop", FIT_PROGRAM},
        {"java|-cp|Lib|org.shop.Server|-p|80", "Lib", FIT_OPTIONS},
        {"java|-cp|Lib|org.shop.Server|-p|80", "Client", FIT_NONE},
        {"java|-jar|/opt/my apps/shop-1.2.jar|up", "shop-1.2", FIT_WHOLE},
        {"java|-jar|/opt/my apps/shop-1.2.jar|up", "shop*.jar", FIT_WHOLE},
        {"java|Loader|shop.jar", "shop", FIT_PROGRAM},
        {"java|-p|mods|-m|shop/org.shop.Main", "Main", FIT_WHOLE},
        {"java|--module=shop/org.shop.Main", "Main", FIT_WHOLE},
        {"java|@options|src/Tool.java", "Tool", FIT_WHOLE},
        {"java|-agentpath:x.so=match=*Shop*|Other", "*Shop*", FIT_NONE},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        if (fit(cases[i].arguments, cases[i].name) != cases[i].fit)
            fail_msg("%s in %s", cases[i].name, cases[i].arguments);
    }
}

TEST(any_command_line_fits_a_star_and_not_a_stranger) {
    static const char *const pieces[] = {"|",    "|",     "|",   " ",         "/", ".",
                                         ".jar", ".java", "-cp", "--module=", "@", "a"};
    for (int round = 0; round < 2000; round++) {
        AUTO_TEXT struct text line = {};
        for (size_t count = random_below(10); count > 0; count--)
            text_add(&line, pieces[random_below(ARRAY_SIZE(pieces))]);
        assert_int_equal(fit(text_string(&line), "*"), FIT_WHOLE);
        assert_int_equal(fit(text_string(&line), "X"), FIT_NONE);
    }
}

RUN_TESTS(CASE(names), CASE(any_command_line_fits_a_star_and_not_a_stranger))
