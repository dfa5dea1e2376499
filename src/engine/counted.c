#include "engine/counted.h"

#include "engine/fit.h"

static const struct engine_settings settings = {.clock = CLOCK_MONOTONIC};

struct error *counted_try(const struct event *event) {
    AUTO_TEXT struct text notice = {};
    struct fitting fitting;
    fitting_init(&fitting, &settings, &notice);
    if (!event_is_perfs(event))
        return error_create("%s can be sampled, but not counted: it is no perf event", event->name);
    TRY(fit_counter(&fitting, event));
    return fitting_check_room(&fitting);
}

struct error *counted_add(struct counted *counted, const char *name) {
    struct event *event;
    if (counted->count == MAX_COUNTED)
        return error_create("%s is one too many: at most %d events are counted together", name, MAX_COUNTED);
    TRY(event_parse("", name, &event));
    struct error *error = counted_try(event);
    if (error)
        event_destroy(event);
    else
        counted->events[counted->count++] = event;
    return error;
}

struct error *counted_finish(struct counted *counted) {
    AUTO_TEXT struct text notice = {};
    for (size_t next = 0; next < counted->count;) {
        struct fitting fitting;
        fitting_init(&fitting, &settings, &notice);
        TRY(fit_counter(&fitting, counted->events[next]));
        while (next + fitting.count < counted->count && fitting.count < PERF_MAX_GROUP &&
               !error_dismiss(fit_member(&fitting, counted->events[next + fitting.count])))
            continue;
        for (size_t i = 0; i < fitting.count; i++, next++) {
            const struct event *event = counted->events[next];
            counted->is_user_only[next] =
                fitting.events[i].attr.exclude_kernel && !event->chooses_modes && event->kind != EVENT_CLOCK;
        }
        if (!vec_reserve(&counted->groups, 1))
            return &error_no_memory;
        struct counted_group *group = &counted->groups.items[counted->groups.count++];
        group->lane_count = fitting_plan_counting(&fitting, group->plans);
    }
    return counted->count ? nullptr : error_create("there is no event to count");
}

void counted_deinit(struct counted *counted) {
    for (size_t i = 0; i < counted->count; i++)
        event_destroy(counted->events[i]);
    vec_deinit(&counted->groups);
}
