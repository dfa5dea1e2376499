#include "attach/delivery.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

#include "attach/inside.h"
#include "base/version.h"
#include "os/process.h"

struct error *delivery_find_library(struct text *path) {
    AUTO_FREE char *program = realpath("/proc/self/exe", nullptr);
    if (!program)
        return error_from_code(errno, "cannot find this program's folder");
    *strrchr(program, '/') = '\0';
    static const char *const folders[] = {"", "/../lib"};
    for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
        AUTO_TEXT struct text candidate = {};
        text_format(&candidate, "%s%s/" HWAGENT_LIBRARY, program, folders[i]);
        AUTO_FREE char *found = realpath(text_string(&candidate), nullptr);
        if (found) {
            text_add(path, found);
            return nullptr;
        }
    }
    return error_create(HWAGENT_LIBRARY " is neither in %s nor in %s/../lib", program, program);
}

static bool allows_code(int fd) {
    struct statvfs system;
    return fstatvfs(fd, &system) == 0 && !(system.f_flag & ST_NOEXEC);
}

bool delivery_is_needless(const struct target_process *target, const char *library) {
    AUTO_CLOSE int file = inside_open(target, library), root = inside_open(target, "/");
    AUTO_LEAVE struct identity own = {};
    struct stat ours, its;
    if (file < 0 || stat(library, &ours) != 0 || fstat(file, &its) != 0 || ours.st_dev != its.st_dev ||
        ours.st_ino != its.st_ino || !allows_code(file) || error_dismiss(inside_enter(target, &own)))
        return false;
    // Its user must be allowed every step of the way. Nothing is opened by that path.
    AUTO_CLOSE int reached = openat(root, library + 1, O_PATH | O_CLOEXEC),
                   readable = open(fd_path(file).text, O_RDONLY | O_CLOEXEC);
    return reached >= 0 && readable >= 0;
}

static void remove_copy(struct delivery *delivery) {
    AUTO_LEAVE struct identity own = {};
    if (delivery->folder >= 0 && (delivery->is_ours || !error_dismiss(inside_enter(delivery->target, &own))))
        unlinkat(delivery->folder, delivery->name, 0);
    close_pointee(&delivery->folder);
    delivery->folder = -1;
}

static bool write_copy(const struct delivery *delivery, int library) {
    AUTO_LEAVE struct identity own = {};
    if (!delivery->is_ours && error_dismiss(inside_enter(delivery->target, &own)))
        return false;
    AUTO_CLOSE int copy =
        openat(delivery->folder, delivery->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
    ssize_t length = -1;
    for (off_t offset = 0; copy >= 0 && (length = sendfile(copy, library, &offset, 1 << 30)) > 0;)
        continue;
    return length == 0 && fchmod(copy, delivery->is_ours ? 0444 : 0400) == 0;
}

static bool try_folder(struct delivery *delivery, const char *path, int library) {
    struct statfs system;
    delivery->folder = inside_open(delivery->target, path);
    bool is_done =
        delivery->folder >= 0 && allows_code(delivery->folder) &&
        (!delivery->is_ours || (fstatfs(delivery->folder, &system) == 0 && system.f_type == TMPFS_MAGIC)) &&
        write_copy(delivery, library);
    if (is_done)
        text_format(&delivery->path, "%s/%s", path, delivery->name);
    else
        remove_copy(delivery);
    return is_done;
}

static bool try_mounts(struct delivery *delivery, int library) {
    int fd = openat(delivery->target->proc, "mounts", O_RDONLY | O_CLOEXEC);
    FILE *table = fd < 0 ? nullptr : fdopen(fd, "r");
    bool is_done = false;
    for (const struct mntent *mount; table && !is_done && (mount = getmntent(table));)
        is_done = strcmp(mount->mnt_type, "tmpfs") == 0 && try_folder(delivery, mount->mnt_dir, library);
    if (table)
        fclose(table);
    return is_done;
}

struct error *delivery_init(struct delivery *delivery, const struct target_process *target,
                            const char *path) {
    *delivery = (struct delivery){target, -1};
    AUTO_CLOSE int library = open(path, O_RDONLY | O_CLOEXEC);
    uint64_t secret;
    if (library < 0 || !process_secret(&secret))
        return error_from_code(errno, "cannot read %s", path);
    snprintf(delivery->name, sizeof(delivery->name), ".libhwagent-%016" PRIx64 ".so", secret);
    if (try_folder(delivery, "/tmp", library) || try_folder(delivery, "/var/tmp", library) ||
        try_mounts(delivery, library) || try_folder(delivery, ".", library))
        return nullptr;
    // A container that has locked everything else down still has its /dev in memory.
    delivery->is_ours = true;
    if (!target_shares(target, "ns/mnt") && try_folder(delivery, "/dev", library))
        return nullptr;
    return error_create("JVM %d cannot read %s, and has no folder that it can write and that is not noexec; "
                        "mount the library "
                        "into it at that path",
                        target->pid, path);
}

void delivery_deinit(struct delivery *delivery) {
    remove_copy(delivery);
    text_deinit(&delivery->path);
}
