// An event's text, on a machine with two types of core.
#include "fuzz.h"
#include "no_libraries.h"
#include "unit.h"

#include "machine.h"

FUZZ {
    static const char *root;
    root = root ? root : machine("alder_lake");
    AUTO_FREE char *text = strndup((const char *)data, size);
    CLEANUP(destroy_event) struct event *event = nullptr;
    if (!refuses(event_parse(root, text, &event)))
        REQUIRE(event->kind != EVENT_UNKNOWN && event->default_interval &&
                strlen(event->name) < METRIC_NAME_SIZE);
    return 0;
}
