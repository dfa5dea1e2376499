#include <errno.h>

#include "base/log.h"
#include "base/version.h"
#include "cli/control.h"
#include "cli/convert.h"
#include "cli/doctor.h"
#include "cli/help.h"
#include "cli/run.h"
#include "cli/stat.h"
#include "cli/targets.h"
#include "engine/list.h"

enum {
    EXIT_MISTAKE = 2
};

static bool list_jvms(const struct arguments *arguments) {
    CLEANUP(targets_deinit) struct targets targets = {};
    if (log_error(targets_find(arguments, &targets)))
        return false;
    targets_print(&targets, stdout);
    return true;
}

static bool list_events(const struct arguments *arguments) {
    AUTO_TEXT struct text lines = {};
    engine_list_events(&arguments->options.engine, &lines);
    fputs(text_string(&lines), stdout);
    return !lines.failed;
}

static bool carry_out(struct arguments *arguments) {
    switch (arguments->verb) {
    case VERB_HELP:
        help_print();
        return true;
    case VERB_MANUAL:
        help_print_manual();
        return true;
    case VERB_COMPLETION:
        help_print_completion();
        return true;
    case VERB_VERSION:
        puts("hwagent " HWAGENT_VERSION);
        return true;
    case VERB_PS:
        return list_jvms(arguments);
    case VERB_CONVERT:
    case VERB_DIFF:
        return !log_error(convert_files(arguments));
    case VERB_DOCTOR:
        return doctor_examine(arguments);
    default:
        return arguments->options.action == ACTION_LIST && !arguments->targets.count
                   ? list_events(arguments)
                   : control_targets(arguments);
    }
}

int main(int count, char **words) {
    CLEANUP(arguments_deinit) struct arguments arguments;
    if (log_error(arguments_parse(&arguments, count ? words + 1 : words)) ||
        log_error(log_configure(arguments.options.log, arguments.options.quiet)))
        return EXIT_MISTAKE;
    if (arguments.verb == VERB_RUN)
        return run_program(&arguments);
    if (arguments.verb == VERB_STAT)
        return stat_run(&arguments);
    bool is_done = carry_out(&arguments);
    if (fflush(stdout) != 0 && errno != EPIPE)
        return log_error(error_from_code(errno, "cannot write the standard output"));
    return count <= 1 ? EXIT_MISTAKE : is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
