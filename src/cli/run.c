#include "cli/run.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/un.h>

#include "attach/delivery.h"
#include "cli/child.h"
#include "cli/sessions.h"
#include "os/process.h"

struct run {
    const struct arguments *arguments;
    struct sessions sessions;
    struct text agent; // the JVM's option
    int listener;
    struct child child;
};

static void run_deinit(struct run *run) {
    sessions_deinit(&run->sessions);
    text_deinit(&run->agent);
    close_pointee(&run->listener);
    close_pointee(&run->child.signals);
}

static struct error *prepare(struct run *run) {
    CLEANUP(session_deinit) struct session trial;
    AUTO_TEXT struct text library = {};
    TRY(session_init(&trial, run->arguments, getpid(), false));
    TRY(delivery_find_library(&library));
    if (strpbrk(text_string(&library), "='"))
        return error_create("a JVM cannot be given %s, since its path has = or ' in it",
                            text_string(&library));
    uint64_t secret;
    struct sockaddr_un address = {AF_UNIX};
    if (!process_secret(&secret))
        return error_from_code(errno, "cannot make up a name");
    snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "hwagent-%016" PRIx64, secret);
    run->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (run->listener < 0 || bind(run->listener, (struct sockaddr *)&address, sizeof(address)) != 0 ||
        listen(run->listener, SOMAXCONN) != 0)
        return error_from_code(errno, "cannot make a socket");
    text_format(&run->agent, "-agentpath:%s=" CHANNEL_OPTION "=%s", text_string(&library),
                address.sun_path + 1);
    return run->agent.failed ? &error_no_memory : nullptr;
}

// Any other command may start JVMs in any way, and each of those then says that it has picked up the
// variable.
static _Noreturn void become_program(const struct run *run) {
    char **words = run->arguments->program;
    if (strcmp(basename(words[0]), "java") == 0) {
        words--; // over the word before the command
        words[0] = words[1];
        words[1] = run->agent.bytes.items;
    } else {
        AUTO_TEXT struct text options = {};
        const char *before = getenv("JAVA_TOOL_OPTIONS");
        text_format(&options, "'%s' %s", text_string(&run->agent), before ? before : "");
        setenv("JAVA_TOOL_OPTIONS", text_string(&options), true);
    }
    child_become(words);
}

static bool is_first_to_record(const struct run *run) {
    for (size_t i = 0; i < run->sessions.all.count; i++) {
        if (run->sessions.all.items[i].outcome != OUTCOME_IGNORED)
            return false;
    }
    return true;
}

// Anyone can find the socket's name. A JVM that has become another user is ours only if it descends from us.
static bool is_ours(const struct run *run, struct ucred peer) {
    for (pid_t pid = peer.pid; peer.uid != geteuid() && pid != run->child.pid;) {
        CLEANUP(target_deinit) struct target_process process;
        if (error_dismiss(target_open(&process, pid)) || !(pid = process.parent))
            return false;
    }
    return true;
}

static struct error *welcome(struct run *run) {
    AUTO_CLOSE int fd = accept4(run->listener, nullptr, nullptr, SOCK_CLOEXEC);
    struct ucred peer = socket_peer(fd);
    if (fd < 0 || !is_ours(run, peer) || !vec_reserve(&run->sessions.all, 1))
        return nullptr;
    CLEANUP(target_deinit) struct target_process jvm;
    TRY(target_open(&jvm, peer.pid));
    bool is_first = is_first_to_record(run);
    struct session *session = &run->sessions.all.items[run->sessions.all.count++];
    struct command command = {};
    struct error *error = session_init(session, run->arguments, peer.pid, !is_first);
    session->shares_files = target_shares_files(&jvm);
    session->channel.fd = fd;
    fd = -1;
    error = error ? error : session_command(session, &command);
    error = error ? error : attach_greet(&session->channel, &command);
    text_deinit(&command.options);
    if (error)
        channel_lose(&session->channel);
    return error;
}

// Returns the command's wait status.
static int serve(struct run *run) {
    for (int status;;) {
        struct pollfd own[] = {{run->listener, POLLIN}, {run->child.signals, POLLIN}};
        sessions_poll(&run->sessions, own, ARRAY_SIZE(own), -1);
        if (own[0].revents)
            log_error(welcome(run));
        if (own[1].revents && child_take_signal(&run->child, &status))
            return status;
    }
}

// A JVM that outlives the command writes its files itself.
static bool conclude(struct run *run) {
    while (sessions_poll(&run->sessions, nullptr, 0, 0))
        continue;
    bool is_done = true;
    for (size_t i = 0; i < run->sessions.all.count; i++) {
        struct session *session = &run->sessions.all.items[i];
        is_done &= !session->is_over || session_conclude(session);
    }
    return is_done;
}

int run_program(const struct arguments *arguments) {
    CLEANUP(run_deinit) struct run run = {arguments, .listener = -1, .child.signals = -1};
    if (log_error(prepare(&run)) || log_error(child_fork(&run.child)))
        return EXIT_FAILURE;
    if (run.child.pid == 0)
        become_program(&run);
    int status = serve(&run);
    bool is_done = conclude(&run);
    if (status != 0)
        return child_follow(status);
    if (is_first_to_record(&run))
        return log_error(error_create("the command started no JVM that was to be profiled"));
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
