#include "cli/session.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "cli/terminal.h"
#include "profile/transfer.h"

static bool starts(const struct arguments *arguments) {
    return arguments->options.action == ACTION_START;
}

struct error *session_init(struct session *session, const struct arguments *arguments, pid_t pid,
                           bool is_among_many) {
    const struct options *options = &arguments->options;
    *session =
        (struct session){arguments, pid, .files = {options, {pid, is_among_many, options_series(options)}},
                         .is_among_many = is_among_many};
    channel_init(&session->channel, -1);
    return starts(arguments) || options->outputs.count ? destination_check(&session->files, &output_stand_in)
                                                       : nullptr;
}

void session_deinit(struct session *session) {
    channel_deinit(&session->channel);
    destination_deinit(&session->files);
}

// In a file's pattern, a percent sign of the folder's must be doubled.
static struct error *add_path(struct text *list, const char *name, const char *path) {
    AUTO_FREE char *folder = path[0] == '/' ? nullptr : getcwd(nullptr, 0);
    AUTO_TEXT struct text absolute = {};
    if (path[0] != '/' && !folder)
        return error_from_code(errno, "cannot find the working folder");
    for (const char *at = folder; at && *at; at++)
        text_append(&absolute, *at == '%' ? "%%" : at, *at == '%' && strcmp(name, "file") == 0 ? 2 : 1);
    text_format(&absolute, "%s%s", folder ? "/" : "", path);
    list_add(list, name, text_string(&absolute));
    return nullptr;
}

static struct error *add_paths(struct session *session, struct text *list) {
    const struct options *options = &session->arguments->options;
    struct output fallback;
    if (options->log)
        TRY(add_path(list, "log", options->log));
    for (size_t i = 0; i < options->outputs.count; i++)
        TRY(add_path(list, "file", options->outputs.items[i].pattern));
    if (options->outputs.count)
        return nullptr;
    TRY(destination_default(&session->files, &output_stand_in, &fallback));
    return add_path(list, "file", fallback.pattern);
}

struct error *session_command(struct session *session, struct command *command) {
    const struct arguments *arguments = session->arguments;
    const struct options *options = &arguments->options;
    bool watches = arguments->verb == VERB_PROFILE, runs = arguments->verb == VERB_RUN;
    // /dev/stdout is another file for the agent.
    bool shares = starts(arguments) && session->shares_files && !options_have_direct_file(options);
    *command = (struct command){
        .terms = (options->outputs.count || options->format ? TERM_NAMES_FILES : 0) |
                 (shares ? TERM_SHARES_FILES : 0) | (options_have_streamed_file(options) ? TERM_STREAMS : 0) |
                 (session->is_among_many ? TERM_AMONG_MANY : 0) |
                 (starts(arguments) && (watches || runs || !shares || arguments->kernel) ? TERM_STAYS : 0) |
                 (watches || runs ? TERM_WATCHES : 0) |
                 (watches && !options->timeout ? TERM_ENDS_WITH_TOOL : 0) |
                 (watches && terminal_shows_progress() ? TERM_SHOWS_PROGRESS : 0)};
    FOR_EACH_STRING (entry, &arguments->list) {
        bool chooses = list_entry_is(entry, "match") || list_entry_is(entry, "nomatch");
        if (!list_entry_is(entry, "file") && !list_entry_is(entry, "log") && (runs || !chooses))
            list_add(&command->options, entry, nullptr);
    }
    return shares ? add_paths(session, &command->options) : nullptr;
}

void session_log(const struct session *session, enum log_level level, const char *text) {
    AUTO_TEXT struct text line = {};
    if (session->is_among_many)
        text_format(&line, "%d: ", session->pid);
    style_add_line(&line, text);
    terminal_clear_progress();
    if (level == LOG_ANSWER)
        puts(text_string(&line));
    else
        log_line(level, text_string(&line));
}

static void log_failure(const struct session *session, struct error *error) {
    if (error)
        session_log(session, LOG_ERROR, error->message);
    error_destroy(error);
}

static bool lacks_kernel(const struct session *session, const struct profile *profile) {
    const struct engine_settings *settings = &session->arguments->options.engine;
    bool could_have = false, lacks = !session->arguments->kernel && !settings->user_only &&
                                     !settings->no_kernel_frames && session->arguments->verb != VERB_RUN;
    for (const struct metric *metric = profile->metrics; metric < profile->metrics + profile->metric_count;
         metric++) {
        lacks &= !metric->in_kernel && !strstr(metric->name, ":u");
        could_have |= event_can_show_kernel(metric->generic_name);
    }
    return could_have && lacks;
}

static void show(const struct session *session, const struct profile *profile) {
    const struct options *options = &session->arguments->options;
    AUTO_TEXT struct text table = {};
    bool is_unsplit = false;
    for (size_t i = 0; i < profile->metric_count && !options->quiet; i++) {
        const struct metric *metric = &profile->metrics[i];
        if (!metric->after_leader)
            log_failure(session, text_report_hottest(profile, i, &options->style, &table));
        is_unsplit |= metric->unsplit * 20 > metric->total.samples;
    }
    // The standard output may be the application's, or a profile.
    FILE *out = session->arguments->verb == VERB_RUN || options_have_direct_file(options) ? stderr : stdout;
    fputs(text_string(&table), out);
    fflush(out);
    if (is_unsplit && !options->precise)
        session_log(session, LOG_INFO,
                    "code that was compiled before the attach ends in [" UNSPLIT_NAME
                    "]; --precise has it compiled again, for exact lines");
    if (lacks_kernel(session, profile))
        session_log(
            session, LOG_INFO,
            "this JVM may not sample the kernel; as root, --kernel lends it perf events with kernel stacks");
}

static void send_receipt(struct session *session, const struct error *error, uint64_t cost,
                         const char *said) {
    struct message_head head = {MESSAGE_RECEIPT, error ? OUTCOME_FAILED : OUTCOME_DONE, cost};
    channel_say(&session->channel, head, error ? error->message : said);
}

static void take_profile(struct session *session, struct message *message) {
    const struct message_head *head = &message->head;
    enum occasion occasion = MIN(head->detail & UINT8_MAX, OCCASION_EXIT);
    struct naming *naming = &session->files.naming;
    naming->series = MIN(head->detail >> 8, SERIES_FAST);
    naming->sequence = (unsigned)head->number;
    naming->time = (time_t)head->time;
    uint64_t cpu = destination_cpu_time(&session->files);
    CLEANUP(profile_deinit) struct profile profile;
    AUTO_TEXT struct text said = {};
    struct error *error = transfer_read(text_string(&message->body), message->body.bytes.count, &profile);
    bool is_answered = !error && occasion == OCCASION_EXIT;
    text_deinit(&message->body);
    if (is_answered)
        send_receipt(session, nullptr, 0, nullptr);
    if (!error)
        error =
            destination_write(&session->files, &profile, &session->arguments->options.style, occasion, &said);
    if (!is_answered)
        send_receipt(session, error, destination_cpu_time(&session->files) - cpu, text_string(&said));
    if (said.bytes.count)
        session_log(session, LOG_INFO, text_string(&said));
    if (said.bytes.count && occasion > OCCASION_ROTATION)
        show(session, &profile);
    session->has_checkpoint = error ? session->has_checkpoint : occasion <= OCCASION_CHECKPOINT;
    session->has_written |= !error && occasion >= OCCASION_STOP;
    session->has_failed_to_write |= error && is_answered;
    // Otherwise the agent will say it, with what has become of the recording.
    if (is_answered || !channel_is_open(&session->channel))
        log_failure(session, error);
    else
        error_destroy(error);
}

void session_receive(struct session *session) {
    CLEANUP(message_deinit) struct message message;
    if (!channel_receive(&session->channel, NS_PER_S, &message)) {
        session->is_over = true;
        return;
    }
    const struct message_head *head = &message.head;
    if (head->kind == MESSAGE_TEXT)
        session_log(session, MIN(head->detail, LOG_ERROR), text_string(&message.body));
    if (head->kind == MESSAGE_PROGRESS)
        session->progress = *head;
    if (head->kind == MESSAGE_PROFILE)
        take_profile(session, &message);
    if (head->kind == MESSAGE_DONE || head->kind == MESSAGE_END) {
        session->has_answer = true;
        session->outcome = MIN(head->detail, OUTCOME_IGNORED);
        session->is_over = session->outcome != OUTCOME_GOES_ON;
    }
}

int session_reap(struct session *session) {
    int status = 0;
    if (session->attacher)
        waitpid(session->attacher, &status, 0);
    session->attacher = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 0;
}

bool session_conclude(struct session *session) {
    channel_deinit(&session->channel);
    // If we have given up on the JVM, the attacher finishes alone.
    int status = session->is_over ? session_reap(session) : 0;
    session->is_over = true;
    if (status)
        return status == EXIT_NOTHING_TO_DO;
    if (session->has_answer && session->outcome != OUTCOME_GOES_ON)
        return session->outcome != OUTCOME_FAILED && !session->has_failed_to_write;
    if (!session->has_written)
        session_log(session, LOG_ERROR,
                    session->has_checkpoint
                        ? "the JVM is gone or has stopped answering; the files hold its last checkpoint"
                        : "the JVM is gone or has stopped answering");
    return session->has_written;
}
