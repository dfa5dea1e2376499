#include "os/command_line.h"

#include <string.h>

#include "os/process.h"

// The launcher's options whose value is the next argument.
static bool takes_value(const char *argument) {
    static const char *const options[] = {"-cp",
                                          "-classpath",
                                          "--class-path",
                                          "-p",
                                          "--module-path",
                                          "--upgrade-module-path",
                                          "--add-modules",
                                          "--limit-modules",
                                          "--add-exports",
                                          "--add-opens",
                                          "--add-reads",
                                          "--patch-module",
                                          "--enable-native-access",
                                          "--source"};
    for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
        if (strcmp(argument, options[i]) == 0)
            return true;
    }
    return false;
}

static void find_program(struct command_line *command) {
    bool skips = true;
    FOR_EACH_STRING (argument, &command->arguments) {
        if (command->program.bytes.count)
            text_format(&command->program, " %s", argument);
        else if (!skips && text_starts_with(argument, "--module="))
            text_add(&command->program, strchr(argument, '=') + 1);
        else if (!skips && argument[0] != '-' && argument[0] != '@')
            text_add(&command->program, argument);
        skips = !skips && takes_value(argument);
    }
}

void command_line_read(struct command_line *command, const char *path, const char *program) {
    process_read_file(path, &command->arguments);
    if (program)
        text_add(&command->program, program);
    else
        find_program(command);
}

void command_line_deinit(struct command_line *command) {
    text_deinit(&command->arguments);
    text_deinit(&command->program);
}

static bool is_called(const char *whole, const char *name) {
    return text_same_word(whole, name) || text_matches_glob(name, whole);
}

static bool fits_main(const char *program, const char *name) {
    const char *jar = strstr(program, ".jar");
    bool is_jar = jar && (jar[4] == ' ' || !jar[4]) &&
                  (program[0] == '/' || strcspn(program, " ") > (size_t)(jar - program));
    AUTO_FREE char *main = strndup(program, is_jar ? (size_t)(jar + 4 - program) : strcspn(program, " "));
    if (!main)
        return false;
    char *slash = strrchr(main, '/'), *last = slash ? slash + 1 : main, *dot = strrchr(last, '.');
    if (is_called(main, name) || is_called(last, name))
        return true;
    if (dot && (is_jar || strcmp(dot, ".java") == 0)) {
        *dot = '\0';
        return is_called(last, name);
    }
    return dot && is_called(dot + 1, name);
}

enum fit command_line_fit(const struct command_line *command, const char *name) {
    const char *program = text_string(&command->program);
    AUTO_TEXT struct text line = {};
    // Our own options would match any pattern that they hold.
    FOR_EACH_STRING (argument, &command->arguments) {
        if (!text_starts_with(argument, "-agentpath:"))
            text_format(&line, "%s%s", line.bytes.count ? " " : "", argument);
    }
    if (fits_main(program, name) || text_matches_glob(name, program) ||
        text_matches_glob(name, text_string(&line)))
        return FIT_WHOLE;
    return strstr(program, name) ? FIT_PROGRAM : strstr(text_string(&line), name) ? FIT_OPTIONS : FIT_NONE;
}

static bool any_fits(const struct patterns *names, const struct command_line *command) {
    for (size_t i = 0; i < names->globs.count; i++) {
        if (command_line_fit(command, names->globs.items[i]) >= FIT_PROGRAM)
            return true;
    }
    return false;
}

bool jvm_filter_keeps(const struct jvm_filter *filter, const struct command_line *command) {
    return (!filter->wanted.globs.count || any_fits(&filter->wanted, command)) &&
           !any_fits(&filter->unwanted, command);
}
