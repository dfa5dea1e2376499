// The events that are not perf's, and have engines of their own.
#include "event/families.h"

static const struct own {
    const char *name, *alias;
    enum event_kind kind;
    uint64_t interval, shortest_interval;
    const char *description;
} owns[] = {
    {"wall", "wall-clock", EVENT_WALL, USUAL_TIME_INTERVAL, SHORTEST_TIME_INTERVAL,
     "Every thread's time, running or not, by state"},
    {"offcpu", "off-cpu", EVENT_OFF_CPU, USUAL_TIME_INTERVAL, SHORTEST_TIME_INTERVAL,
     "Time off the CPU, by cause"},
    {"lock", "locks", EVENT_LOCK, 10 * NS_PER_US, 0, "Time spent waiting for monitors and locks, by class"},
    {"alloc", "allocation", EVENT_ALLOC, 512 << 10, 0, "Bytes allocated in the Java heap, by class"},
    {"live", nullptr, EVENT_LIVE, 512 << 10, 0, "Those of them that are still reachable"},
};

static const struct own *find(const char *text) {
    for (const struct own *own = owns; own < owns + ARRAY_SIZE(owns); own++) {
        if (text_same_word(text, own->name) || (own->alias && text_same_word(text, own->alias)))
            return own;
    }
    return nullptr;
}

bool own_is_named(const char *text) {
    return find(text);
}

bool event_can_show_kernel(const char *generic_name) {
    const struct own *own = find(generic_name);
    return !own || own->kind == EVENT_OFF_CPU;
}

static struct error *parse(struct lookup *lookup, const char *text, struct event *event) {
    const struct own *own = find(text);
    for (size_t i = 0; !own && i < ARRAY_SIZE(owns); i++)
        lookup_offer(lookup, owns[i].name);
    if (!own)
        return nullptr;
    if (event->chooses_modes || event->precision)
        return error_create("event '%s' has modifiers, and %s takes none", event->name, own->name);
    event->kind = own->kind;
    event->default_interval = own->interval;
    event->shortest_interval = own->shortest_interval;
    metric_copy_text(event->generic_name, own->name);
    return nullptr;
}

static void each(struct lookup *lookup, const struct event_visitor *visitor) {
    visitor->begin(visitor->context, "Waiting and allocation", nullptr);
    for (size_t i = 0; i < ARRAY_SIZE(owns); i++)
        lookup_visit(lookup, &own_family, owns[i].name, owns[i].description, visitor);
}

const struct family own_family = {parse, each};
