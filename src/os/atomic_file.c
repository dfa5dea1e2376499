#include "os/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "os/clock.h"

enum {
    BUFFER_SIZE = 128 << 10
};

static struct error *cannot_write(const char *path, int code) {
    return error_from_code(code, "cannot write %s", path);
}

// Returns a descriptor, or -1 with errno set.
static int create_temporary(struct atomic_file *file, const struct stat *existing) {
    const char *target = text_string(&file->target), *slash = strrchr(target, '/');
    AUTO_TEXT struct text name = {};
    text_append(&name, target, slash ? (size_t)(slash + 1 - target) : 0);
    text_format(&name, ".hwagent-%016" PRIx64, hash_add(clock_now(CLOCK_REALTIME), (uint64_t)getpid()));
    errno = ENOMEM;
    if (name.failed || file->target.failed || !vec_reserve(&file->temporary.bytes, name.bytes.count + 1))
        return -1;
    int fd = open(text_string(&name), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return -1;
    text_add(&file->temporary, text_string(&name));
    if (existing && existing->st_uid == geteuid())
        fchmod(fd, existing->st_mode & 0777);
    return fd;
}

// These name a descriptor that is already open, even where that is a regular file.
static bool is_descriptor(const char *path) {
    return text_starts_with(path, "/dev/std") || text_starts_with(path, "/dev/fd/") ||
           text_starts_with(path, "/proc/self/fd/");
}

struct occupant {
    struct stat status;
    bool exists, is_direct;
};

// Follows the links at the path's end into `target`: what they point to is replaced, and they are not.
static struct error *inspect(const char *path, struct text *target, struct occupant *found) {
    enum {
        MOST_LINKS = 40
    };
    text_add(target, path);
    for (int links = 0; links < MOST_LINKS; links++) {
        const char *name = text_string(target), *slash = strrchr(name, '/');
        const struct stat *status = &found->status;
        found->exists = (is_descriptor(name) ? stat : lstat)(name, &found->status) == 0;
        found->is_direct = found->exists && (is_descriptor(name) || !S_ISREG(status->st_mode));
        if (!found->exists)
            return errno == ENOENT ? nullptr : cannot_write(path, errno);
        if (S_ISDIR(status->st_mode))
            return cannot_write(path, EISDIR);
        if ((S_ISLNK(status->st_mode) || S_ISFIFO(status->st_mode)) && !is_descriptor(name) &&
            status->st_uid != geteuid() && status->st_uid != 0)
            return error_create("cannot write %s: it is another user's %s", name,
                                S_ISLNK(status->st_mode) ? "symbolic link" : "pipe");
        if (!S_ISLNK(status->st_mode))
            return access(name, W_OK) == 0 ? nullptr : cannot_write(path, errno);
        char link[PATH_MAX];
        ssize_t length = readlink(name, link, sizeof(link));
        if (length <= 0)
            return cannot_write(path, errno);
        target->bytes.count = link[0] == '/' || !slash ? 0 : (size_t)(slash + 1 - name);
        text_append(target, link, (size_t)length);
    }
    return cannot_write(path, ELOOP);
}

bool atomic_file_is_direct(const char *path) {
    AUTO_TEXT struct text target = {};
    struct occupant found;
    return !error_dismiss(inspect(path, &target, &found)) && found.is_direct;
}

static struct error *open_stream(struct atomic_file *file, const char *path, bool at_end) {
    *file = (struct atomic_file){.path = path};
    struct occupant found;
    TRY(inspect(path, &file->target, &found));
    const char *target = text_string(&file->target);
    at_end &= found.exists && !found.is_direct;
    if (at_end && found.status.st_uid != geteuid())
        return cannot_write(path, EPERM);
    file->kept = at_end ? found.status.st_size : 0;
    int fd = found.is_direct || at_end
                 ? open(target, O_WRONLY | O_APPEND | O_CLOEXEC | (is_descriptor(target) ? 0 : O_NOFOLLOW))
                 : create_temporary(file, found.exists ? &found.status : nullptr);
    if (fd < 0)
        return cannot_write(path, errno);
    file->stream = fdopen(fd, "w");
    if (!file->stream) {
        close(fd);
        return &error_no_memory;
    }
    file->buffer = malloc(BUFFER_SIZE);
    if (file->buffer)
        setvbuf(file->stream, file->buffer, _IOFBF, BUFFER_SIZE);
    return nullptr;
}

struct error *atomic_file_open(struct atomic_file *file, const char *path) {
    return open_stream(file, path, false);
}

struct error *atomic_file_open_end(struct atomic_file *file, const char *path) {
    return open_stream(file, path, true);
}

struct error *atomic_file_check(const char *path) {
    if (atomic_file_is_direct(path)) // opening a pipe would wait for its reader
        return nullptr;
    CLEANUP(atomic_file_deinit) struct atomic_file file;
    return atomic_file_open(&file, path);
}

struct error *atomic_file_commit(struct atomic_file *file) {
    int code = fflush(file->stream) != 0 || ferror(file->stream) ? (errno ? errno : EIO) : 0;
    if (fclose(file->stream) != 0 && !code)
        code = errno;
    file->stream = nullptr;
    if (!code && file->temporary.bytes.count &&
        rename(text_string(&file->temporary), text_string(&file->target)) != 0)
        code = errno;
    if (code)
        return cannot_write(file->path, code);
    text_clear(&file->temporary);
    file->kept = 0;
    return nullptr;
}

void atomic_file_deinit(struct atomic_file *file) {
    if (file->stream)
        fclose(file->stream);
    if (file->temporary.bytes.count)
        unlink(text_string(&file->temporary));
    AUTO_CLOSE int added_to =
        file->kept ? open(text_string(&file->target), O_WRONLY | O_NOFOLLOW | O_CLOEXEC) : -1;
    int cut = added_to >= 0 ? ftruncate(added_to, file->kept) : 0;
    (void)cut; // the write's own failure has been reported
    text_deinit(&file->target);
    text_deinit(&file->temporary);
    free(file->buffer);
}
