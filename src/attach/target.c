#include "attach/target.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "attach/hsperf.h"
#include "attach/inside.h"
#include "os/clock.h"
#include "os/mappings.h"
#include "os/process.h"

bool target_read(const struct target_process *target, const char *name, struct text *out) {
    AUTO_CLOSE int fd = openat(target->proc, name, O_RDONLY | O_CLOEXEC);
    return process_read_all(fd, SIZE_MAX, out);
}

static unsigned effective_id(const struct text *status, const char *label) {
    char *second;
    strtoul(status_field(status, label), &second, 10);
    return (unsigned)strtoul(second, nullptr, 10);
}

static uint64_t read_age(const struct target_process *target) {
    enum {
        START_TIME = 22
    };
    AUTO_TEXT struct text line = {};
    const char *at = target_read(target, "stat", &line) ? strrchr(text_string(&line), ')') : nullptr;
    for (int number = 2; at && number < START_TIME; number++)
        at = strchr(at + 1, ' ');
    uint64_t start = at ? strtoull(at, nullptr, 10) * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK)) : 0,
             now = clock_now(CLOCK_BOOTTIME);
    return now - MIN(start, now);
}

static struct error *read_status(struct target_process *target) {
    AUTO_TEXT struct text status = {};
    if (!target_read(target, "status", &status) ||
        strchr("ZX", target->state = *status_field(&status, "State:")))
        return error_create("process %d has ended", target->pid);
    long group = status_last_number(&status, "Tgid:", target->pid);
    if (group != target->pid)
        return error_create("%d is a thread of process %ld; give that", target->pid, group);
    const char *name = text_string(&status) + MIN(status.bytes.count, strlen("Name:\t"));
    snprintf(target->name, sizeof(target->name), "%.*s", (int)strcspn(name, "\n"), name);
    target->inner_pid = (pid_t)status_last_number(&status, "NSpid:", target->pid);
    target->parent = (pid_t)status_last_number(&status, "PPid:", 0);
    target->uid = effective_id(&status, "Uid:");
    target->gid = effective_id(&status, "Gid:");
    target->threads = status_last_number(&status, "Threads:", 1);
    target->seccomp = status_last_number(&status, "Seccomp:", 0);
    target->caught_signals = strtoull(status_field(&status, "SigCgt:"), nullptr, 16);
    target->capabilities = strtoull(status_field(&status, "CapEff:"), nullptr, 16);
    target->age = read_age(target);
    return nullptr;
}

static void note_mapping(struct target_process *target, const char *path) {
    const char *name = basename(path), *counters = strstr(path, "/hsperfdata_");
    if (text_starts_with(name, "libjvm.so")) {
        target->has_hotspot = true;
        target->is_old_layout = strstr(path, "/lib/amd64/") || strstr(path, "/lib/aarch64/");
    }
    target->has_openj9 |= text_starts_with(name, "libj9vm");
    target->has_launcher |= text_starts_with(name, "libjli.so");
    target->has_agent |= strstr(name, "libhwagent") != nullptr;
    // A JVM also maps those of the JVMs that it watches.
    char *rest;
    if (counters && strchr(counters + 1, '/') + 1 == name && strtol(name, &rest, 10) == target->inner_pid &&
        !*rest) {
        text_clear(&target->hsperf_file);
        text_format(&target->hsperf_file, "/tmp%s", counters);
    }
}

static void read_mappings(struct target_process *target) {
    CLEANUP(mappings_deinit) struct mappings mappings = {};
    char path[64];
    snprintf(path, sizeof(path), "/proc/self/fd/%d/maps", target->proc);
    target->can_see_memory = faccessat(target->proc, "root", F_OK, AT_EACCESS) == 0 || errno != EACCES;
    mappings_read(&mappings, path);
    for (size_t i = 0; i < mappings.all.count; i++) {
        if (mappings.all.items[i].name[0] == '/')
            note_mapping(target, mappings.all.items[i].name);
    }
    target->has_hotspot &= !target->has_openj9;
}

static void forget(struct target_process *target) {
    text_deinit(&target->hsperf_file);
    text_deinit(&target->hsperf);
    command_line_deinit(&target->command);
    *target = (struct target_process){target->pid, .proc = target->proc};
}

struct error *target_refresh(struct target_process *target) {
    forget(target);
    TRY(read_status(target));
    read_mappings(target);
    if (target->hsperf_file.bytes.count)
        inside_read(target, text_string(&target->hsperf_file), true, &target->hsperf);
    // The JVM publishes only the first kilobyte.
    const char *program = hsperf_text(&target->hsperf, "sun.rt.javaCommand");
    char path[64];
    snprintf(path, sizeof(path), "/proc/self/fd/%d/cmdline", target->proc);
    command_line_read(&target->command, path, program && *program ? program : nullptr);
    return nullptr;
}

struct error *target_open(struct target_process *target, pid_t pid) {
    char path[32];
    snprintf(path, sizeof(path), "/proc/%d", pid);
    *target = (struct target_process){pid, .proc = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (target->proc < 0)
        return errno == ENOENT ? error_create("there is no process %d", pid)
                               : error_from_code(errno, "cannot read %s", path);
    return target_refresh(target);
}

void target_deinit(struct target_process *target) {
    forget(target);
    close_pointee(&target->proc);
    target->proc = -1;
}

bool target_shares(const struct target_process *target, const char *what) {
    char path[64];
    snprintf(path, sizeof(path), "/proc/self/%s", what);
    struct stat own, its;
    if (stat(path, &own) != 0) // this kernel has no such namespaces
        return errno == ENOENT;
    return fstatat(target->proc, what, &its, 0) == 0 && own.st_dev == its.st_dev && own.st_ino == its.st_ino;
}

bool target_shares_files(const struct target_process *target) {
    return target->uid == geteuid() && target_shares(target, "root") && target_shares(target, "ns/mnt") &&
           target_shares(target, "ns/pid") && target_shares(target, "ns/user");
}

const char *target_version(const struct target_process *target) {
    return hsperf_text(&target->hsperf, "java.property.java.version");
}
