#include "attach/readiness.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "attach/hsperf.h"
#include "attach/inside.h"
#include "os/process.h"

static struct error *for_now(bool may_pass, struct error *error) {
    if (may_pass && error != &error_no_memory)
        error->code = EAGAIN;
    return error;
}

static bool is_young(const struct target_process *target) {
    return target->age < 2 * NS_PER_S;
}

struct error *readiness_of_jvm(const struct target_process *target) {
    pid_t pid = target->pid;
    if (!target->can_see_memory)
        return for_now(
            is_young(target),
            error_create("process %d may not be inspected by this user: run hwagent with sudo", pid));
    if (target->has_openj9)
        return error_create("process %d is an OpenJ9 JVM, and hwagent profiles only HotSpot", pid);
    if (!target->has_hotspot)
        return for_now(is_young(target) || target->has_launcher,
                       error_create("process %d is not a JVM; `hwagent ps` lists those", pid));
    if (target->state == 'T')
        return error_create("JVM %d is stopped; `kill -CONT %d` lets it go on", pid, pid);
    return nullptr;
}

static void add_file(const struct target_process *target, const char *path, struct text *options,
                     bool *is_whole) {
    AUTO_TEXT struct text content = {};
    *is_whole &= inside_read(target, path, false, &content);
    text_format(options, " %s", text_string(&content));
}

// All the places from which the launcher and the JVM take options. Returns false if one cannot be read.
static bool gather_options(const struct target_process *target, struct text *options) {
    enum {
        MOST_FILES = 64
    };
    static const char *const variables[] = {"JAVA_TOOL_OPTIONS=", "JDK_JAVA_OPTIONS=", "_JAVA_OPTIONS="};
    static const char *const file_options[] = {" @", " -XX:Flags=", " -XX:VMOptionsFile="};
    AUTO_TEXT struct text environment = {};
    bool is_whole = target_read(target, "environ", &environment);
    FOR_EACH_STRING (argument, &target->command.arguments)
        text_format(options, " %s", argument);
    FOR_EACH_STRING (variable, &environment) {
        for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
            text_format(options, " %s",
                        text_starts_with(variable, variables[i]) ? variable + strlen(variables[i]) : "");
    }
    for (size_t at = 0, files = 0; at < options->bytes.count && is_whole; at++) {
        char *here = options->bytes.items + at;
        *here = strchr(BLANKS "\"'", *here) ? ' ' : *here;
        for (size_t i = 0; i < ARRAY_SIZE(file_options); i++) {
            if (!text_starts_with(here, file_options[i]))
                continue;
            here += strlen(file_options[i]);
            AUTO_FREE char *path = strndup(here, strcspn(here, BLANKS "\"'"));
            is_whole = path && ++files <= MOST_FILES;
            if (is_whole)
                add_file(target, path, options, &is_whole);
            break;
        }
    }
    return is_whole && !options->failed;
}

struct thread_names {
    const struct target_process *target;
    bool has_dispatcher;
};

static void note_thread(const char *tid, void *context) {
    struct thread_names *names = context;
    AUTO_TEXT struct text name = {};
    char path[64];
    snprintf(path, sizeof(path), "task/%.20s/comm", tid);
    if (!names->has_dispatcher && target_read(names->target, path, &name))
        names->has_dispatcher = text_starts_with(text_string(&name), "Signal Dispatch");
}

// Later JVMs catch the signal long before they act on it. JDK 8 does neither that nor name its threads.
static bool has_started(const struct target_process *target) {
    if (target->hsperf_file.bytes.count && target->hsperf.bytes.count)
        return hsperf_is_ready(&target->hsperf) && target->threads > 1;
    struct thread_names names = {target};
    if (target->is_old_layout)
        return target->threads > 1 && target->age > NS_PER_S / 2;
    process_each_file(target->proc, "task", note_thread, &names);
    return names.has_dispatcher && target->age > NS_PER_S / 2;
}

// Early JVMs do not notice that their socket's file is gone, and take the signal for a request to print
// stacks.
static bool renews_socket(const struct target_process *target) {
    const char *version = target_version(target);
    unsigned major = 0, update = 0;
    if (!version)
        return !target->is_old_layout;
    // NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): what is missing stays zero
    if (sscanf(version, "1.8.0_%u", &update) == 1)
        return update >= 302;
    sscanf(version, "%u.0.%u", &major, &update);
    // NOLINTEND(bugprone-unchecked-string-to-number-conversion)
    return major > 13 || (major == 11 && update >= 5);
}

struct socket_search {
    const struct target_process *target;
    struct text table; // of its network namespace, where other containers may have the same name
    bool is_found;
};

// A socket keeps the name that it was given.
static void note_descriptor(const char *fd, void *context) {
    struct socket_search *search = context;
    char text[96];
    struct stat status;
    snprintf(text, sizeof(text), "fd/%.20s", fd);
    if (fstatat(search->target->proc, text, &status, 0) != 0 || !S_ISSOCK(status.st_mode))
        return;
    snprintf(text, sizeof(text), " %ju /tmp/.java_pid%d.tmp\n", (uintmax_t)status.st_ino,
             search->target->inner_pid);
    search->is_found |= strstr(text_string(&search->table), text) != nullptr;
}

static bool has_had_socket(const struct target_process *target) {
    struct socket_search search = {target};
    if (target_read(target, "net/unix", &search.table) &&
        strstr(text_string(&search.table), " /tmp/.java_pid"))
        process_each_file(target->proc, "fd", note_descriptor, &search);
    text_deinit(&search.table);
    return search.is_found;
}

#define AT_LAUNCH "restart it under `hwagent run`, or with -agentpath"

struct error *readiness_for_signal(const struct target_process *target) {
    pid_t pid = target->pid;
    const char *capabilities = hsperf_text(&target->hsperf, "sun.rt.jvmCapabilities");
    AUTO_TEXT struct text options = {};
    bool knows_options = gather_options(target, &options) && target->has_launcher;
    const char *published = hsperf_text(&target->hsperf, "java.rt.vmArgs");
    text_format(&options, " %s ", published ? published : "");
    const char *all = text_string(&options);
    if (capabilities ? capabilities[0] == '0' : strstr(all, "+DisableAttachMechanism") != nullptr)
        return error_create("JVM %d runs with -XX:+DisableAttachMechanism: " AT_LAUNCH, pid);
    // Such a JVM opens its socket as it starts.
    if (strstr(all, " -Xrs ") || strstr(all, "+ReduceSignalUsage"))
        return for_now(
            is_young(target),
            error_create("JVM %d has no attach socket, and with -Xrs it cannot be asked for one: " AT_LAUNCH,
                         pid));
    if (!(target->caught_signals >> (SIGQUIT - 1) & 1) || !has_started(target))
        return for_now(
            true,
            error_create(
                "JVM %d is not ready to be attached to: it is still starting, or does not handle SIGQUIT",
                pid));
    if (!capabilities && !knows_options)
        return error_create("JVM %d publishes no hsperfdata and its options cannot all be read, so a signal "
                            "might disturb it; if you "
                            "know that it allows attaching, run `jcmd %d VM.version` first",
                            pid, pid);
    if (!renews_socket(target) && has_had_socket(target))
        return error_create("the attach socket /tmp/.java_pid%d of JVM %d has been deleted, and a JVM this "
                            "old may not make another: " AT_LAUNCH,
                            target->inner_pid, pid);
    return nullptr;
}
