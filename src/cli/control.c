#include "cli/control.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/signalfd.h>

#include "attach/lender.h"
#include "cli/sessions.h"
#include "cli/targets.h"
#include "cli/terminal.h"
#include "os/clock.h"
#include "perf/open.h"
#include "profile/quality.h"
#include "recording/recorder.h"

struct control {
    const struct arguments *arguments;
    struct targets targets;
    struct sessions sessions; // one for each target
    struct lendable lendable;
    int lifeline[2]; // the lenders end when the second is closed
    int signals;
};

static void control_deinit(struct control *control) {
    sessions_deinit(&control->sessions);
    targets_deinit(&control->targets);
    vec_deinit(&control->lendable.codes);
    close_pointee(&control->lifeline[0]);
    close_pointee(&control->lifeline[1]);
    close_pointee(&control->signals);
}

// Someone who waits for a profile should lose little of it to a JVM that is killed.
static struct error *add_defaults(struct arguments *arguments) {
    if (arguments->verb != VERB_PROFILE)
        return nullptr;
    if (!list_has(&arguments->list, "timeout") && !arguments->options.loop)
        list_add(&arguments->list, "timeout", "60");
    if (!list_has(&arguments->list, "checkpoint"))
        list_add(&arguments->list, "checkpoint", "2");
    options_deinit(&arguments->options);
    return options_parse_list(&arguments->options, &arguments->list, !arguments->kernel);
}

static struct error *prepare_to_lend(struct control *control) {
    const struct options *options = &control->arguments->options;
    for (const struct event_request *request = options->events;
         request < options->events + options->event_count; request++) {
        TRY(lendable_add(&control->lendable, request->event));
        for (size_t i = 0; i < request->counter_count; i++)
            TRY(lendable_add(&control->lendable, request->counters[i]));
    }
    struct event *stand_in; // for cycles
    TRY(event_parse("", "cpu", &stand_in));
    struct error *error = lendable_add(&control->lendable, stand_in);
    event_destroy(stand_in);
    return error                                      ? error
           : pipe2(control->lifeline, O_CLOEXEC) == 0 ? nullptr
                                                      : error_from_code(errno, "cannot make a pipe");
}

static pid_t fork_helper(struct control *control) {
    fflush(nullptr);
    pid_t child = fork();
    for (size_t i = 0; child == 0 && i < control->sessions.all.count; i++)
        channel_deinit(&control->sessions.all.items[i].channel);
    if (child == 0)
        close_pointee(&control->lifeline[1]);
    return child;
}

// Leaves the terminal, and whoever reads our output, for good.
static void go_into_background(void) {
    AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    setsid();
    for (int fd = STDIN_FILENO; nothing >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
}

// The application's threads wait for the lender, so it must not be suspended with us.
static struct error *start_lender(struct control *control, const struct target_process *target,
                                  int *borrowers_end) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_from_code(errno, "cannot make a socket");
    AUTO_CLOSE int own_end = ends[0];
    *borrowers_end = ends[1];
    pid_t child = fork_helper(control);
    if (child != 0)
        return child < 0 ? error_from_code(errno, "cannot start a process") : nullptr;
    close(ends[1]);
    go_into_background();
    lender_serve(target, &control->lendable, own_end, control->lifeline[0]);
    _exit(0);
}

static int attach(struct target_process *target, const struct session *session,
                  const struct command *command) {
    const struct options *options = &session->arguments->options;
    bool may_load = options->action == ACTION_START || options->action == ACTION_IDLE ||
                    options->action == ACTION_LIST,
         has_agent;
    struct error *error = attach_command(target, command, may_load, &has_agent);
    if (!error && !has_agent && options->action != ACTION_STATUS)
        error = error_create("cannot %s: the profiler is idle; it has not been loaded into this JVM",
                             options->action_word);
    if (error || !has_agent)
        session_log(session, error ? LOG_ERROR : LOG_ANSWER,
                    error ? error->message : "idle; the agent is not loaded");
    fflush(nullptr);
    return error ? EXIT_FAILURE : has_agent ? EXIT_SUCCESS : EXIT_NOTHING_TO_DO;
}

static void command_deinit(struct command *command) {
    text_deinit(&command->options);
    socket_close_fds(&command->fds);
}

static struct error *begin(struct control *control, struct target_process *target, struct session *session) {
    CLEANUP(command_deinit) struct command command = {};
    session->shares_files = target_shares_files(target);
    TRY(session_command(session, &command));
    AUTO_CLOSE int lender = -1;
    if (control->arguments->kernel)
        TRY(start_lender(control, target, &lender));
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_from_code(errno, "cannot make a socket");
    session->channel.fd = ends[0];
    command.fds = (struct socket_fds){lender < 0 ? 1 : 2, {ends[1], lender}};
    command.terms |= TERM_NEW_CHANNEL | (lender < 0 ? 0 : TERM_LENDER);
    lender = -1;
    pid_t child = fork_helper(control);
    if (child == 0)
        _exit(attach(target, session, &command));
    session->attacher = MAX(child, 0);
    return child < 0 ? error_from_code(errno, "cannot start a process") : nullptr;
}

static void announce(const struct control *control, size_t number) {
    const struct options *options = &control->arguments->options;
    bool watches = control->arguments->verb == VERB_PROFILE;
    AUTO_TEXT struct text line = {};
    text_format(&line, "%s %d (", watches ? "profiling" : "recording",
                control->targets.all.items[number].pid);
    target_describe(&control->targets.all.items[number], 60, &line);
    text_add(&line, options->timeout ? ") for " : ")");
    if (options->timeout)
        quality_add_weight(&line, options->timeout, UNIT_NANOSECONDS);
    text_add(&line, options->delay     ? " after a delay"
                    : options->precise ? " once its hot code is compiled again"
                                       : "");
    terminal_clear_progress();
    log_info("%s; %s", text_string(&line),
             !watches           ? "`hwagent stop` ends that"
             : options->timeout ? "Ctrl-C stops early"
                                : "Ctrl-C stops");
}

static void show_progress(const struct control *control) {
    const struct options *options = &control->arguments->options;
    struct message_head sum = {};
    for (size_t i = 0; i < control->sessions.all.count; i++) {
        const struct message_head *progress = &control->sessions.all.items[i].progress;
        sum = (struct message_head){MAX(sum.kind, progress->kind), MAX(sum.detail, progress->detail),
                                    sum.number + progress->number, MAX(sum.time, progress->time)};
    }
    char line[80];
    snprintf(line, sizeof(line), "%" PRIu64 " s%s, %" PRIu64 " samples%s", sum.time / NS_PER_S,
             options->loop ? " in this file" : "", sum.number,
             sum.detail == RECORDER_WAITING  ? ", waiting to start"
             : sum.detail == RECORDER_PAUSED ? ", paused"
                                             : "");
    if (sum.kind && !options->quiet)
        terminal_show_progress(line);
}

static size_t count_open(const struct control *control, bool only_unanswered) {
    size_t count = 0;
    for (size_t i = 0; i < control->sessions.all.count; i++) {
        const struct session *session = &control->sessions.all.items[i];
        count += !session->is_over && !(only_unanswered && session->has_answer);
    }
    return count;
}

// The first signal asks the agents to stop. A later one gives up on them; a shell may send two for one
// Ctrl-C.
static void serve(struct control *control, bool only_until_answered) {
    for (uint64_t asked_at = 0; count_open(control, only_until_answered);) {
        struct pollfd signals = {control->signals, POLLIN};
        struct signalfd_siginfo info;
        sessions_poll(&control->sessions, &signals, 1, 1000);
        bool is_signalled = signals.revents && read(control->signals, &info, sizeof(info)) > 0;
        if (is_signalled && asked_at && clock_now(CLOCK_MONOTONIC) - asked_at > NS_PER_S)
            return;
        asked_at = is_signalled && !asked_at ? clock_now(CLOCK_MONOTONIC) : asked_at;
        for (size_t i = 0; i < control->sessions.all.count; i++) {
            struct session *session = &control->sessions.all.items[i];
            bool has_started =
                session->has_answer && (session->outcome == OUTCOME_GOES_ON ||
                                        (session->outcome == OUTCOME_DONE && only_until_answered));
            if (has_started && !session->is_announced && control->arguments->options.action == ACTION_START)
                announce(control, i);
            session->is_announced |= has_started;
            if (is_signalled)
                channel_say(&session->channel, (struct message_head){MESSAGE_STOP}, nullptr);
        }
        show_progress(control);
    }
}

// Of the sessions that are over, or of all.
static bool conclude(struct control *control, bool of_all) {
    bool is_done = true;
    terminal_clear_progress();
    for (size_t i = 0; i < control->sessions.all.count; i++) {
        struct session *session = &control->sessions.all.items[i];
        if (of_all || session->is_over || !session->has_answer)
            is_done &= session_conclude(session);
        else
            session_reap(session);
    }
    return is_done;
}

// An agent that cannot write the caller's files itself, or that borrows its events, needs someone to stay.
static struct error *stay_in_background(struct control *control) {
    fflush(nullptr);
    pid_t child = fork();
    if (child != 0)
        return child < 0 ? error_from_code(errno, "cannot start the process that would write the files")
                         : nullptr;
    go_into_background();
    serve(control, false);
    _exit(0);
}

static struct error *prepare(struct control *control, struct arguments *arguments) {
    TRY(add_defaults(arguments));
    TRY(targets_choose(arguments, &control->targets));
    size_t count = control->targets.all.count;
    if (!vec_reserve(&control->sessions.all, count))
        return &error_no_memory;
    for (size_t i = 0; i < count; i++)
        TRY(session_init(&control->sessions.all.items[control->sessions.all.count++], arguments,
                         control->targets.all.items[i].pid, count > 1));
    return arguments->kernel ? prepare_to_lend(control) : nullptr;
}

bool control_targets(struct arguments *arguments) {
    CLEANUP(control_deinit) struct control control = {arguments, .lifeline = {-1, -1}, .signals = -1};
    if (log_error(prepare(&control, arguments)))
        return false;
    control.signals = terminal_catch((const int[]){SIGINT, SIGTERM, SIGHUP, 0}, nullptr);
    for (size_t i = 0; i < control.sessions.all.count; i++) {
        struct session *session = &control.sessions.all.items[i];
        session->is_over = session->has_answer =
            log_error(begin(&control, &control.targets.all.items[i], session));
    }
    if (arguments->options.action == ACTION_START)
        perf_warm_up();
    bool watches = arguments->verb == VERB_PROFILE;
    serve(&control, !watches);
    bool is_done = conclude(&control, watches);
    return (watches || !count_open(&control, false) || !log_error(stay_in_background(&control))) && is_done;
}
