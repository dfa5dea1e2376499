// The C API's counters and alarms.
#include "agent/api.h"

#include "counting/alarm.h"
#include "counting/counters.h"

struct hwagent_counters {
    struct counters all;
};

hwagent_error *hwagent_event_check(const char *event) {
    CLEANUP(counted_deinit) struct counted counted = {};
    return api_error(counted_add(&counted, event));
}

struct listing {
    void (*visit)(const char *name, const char *description, void *context);
    void *context;
    // Closing a tracepoint takes tens of milliseconds, so one speaks for all that need the same permission.
    struct {
        bool is_tried, works;
    } tracepoints[2];
};

static void begin_family(void *context, const char *title, const struct error *absence) {
    (void)context, (void)title, (void)absence;
}

static void list_event(void *context, const char *description, const struct event *event) {
    struct listing *listing = context;
    typeof(*listing->tracepoints) own = {}, *trial = event->kind == EVENT_TRACEPOINT
                                                         ? &listing->tracepoints[event->needs_kernel]
                                                         : &own;
    if (!trial->is_tried)
        trial->works = !error_dismiss(counted_try(event));
    trial->is_tried = true;
    if (trial->works)
        listing->visit(event->name, description, listing->context);
}

void hwagent_events_each(void (*visit)(const char *name, const char *description, void *context),
                         void *context) {
    event_each("", &(struct event_visitor){begin_family, list_event, &(struct listing){visit, context}});
}

static struct error *create(const char *const *events, size_t count, hwagent_counters **out) {
    if (!(*out = calloc(1, sizeof(**out))))
        return &error_no_memory;
    for (size_t i = 0; i < count; i++)
        TRY(counted_add(&(*out)->all.counted, events[i]));
    return counted_finish(&(*out)->all.counted);
}

static hwagent_error *keep_unless(struct error *error, hwagent_counters **counters) {
    if (error) {
        hwagent_counters_close(*counters);
        *counters = nullptr;
    }
    return api_error(error);
}

hwagent_error *hwagent_counters_for_current_thread(const char *const *events, size_t count,
                                                   hwagent_counters **out) {
    struct error *error = create(events, count, out);
    return keep_unless(error ? error : counters_open_self(&(*out)->all), out);
}

hwagent_error *hwagent_counters_for_threads(const pid_t *tids, size_t thread_count, const char *const *events,
                                            size_t count, hwagent_counters **out) {
    struct error *error = create(events, count, out);
    for (size_t i = 0; i < thread_count && !error; i++)
        error = tids[i] > 0 ? nullptr : error_create("there is no thread %d", tids[i]);
    return keep_unless(error ? error : counters_open_threads(&(*out)->all, tids, thread_count, COUNT_THREAD),
                       out);
}

hwagent_error *hwagent_counters_for_process(const char *const *events, size_t count, hwagent_counters **out) {
    struct error *error = create(events, count, out);
    return keep_unless(error ? error : counters_open_process(&(*out)->all, getpid()), out);
}

void hwagent_counters_close(hwagent_counters *counters) {
    if (counters)
        counters_deinit(&counters->all);
    free(counters);
}

hwagent_error *hwagent_counters_start(hwagent_counters *counters) {
    return api_error(counters_start(&counters->all));
}

hwagent_error *hwagent_counters_stop(hwagent_counters *counters) {
    return api_error(counters_stop(&counters->all));
}

hwagent_error *hwagent_counters_reset(hwagent_counters *counters) {
    return api_error(counters_reset(&counters->all));
}

hwagent_error *hwagent_counters_read(hwagent_counters *counters, hwagent_count *counts) {
    struct count own[MAX_COUNTED];
    struct error *error = counters_read(&counters->all, own);
    for (size_t i = 0; !error && i < counters->all.counted.count; i++)
        counts[i] = (hwagent_count){own[i].value, own[i].times.enabled, own[i].times.running, own[i].estimate,
                                    counters->all.counted.is_user_only[i]};
    return api_error(error);
}

hwagent_error *hwagent_alarm_create(const char *event, hwagent_alarm_callback *callback, void *context,
                                    hwagent_alarm **out) {
    *out = nullptr;
    return api_error(alarm_create(event, callback, context, out));
}

int hwagent_alarm_arm(hwagent_alarm *alarm, uint64_t distance) {
    return alarm_arm(alarm, distance);
}

void hwagent_alarm_close(hwagent_alarm *alarm) {
    if (alarm)
        alarm_destroy(alarm);
}
