#include "attach/inside.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

#include "os/process.h"

struct fd_path fd_path(int fd) {
    struct fd_path path;
    snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
    return path;
}

// Closes `folder`.
static int step_down(int folder, const char *name) {
    // Past the target's root, ".." would go on into ours.
    int fd = strcmp(name, "..") == 0 ? -1 : openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    int code = strcmp(name, "..") == 0 ? ELOOP : errno;
    struct stat status;
    close(folder);
    if (fd >= 0 && (fstat(fd, &status) != 0 || S_ISLNK(status.st_mode))) {
        close(fd);
        fd = -1;
        code = ELOOP;
    }
    errno = code;
    return fd;
}

int inside_open(const struct target_process *target, const char *path) {
    // The system's own /tmp may be a link, which is the administrator's.
    bool is_our_tmp = (strcmp(path, "/tmp") == 0 || text_starts_with(path, "/tmp/")) &&
                      target_shares(target, "root") && target_shares(target, "ns/mnt");
    AUTO_FREE char *names = strdup(is_our_tmp ? path + strlen("/tmp") : path);
    int fd = !names       ? -1
             : is_our_tmp ? open("/tmp", O_PATH | O_CLOEXEC)
                          : openat(target->proc, path[0] == '/' ? "root" : "cwd", O_PATH | O_CLOEXEC);
    for (char *rest = names; fd >= 0 && rest;) {
        const char *name = strsep(&rest, "/");
        fd = *name ? step_down(fd, name) : fd;
    }
    return fd;
}

bool inside_read(const struct target_process *target, const char *path, bool is_its_own, struct text *out) {
    enum {
        LARGEST = 4 << 20
    };
    AUTO_CLOSE int place = inside_open(target, path);
    struct stat status;
    if (place < 0 || fstat(place, &status) != 0 || !S_ISREG(status.st_mode) ||
        (is_its_own && status.st_uid != target->uid))
        return false;
    AUTO_CLOSE int fd = open(fd_path(place).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return process_read_all(fd, LARGEST, out);
}

static bool is_us(const struct target_process *target) {
    return target->uid == geteuid() && target->gid == getegid();
}

struct error *inside_prepare(struct target_process *target) {
    if (is_us(target) || geteuid() == 0)
        return nullptr;
    AUTO_CLOSE int users = openat(target->proc, "ns/user", O_RDONLY | O_CLOEXEC);
    prctl(PR_SET_DUMPABLE, 0);
    if (users >= 0 && setns(users, CLONE_NEWUSER) == 0)
        return target_refresh(target);
    return error_create("process %d belongs to uid %u and gid %u: run hwagent as that user, or with sudo",
                        target->pid, target->uid, target->gid);
}

static bool set_effective_capabilities(bool all_permitted) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    if (syscall(SYS_capget, &header, sets) != 0)
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(sets); i++)
        sets[i].effective = all_permitted ? sets[i].permitted : 0;
    return syscall(SYS_capset, &header, sets) == 0;
}

struct error *inside_enter(const struct target_process *target, struct identity *own) {
    *own = (struct identity){geteuid(), getegid(), true};
    // Whoever may not drop groups has no more rights than the target's user.
    bool has_entered = (setgroups(0, nullptr) == 0 || errno == EPERM) &&
                       (is_us(target) || (setegid(target->gid) == 0 && seteuid(target->uid) == 0)) &&
                       set_effective_capabilities(false);
    return has_entered ? nullptr
                       : error_from_code(errno, "cannot act as uid %u, which process %d belongs to",
                                         target->uid, target->pid);
}

void inside_leave(struct identity *own) {
    int code = errno;
    // In a namespace that we have joined our own ids may have no name, and the capabilities are what counts.
    if (own->is_assumed && set_effective_capabilities(true) && seteuid(own->uid) == 0 &&
        setegid(own->gid) == 0)
        set_effective_capabilities(true);
    own->is_assumed = false;
    errno = code;
}
