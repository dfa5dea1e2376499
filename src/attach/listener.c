#include "attach/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/un.h>

#include "attach/inside.h"
#include "attach/readiness.h"
#include "channel/channel.h"
#include "os/clock.h"
#include "os/process.h"

#define TIME_TO_ANSWER (10 * NS_PER_S)

struct place {
    const struct target_process *target;
    int folder; // its /tmp
    char socket[32], trigger[32];
};

static void place_deinit(struct place *place) {
    close_pointee(&place->folder);
}

static struct error *place_init(struct place *place, const struct target_process *target) {
    *place = (struct place){target, inside_open(target, "/tmp")};
    if (place->folder < 0)
        return errno == ELOOP
                   ? error_create("the /tmp of JVM %d is a symbolic link, and hwagent follows none that a "
                                  "target controls",
                                  target->pid)
                   : error_from_code(errno, "JVM %d has no /tmp for its attach socket", target->pid);
    snprintf(place->socket, sizeof(place->socket), ".java_pid%d", target->inner_pid);
    snprintf(place->trigger, sizeof(place->trigger), ".attach_pid%d", target->inner_pid);
    return nullptr;
}

static struct error *not_its_own(const struct place *place, const char *name) {
    return error_create("%s, which JVM %d would use to attach, is not its own; remove that", name,
                        place->target->pid);
}

// *connection is -1 if nobody listens.
static struct error *try_socket(const struct place *place, int *connection) {
    const struct target_process *target = place->target;
    AUTO_LEAVE struct identity own = {};
    *connection = -1;
    TRY(inside_enter(target, &own));
    AUTO_CLOSE int file = openat(place->folder, place->socket, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    char name[64];
    snprintf(name, sizeof(name), "/tmp/%s", place->socket);
    if (file < 0)
        return errno == ENOENT ? nullptr
                               : error_from_code(errno, "cannot reach %s of JVM %d", name, target->pid);
    if (fstat(file, &status) != 0 || !S_ISSOCK(status.st_mode) || status.st_uid != target->uid)
        return not_its_own(place, name);
    struct sockaddr_un address = {AF_UNIX};
    strcpy(address.sun_path, fd_path(file).text);
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) != 0)
        return errno == ECONNREFUSED
                   ? nullptr
                   : error_from_code(errno, "cannot connect to %s of JVM %d", name, target->pid);
    if (socket_peer(fd).pid != target->pid)
        return error_create("%s is served by process %d and not by JVM %d", name, socket_peer(fd).pid,
                            target->pid);
    *connection = fd;
    fd = -1;
    return nullptr;
}

// Where the JVM cannot make its socket, it would say so on its own output.
static struct error *cannot_create(const struct place *place, int code) {
    return error_from_code(code, "JVM %d cannot be attached to without a /tmp that it can write",
                           place->target->pid);
}

// The JVM takes the signal for a request if it finds a file of its own user's: first in its working folder,
// or else in /tmp.
static struct error *check_triggers(const struct place *place) {
    AUTO_CLOSE int working = inside_open(place->target, ".");
    const int folders[] = {working, place->folder};
    for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
        struct stat status;
        if (fstatat(folders[i], place->trigger, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            (!S_ISREG(status.st_mode) || status.st_uid != place->target->uid))
            return not_its_own(place, place->trigger);
    }
    AUTO_LEAVE struct identity own = {};
    TRY(inside_enter(place->target, &own));
    // Unlike faccessat(), this goes by the effective ids on every kernel.
    AUTO_CLOSE int probe = openat(place->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    return probe >= 0 || errno == EOPNOTSUPP || errno == EISDIR ? nullptr : cannot_create(place, errno);
}

static struct error *create_trigger(const struct place *place, int *trigger, bool *is_new) {
    AUTO_LEAVE struct identity own = {};
    TRY(inside_enter(place->target, &own));
    int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    *trigger = openat(place->folder, place->trigger, flags | O_CREAT | O_EXCL, 0600);
    *is_new = *trigger >= 0;
    struct stat status;
    if (!*is_new)
        return errno == EEXIST ? nullptr : cannot_create(place, errno);
    return fstat(*trigger, &status) == 0 && status.st_uid == place->target->uid
               ? nullptr
               : not_its_own(place, place->trigger);
}

static void remove_trigger(const struct place *place) {
    AUTO_LEAVE struct identity own = {};
    if (!error_dismiss(inside_enter(place->target, &own)))
        unlinkat(place->folder, place->trigger, 0);
}

static struct error *await_socket(const struct place *place, uint64_t patience, int *connection) {
    for (uint64_t began = clock_now(CLOCK_MONOTONIC), waited = 0;;
         waited = clock_now(CLOCK_MONOTONIC) - began) {
        TRY(try_socket(place, connection));
        if (*connection >= 0 || waited >= patience)
            return nullptr;
        clock_sleep(MIN(100 * NS_PER_US + waited / 8, 20 * NS_PER_MS));
    }
}

static int send_quit(const struct target_process *target) {
    if (syscall(SYS_pidfd_send_signal, target->proc, SIGQUIT, nullptr, 0) == 0)
        return 0;
    return errno == ESRCH || faccessat(target->proc, "stat", F_OK, 0) != 0 ? -1 : kill(target->pid, SIGQUIT);
}

static struct error *ask_for_socket(const struct place *place, int *connection) {
    pid_t pid = place->target->pid;
    AUTO_CLOSE int trigger = -1;
    bool is_new;
    TRY(check_triggers(place));
    TRY(create_trigger(place, &trigger, &is_new));
    // Another tool may be asking, or have just asked. A second signal would be taken for a request to print
    // stacks.
    struct error *error = await_socket(place, is_new ? 0 : NS_PER_S, connection);
    if (!error && *connection < 0)
        error = send_quit(place->target) == 0 ? await_socket(place, TIME_TO_ANSWER, connection)
                                              : error_from_code(errno, "cannot signal JVM %d", pid);
    // For the same reason the trigger stays while the JVM may yet look for it.
    if (!error && *connection < 0)
        return error_create(
            "JVM %d has not opened its attach socket in 10 s: it may be frozen, or in a long pause", pid);
    remove_trigger(place);
    return error;
}

static struct error *try_once(const struct target_process *target, int *connection) {
    TRY(readiness_of_jvm(target));
    CLEANUP(place_deinit) struct place place;
    TRY(place_init(&place, target));
    TRY(try_socket(&place, connection));
    if (*connection >= 0)
        return nullptr;
    TRY(readiness_for_signal(target));
    return ask_for_socket(&place, connection);
}

struct error *listener_connect(struct target_process *target, int *connection) {
    *connection = -1;
    for (uint64_t deadline = clock_now(CLOCK_MONOTONIC) + TIME_TO_START;;) {
        struct error *error = target->has_hotspot ? inside_prepare(target) : nullptr;
        error = error ? error : try_once(target, connection);
        if (!error || error->code != EAGAIN || clock_now(CLOCK_MONOTONIC) > deadline)
            return error;
        error_destroy(error);
        clock_sleep(10 * NS_PER_MS);
        TRY(target_refresh(target));
    }
}

struct error *listener_check(const struct target_process *target, bool *is_open) {
    *is_open = false;
    TRY(readiness_of_jvm(target));
    CLEANUP(place_deinit) struct place place = {.folder = -1};
    AUTO_CLOSE int connection = -1;
    TRY(place_init(&place, target));
    TRY(try_socket(&place, &connection));
    *is_open = connection >= 0;
    if (*is_open)
        return nullptr;
    TRY(readiness_for_signal(target));
    return check_triggers(&place);
}

// The answer is a status on a line, and then any text.
struct error *listener_load(int connection, const char *library, const char *options, bool *has_loaded,
                            struct text *refusal) {
    enum {
        LONGEST_ANSWER = 4096
    };
    const char *words[] = {"1", "load", library, "true", options};
    AUTO_TEXT struct text request = {};
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        text_append(&request, words[i], strlen(words[i]) + 1);
    if (socket_send(connection, text_string(&request), request.bytes.count, nullptr) < 0)
        return error_from_code(errno, "the JVM has closed its attach socket");
    uint64_t deadline = clock_now(CLOCK_MONOTONIC) + TIME_TO_ANSWER;
    text_clear(refusal);
    for (char byte; refusal->bytes.count < LONGEST_ANSWER;
         text_append(refusal, byte == '\n' ? " " : &byte, 1)) {
        if (!socket_wait(connection, POLLIN, deadline))
            return error_create(
                "the JVM has not answered in 10 s: it may be frozen, or busy with another tool");
        ssize_t length = recv(connection, &byte, 1, MSG_PEEK);
        *has_loaded = length == 1 && byte == MESSAGE_HELLO;
        if (*has_loaded || recv(connection, &byte, 1, 0) != 1)
            break;
    }
    return nullptr;
}

void listener_finish(int connection) {
    char bytes[256];
    for (uint64_t deadline = clock_now(CLOCK_MONOTONIC) + 30 * TIME_TO_ANSWER;
         socket_wait(connection, POLLIN, deadline) &&
         socket_receive(connection, bytes, sizeof(bytes), nullptr) > 0;)
        continue;
}
