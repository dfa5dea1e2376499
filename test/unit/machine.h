// Lays out the /sys and /proc of a machine that test/unit/event/machines describes.
#pragma once

#include <sys/stat.h>

#include "base/text.h"
#include "event/event.h"
#include "unit.h"

static char machine_root[] = "/tmp/hwagent-machine-XXXXXX";

static void remove_machines(void) {
    pclose(oracle("rm -r %s", machine_root));
}

// A file with no slash at its start is in the folder of the PMUs.
static inline const char *machine(const char *name) {
    static char root[128];
    if (strstr(machine_root, "XXXXXX") && mkdtemp(machine_root))
        atexit(remove_machines);
    snprintf(root, sizeof(root), "%s/%s", machine_root, name);
    char path[512], line[256];
    snprintf(path, sizeof(path), "test/unit/event/machines/%s.txt", name);
    FILE *description = mkdir(root, 0700) == 0 ? fopen(path, "r") : nullptr;
    while (description && fgets(line, sizeof(line), description)) {
        char *content = line, *file = strsep(&content, " ");
        snprintf(path, sizeof(path), "%s%s%s", root, file[0] == '/' ? "" : "/sys/bus/event_source/devices/",
                 file);
        for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
            *slash = '\0';
            mkdir(path, 0700);
        }
        FILE *out = file[0] == '#' ? nullptr : fopen(path, "a");
        if (out) {
            fputs(content, out);
            fclose(out);
        }
    }
    if (description)
        fclose(description);
    return root;
}

static inline void destroy_event(struct event **event) {
    event_destroy(*event);
}

#define EVENT(variable, machine_name, text)                                                                  \
    CLEANUP(destroy_event) struct event *(variable) = nullptr;                                               \
    assert_ok(event_parse(machine(machine_name), text, &(variable)))
