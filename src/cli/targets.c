#include "cli/targets.h"

#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <string.h>

#include "os/process.h"

void targets_deinit(struct targets *targets) {
    for (size_t i = 0; i < targets->all.count; i++)
        target_deinit(&targets->all.items[i]);
    vec_deinit(&targets->all);
}

// 0 unless the text is a process id.
static pid_t pid_of(const char *text) {
    long number = text[strspn(text, "0123456789")] ? 0 : strtol(text, nullptr, 10);
    return (pid_t)MIN(number, INT_MAX);
}

static int by_pid(const void *left, const void *right) {
    return ((const struct target_process *)left)->pid - ((const struct target_process *)right)->pid;
}

// Reading a process's mappings takes time, and briefly its lock. A JVM has at least this many threads.
static void add_if_jvm(const char *name, void *context) {
    enum {
        FEWEST_THREADS = 5
    };
    struct targets *targets = context;
    struct target_process target;
    struct stat tasks;
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/task", pid_of(name));
    if (!pid_of(name) || stat(path, &tasks) != 0 || tasks.st_nlink < 2 + FEWEST_THREADS)
        return;
    if (error_dismiss(target_open(&target, pid_of(name))) || !target_looks_like_jvm(&target) ||
        !vec_push(&targets->all, target))
        target_deinit(&target);
}

static struct error *add(struct targets *targets, pid_t pid) {
    for (size_t i = 0; i < targets->all.count; i++) {
        if (targets->all.items[i].pid == pid)
            return nullptr;
    }
    if (!vec_reserve(&targets->all, 1))
        return &error_no_memory;
    return target_open(&targets->all.items[targets->all.count++], pid);
}

static enum fit fit_of(const struct arguments *arguments, const struct target_process *jvm,
                       const char *name) {
    return !jvm_filter_keeps(&arguments->options.jvms, &jvm->command) ? FIT_NONE
           : name                                                     ? command_line_fit(&jvm->command, name)
                                                                      : FIT_WHOLE;
}

// `name` is null for all.
static struct error *add_named(const struct arguments *arguments, const char *name, bool must_be_clear,
                               struct targets *targets) {
    CLEANUP(targets_deinit) struct targets jvms = {}, fitting = {};
    process_each_file(AT_FDCWD, "/proc", add_if_jvm, &jvms);
    enum fit best = FIT_OPTIONS;
    for (size_t i = 0; i < jvms.all.count; i++)
        best = MAX(best, fit_of(arguments, &jvms.all.items[i], name));
    for (size_t i = 0; i < jvms.all.count; i++) {
        struct target_process *jvm = &jvms.all.items[i];
        if (fit_of(arguments, jvm, name) == best && vec_push(&fitting.all, *jvm))
            *jvm = (struct target_process){.proc = -1};
    }
    if (must_be_clear && fitting.all.count == 0)
        return name ? error_create(
                          "no JVM fits '%s'; `hwagent ps` lists them, and `hwagent help` the commands", name)
                    : error_create("no JVM fits; `hwagent ps` lists them");
    if (must_be_clear && fitting.all.count > 1 && !arguments->all) {
        targets_print(&fitting, stderr);
        return error_create(
            "%zu JVMs fit: give a process id, narrow them with --nomatch, or take them all with --all",
            fitting.all.count);
    }
    // One that has just ended is no loss among many.
    for (size_t i = 0; i < fitting.all.count; i++) {
        if (error_dismiss(add(targets, fitting.all.items[i].pid)) && targets->all.count)
            target_deinit(&targets->all.items[--targets->all.count]);
    }
    return nullptr;
}

static struct error *find(const struct arguments *arguments, bool must_be_clear, struct targets *targets) {
    for (size_t i = 0; i < arguments->targets.count; i++) {
        const char *word = arguments->targets.items[i];
        if (!*word || (!pid_of(word) && !word[strspn(word, "0")]))
            return error_create("'%s' is neither a process id nor a name", word);
        TRY(pid_of(word) ? add(targets, pid_of(word)) : add_named(arguments, word, must_be_clear, targets));
    }
    return arguments->targets.count ? nullptr : add_named(arguments, nullptr, must_be_clear, targets);
}

struct error *targets_find(const struct arguments *arguments, struct targets *targets) {
    return find(arguments, false, targets);
}

struct error *targets_choose(const struct arguments *arguments, struct targets *targets) {
    if (!arguments->targets.count && !arguments->all && !arguments->options.jvms.wanted.globs.count)
        return error_create("give a process id or a name; `hwagent ps` lists the JVMs");
    TRY(find(arguments, true, targets));
    for (size_t i = 0; i < targets->all.count; i++) {
        if (!jvm_filter_keeps(&arguments->options.jvms, &targets->all.items[i].command))
            return error_create("--match or --nomatch rules out process %d", targets->all.items[i].pid);
    }
    return targets->all.count ? nullptr : error_create("the JVM has just ended");
}

void target_describe(const struct target_process *target, size_t longest, struct text *out) {
    const struct text *program = &target->command.program;
    AUTO_FREE char *start = strndup(program->bytes.count ? text_string(program) : target->name, longest);
    style_add_line(out, start ? start : "");
    text_add(out, program->bytes.count > longest ? "..." : "");
}

void targets_print(const struct targets *targets, FILE *out) {
    if (targets->all.count)
        qsort(targets->all.items, targets->all.count, sizeof(*targets->all.items), by_pid);
    fprintf(out, "%7s  %-10s  %-10s  %-5s  %s\n", "PID", "USER", "JAVA", "AGENT", "PROGRAM");
    for (const struct target_process *jvm = targets->all.items; jvm < targets->all.items + targets->all.count;
         jvm++) {
        const struct passwd *user = getpwuid(jvm->uid);
        char uid[16], version[24];
        snprintf(uid, sizeof(uid), "%u", jvm->uid);
        METRIC_SET(version, target_version(jvm) ? target_version(jvm) : "?");
        AUTO_TEXT struct text program = {};
        target_describe(jvm, 200, &program);
        fprintf(out, "%7d  %-10s  %-10s  %-5s  %s\n", jvm->pid, user ? user->pw_name : uid, version,
                !jvm->can_see_memory ? "?"
                : jvm->has_agent     ? "yes"
                                     : "no",
                text_string(&program));
    }
}
