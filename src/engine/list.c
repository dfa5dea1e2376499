#include "engine/list.h"

#include <string.h>

#include "engine/fit.h"

enum {
    NAMES_SHOWN = 24 // of those that fail for one reason
};

struct refusal {
    struct text reason, names;
    size_t count;
};

struct listing {
    const struct engine_settings *settings;
    struct text *out;
    VEC(struct refusal) refusals;
    size_t family_size;
    // Closing a tracepoint takes tens of milliseconds, so one speaks for all that need the same permission.
    struct {
        bool is_tried;
        struct text reason;
    } tracepoints[2];
};

// The reason does not start with the event's name, so that events can share it. It stays empty if all is
// well.
static void try_event(const struct listing *listing, const struct event *event, struct text *reason) {
    struct fitting fitting;
    AUTO_TEXT struct text notice = {};
    fitting_init(&fitting, listing->settings, &notice);
    struct error *error = event_is_perfs(event) ? fit_leader(&fitting, event, event->default_interval, 0)
                                                : engine_check_jvm(event, listing->settings);
    size_t length = strlen(event->name);
    if (error && event->kind != EVENT_CLOCK) // there are always timers
        text_add(reason, error->message + (strncmp(error->message, event->name, length) == 0 ? length : 0));
    error_destroy(error);
}

static void add_refusal(struct listing *listing, const char *name, const char *reason) {
    size_t place = 0;
    while (place < listing->refusals.count &&
           strcmp(text_string(&listing->refusals.items[place].reason), reason) != 0)
        place++;
    if (place == listing->refusals.count && !vec_push(&listing->refusals, (struct refusal){}))
        return;
    struct refusal *refusal = &listing->refusals.items[place];
    if (refusal->count == 0)
        text_add(&refusal->reason, reason);
    if (refusal->count++ < NAMES_SHOWN)
        text_format(&refusal->names, "%s%s", refusal->count > 1 ? ", " : "", name);
}

static void visit(void *context, const char *description, const struct event *event) {
    struct listing *listing = context;
    AUTO_TEXT struct text own_reason = {};
    bool is_tracepoint = event->kind == EVENT_TRACEPOINT;
    struct text *reason = is_tracepoint ? &listing->tracepoints[event->needs_kernel].reason : &own_reason;
    if (!is_tracepoint || !listing->tracepoints[event->needs_kernel].is_tried)
        try_event(listing, event, reason);
    listing->tracepoints[event->needs_kernel].is_tried |= is_tracepoint;
    listing->family_size++;
    if (reason->bytes.count)
        add_refusal(listing, event->name, text_string(reason));
    else
        text_format(listing->out, "  %-*s%s%s\n", *description ? 28 : 0, event->name,
                    *description ? "  " : "", description);
}

static void end_family(struct listing *listing) {
    for (size_t i = 0; i < listing->refusals.count; i++) {
        struct refusal *refusal = &listing->refusals.items[i];
        text_format(listing->out, "  Not available: %s", text_string(&refusal->names));
        if (refusal->count > NAMES_SHOWN)
            text_format(listing->out, " and %zu more", refusal->count - NAMES_SHOWN);
        text_format(listing->out, "\n    %s%s\n", refusal->count > 1 ? "Each" : "It",
                    text_string(&refusal->reason));
        text_deinit(&refusal->names);
        text_deinit(&refusal->reason);
    }
    vec_deinit(&listing->refusals);
    if (listing->out->bytes.count && listing->family_size == 0)
        text_add(listing->out, "  None\n");
}

static void begin(void *context, const char *title, const struct error *absence) {
    struct listing *listing = context;
    end_family(listing);
    text_format(listing->out, "%s\n", title);
    listing->family_size = absence != nullptr;
    if (absence)
        text_format(listing->out, "  Not available: %s\n", absence->message);
}

void engine_list_events(const struct engine_settings *settings, struct text *out) {
    struct listing listing = {settings, out};
    event_each("", &(struct event_visitor){begin, visit, &listing});
    end_family(&listing);
    for (size_t i = 0; i < ARRAY_SIZE(listing.tracepoints); i++)
        text_deinit(&listing.tracepoints[i].reason);
}
