// The kernel's tracepoints, as "GROUP:NAME" or "GROUP/NAME".
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/mount.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "event/families.h"
#include "os/process.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

// A mount that is attached nowhere, and so is seen by nobody else. Before 6.1, mounting tracefs once more
// reset its owner and mode.
static int open_private_mount(void) {
    AUTO_CLOSE int system =
        process_kernel_at_least(6, 1) ? (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC) : -1;
    if (system < 0 || syscall(SYS_fsconfig, system, FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) != 0)
        return -1;
    AUTO_CLOSE int root = (int)syscall(SYS_fsmount, system, FSMOUNT_CLOEXEC, 0);
    return root < 0 ? -1 : openat(root, "events", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

// The folder of tracefs that has the groups.
static struct error *open_groups(const char *root, const char *name, int *folder) {
    static const char *const places[] = {"tracing", "debug/tracing"};
    bool is_hidden = false;
    *folder = -1;
    for (size_t i = 0; i < ARRAY_SIZE(places) && *folder < 0; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof(path), "%s/sys/kernel/%s/events", root, places[i]);
        *folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        is_hidden |= i == 0 && errno == EACCES;
    }
    if (*folder < 0 && !*root)
        *folder = open_private_mount();
    if (*folder >= 0)
        return nullptr;
    return is_hidden
               ? error_create("%s needs /sys/kernel/tracing, which this user may not read; run as root", name)
               : error_create("%s needs tracefs: mount -t tracefs tracefs /sys/kernel/tracing", name);
}

struct walk {
    int folder;
    const char *group;
    void (*visit)(const char *name, struct walk *walk);
    struct lookup *lookup;
    const struct event_visitor *visitor;
};

// A group's folder also has files that control it.
static void visit_name(const char *name, void *context) {
    struct walk *walk = context;
    char whole[2 * NAME_MAX + 2];
    snprintf(whole, sizeof(whole), "%s:%s", walk->group, name);
    if (strcmp(name, "enable") != 0 && strcmp(name, "filter") != 0)
        walk->visit(whole, walk);
}

static void visit_group(const char *group, void *context) {
    struct walk *walk = context;
    walk->group = group;
    process_each_file(walk->folder, group, visit_name, walk);
}

static void offer(const char *name, struct walk *walk) {
    lookup_offer(walk->lookup, name);
}

// Returns false with errno set.
static bool find(int folder, const char *text, struct event *event) {
    char path[PATH_MAX], number[32] = "";
    size_t group = strcspn(text, ":/");
    snprintf(path, sizeof(path), "%.*s/%s/id", (int)group, text, text + group + 1);
    AUTO_CLOSE int file = openat(folder, path, O_RDONLY | O_CLOEXEC);
    uint64_t id;
    if (file < 0 || read(file, number, sizeof(number) - 1) <= 0 || !event_read_number(number, &id))
        return false;
    event->kind = EVENT_TRACEPOINT;
    event->codes[0] = (struct event_code){.type = PERF_TYPE_TRACEPOINT, .config = id};
    // Those of single system calls report the user's registers, and so count as user mode.
    event->needs_kernel = !event_after_prefix(path, "syscalls/");
    event->name[MIN(group, sizeof(event->name) - 2)] = ':';
    return true;
}

static struct error *parse(struct lookup *lookup, const char *text, struct event *event) {
    const char *separator = text + strspn(text, NAME_LETTERS);
    if (separator == text || (*separator != ':' && *separator != '/') || !separator[1] ||
        separator[1 + strspn(separator + 1, NAME_LETTERS)])
        return nullptr;
    AUTO_CLOSE int folder = -1;
    lookup->last_resort = open_groups(lookup->root, event->name, &folder);
    if (lookup->last_resort || find(folder, text, event))
        return nullptr;
    if (errno == EACCES)
        lookup->last_resort = error_create(
            "%s is in /sys/kernel/tracing, where this user may not read it; run as root", event->name);
    else
        process_each_file(folder, ".", visit_group, &(struct walk){folder, .visit = offer, lookup});
    return nullptr;
}

static void list(const char *name, struct walk *walk) {
    struct event event = {.default_interval = 1};
    metric_copy_text(event.name, name);
    if (find(walk->folder, name, &event))
        walk->visitor->visit(walk->visitor->context, "", &event);
}

static void each(struct lookup *lookup, const struct event_visitor *visitor) {
    AUTO_CLOSE int folder = -1;
    struct error *absence = open_groups(lookup->root, "a tracepoint", &folder);
    visitor->begin(visitor->context, "Tracepoints", absence);
    if (!absence)
        process_each_file(folder, ".", visit_group, &(struct walk){folder, .visit = list, lookup, visitor});
    error_destroy(absence);
}

const struct family tracepoint_family = {parse, each};
