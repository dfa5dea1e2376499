#include "os/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>

bool process_read_all(int fd, size_t limit, struct text *out) {
    char buffer[4096];
    ssize_t length;
    while ((length = read(fd, buffer, sizeof(buffer))) > 0 && out->bytes.count <= limit)
        text_append(out, buffer, (size_t)length);
    return length == 0 && !out->failed;
}

bool process_read_file(const char *path, struct text *out) {
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return process_read_all(fd, SIZE_MAX, out);
}

static int by_name(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

void process_each_file(int at, const char *path, void (*visit)(const char *name, void *context),
                       void *context) {
    AUTO_FREE struct dirent **entries = nullptr;
    int count = scandirat(at, path, &entries, nullptr, by_name);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            visit(entries[i]->d_name, context);
        free(entries[i]);
    }
}

bool process_setting(const char *name, long *value) {
    char path[128];
    snprintf(path, sizeof(path), "/proc/sys/%s", name);
    AUTO_TEXT struct text content = {};
    if (!process_read_file(path, &content))
        return false;
    *value = strtol(text_string(&content), nullptr, 10);
    return true;
}

bool process_kernel_at_least(unsigned major, unsigned minor) {
    struct utsname system;
    if (uname(&system) != 0)
        return false;
    char *rest;
    unsigned long own_major = strtoul(system.release, &rest, 10);
    return own_major > major ||
           (own_major == major && *rest == '.' && strtoul(rest + 1, nullptr, 10) >= minor);
}

// The kernel escapes the line breaks in a process's name, so no name can pass for a label.
const char *status_field(const struct text *status, const char *label) {
    char wanted[32];
    snprintf(wanted, sizeof(wanted), "\n%s", label);
    const char *line = strstr(text_string(status), wanted);
    return line ? line + strlen(wanted) + strspn(line + strlen(wanted), " \t") : "";
}

long status_last_number(const struct text *status, const char *label, long absent) {
    long number = absent;
    for (char *at = (char *)status_field(status, label); is_digit(*at); at += strspn(at, " \t"))
        number = strtol(at, &at, 10);
    return number;
}

bool process_is_traced(void) {
    AUTO_TEXT struct text status = {};
    return process_read_file("/proc/self/status", &status) && status_last_number(&status, "TracerPid:", 0);
}

bool process_has_thread(pid_t tid) {
    return syscall(SYS_tgkill, getpid(), tid, 0) == 0 || errno != ESRCH;
}

size_t process_thread_count(void) {
    struct stat status;
    return stat("/proc/self/task", &status) == 0 ? status.st_nlink - 2 : 0;
}

bool process_each_thread(void (*visit)(pid_t tid, void *context), void *context) {
    DIR *folder = opendir("/proc/self/task");
    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] != '.')
            visit((pid_t)strtol(entry->d_name, nullptr, 10), context);
    }
    closedir(folder);
    return true;
}

bool process_secret(uint64_t *secret) {
    return syscall(SYS_getrandom, secret, sizeof(*secret), 0) == sizeof(*secret);
}

void *process_reserve(size_t size) {
    void *memory =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return nullptr;
    madvise(memory, size, MADV_NOHUGEPAGE); // or the first byte touched could cost 2 MB
    return memory;
}
