#include "engine/select.h"

#include <inttypes.h>
#include <string.h>

#include "engine/alloc.h"
#include "engine/fit.h"
#include "engine/lock.h"
#include "engine/timer.h"
#include "engine/trial.h"
#include "engine/wall.h"
#include "perf/open.h"
#include "profile/quality.h"

struct selection {
    struct event_request request;
    struct fitting fitting;
    struct engine_choice *choice;
    struct event *stand_in; // for cycles
};

static void selection_deinit(struct selection *selection) {
    event_destroy(selection->stand_in);
}

static struct metric *describe_metric(struct selection *selection, const struct event *event, size_t place) {
    struct metric *metric = &selection->choice->metrics[place];
    *metric = (struct metric){
        .unit = event_unit(event),
        .interval = place ? 0 : selection->request.interval,
        .frequency = place ? 0 : selection->request.frequency,
        .is_cpu_time = event->kind == EVENT_CLOCK && place == 0,
        .is_hardware = event->kind == EVENT_HARDWARE,
        .after_leader = (uint8_t)place,
    };
    metric_copy_text(metric->name, event->name);
    metric_copy_text(metric->generic_name, event->generic_name);
    metric_copy_text(metric->filter,
                     place == 0 && selection->request.filter ? selection->request.filter : "");
    return metric;
}

static struct metric *add_metric(struct selection *selection, const struct event *event, size_t place) {
    selection->choice->engine->metric_count = place + 1;
    return describe_metric(selection, event, place);
}

static struct error *create_timers(const struct selection *selection, struct engine **engine) {
    return timer_engine_create(selection->request.interval, engine_timer_signal(selection->fitting.settings),
                               engine);
}

static struct error *use_timers(struct selection *selection, struct error *cause) {
    struct text *notice = &selection->choice->notice;
    struct event_request *request = &selection->request;
    fitting_note(&selection->fitting, cause,
                 "Using CPU timers, which count system time but give no kernel frames.");
    uint64_t interval = timer_engine_interval(request->interval);
    if (interval != request->interval) {
        text_add(notice, " They cannot sample more often than every ");
        quality_add_weight(notice, interval, UNIT_NANOSECONDS);
        text_add(notice, ".");
    }
    request->interval = interval;
    for (size_t i = 0; i < request->counter_count; i++) {
        struct fitting alone = selection->fitting;
        AUTO_TEXT struct text unsaid = {};
        alone.notice = &unsaid;
        selection->choice->omissions[i] =
            fit_leader(&alone, request->counters[i], request->counters[i]->default_interval, 0);
        if (!selection->choice->omissions[i])
            selection->choice->omissions[i] =
                error_create("%s cannot be read with CPU timers; with alluser it is "
                             "read with perf events in user mode",
                             request->counters[i]->name);
    }
    TRY(create_timers(selection, &selection->choice->engine));
    struct metric *metric = add_metric(selection, request->event, 0);
    METRIC_SET(metric->mechanism, "CPU timers");
    metric_copy_text(metric->name, "cpu");
    return nullptr;
}

// A PMU's events are too many and too uneven to be allowed for exactly. Every period must dwarf them instead.
static void keep_above_own_events(struct selection *selection, struct perf_setup *setup) {
    enum {
        MARGIN = 5
    };
    struct event_request *request = &selection->request;
    uint64_t least = 0;
    for (size_t i = 0; i < setup->lane_count && request->interval; i++) {
        uint64_t own = trial_events_per_signal(&setup->plans[i]);
        least = MAX(least, MARGIN * own);
    }
    setup->shortest_period = MAX(setup->shortest_period, least);
    if (least <= request->interval)
        return;
    fitting_note(
        &selection->fitting,
        error_create("a sample itself causes about %" PRIu64 " of %s", least / MARGIN, request->event->name),
        "");
    text_format(&selection->choice->notice, "Sampling every %" PRIu64 " instead.", least + 1);
    selection->fitting.events[0].attr.sample_period = setup->interval = request->interval = least + 1;
}

static void allow_for_own_events(struct selection *selection, struct perf_setup *setup) {
    const struct event *event = selection->request.event;
    if (event_is_from_pmu(event)) {
        keep_above_own_events(selection, setup);
    } else if (event->kind != EVENT_CLOCK && event->kind != EVENT_SOFTWARE) {
        setup->raised_by_signal = trial_events_per_signal(setup->plans);
        setup->raised_by_sample = event->kind == EVENT_BREAKPOINT && trial_breakpoints_repeat(setup->plans);
    }
}

static void describe_group(struct selection *selection) {
    static const char *const mechanisms[2][3] = {
        {"perf (O_ASYNC)", "perf (O_ASYNC, user mode only)", "perf (O_ASYNC, kernel mode only)"},
        {"perf (sigtrap)", "perf (sigtrap, user mode only)", "perf (sigtrap, kernel mode only)"},
    };
    const struct fitting *fitting = &selection->fitting;
    for (size_t i = 0; i < fitting->count; i++) {
        const struct perf_event_attr *attr = &fitting->events[i].attr;
        struct metric *metric = add_metric(selection, fitting->events[i].event, i);
        metric->in_user = !attr->exclude_user;
        metric->in_kernel = !attr->exclude_kernel;
        METRIC_SET(metric->mechanism, mechanisms[fitting->signal == SIGTRAP][attr->exclude_kernel ? 1
                                                                             : attr->exclude_user ? 2
                                                                                                  : 0]);
    }
    if (fitting->events[0].attr.sample_type & PERF_SAMPLE_WEIGHT)
        add_metric(selection, &(struct event){"latency", "latency"}, fitting->count);
    if (fitting_is_partial(fitting))
        fitting_note(fitting,
                     error_create("not every type of core here counts %s%s", selection->request.event->name,
                                  fitting->count > 1 ? " with its counters" : ""),
                     "Work on the others is left out.");
}

// For the threads that come when locked memory has run out.
static struct error *add_fallback(struct selection *selection, const struct perf_setup *first) {
    struct metric *metric = selection->choice->metrics;
    struct engine **fallback = &selection->choice->engine->fallback;
    bool has_members = selection->choice->engine->metric_count > 1;
    if (metric->is_cpu_time && metric->in_user && metric->in_kernel) {
        METRIC_SET(metric->fallback, has_members ? "CPU timers, without counters" : "CPU timers");
        return create_timers(selection, fallback);
    }
    METRIC_SET(metric->fallback,
               has_members ? "perf without kernel frames or counters" : "perf without kernel frames");
    struct perf_setup setup;
    fitting_describe(&selection->fitting, 0, &setup);
    setup.shortest_period = first->shortest_period;
    setup.raised_by_signal = first->raised_by_signal;
    setup.raised_by_sample = first->raised_by_sample;
    return setup.interval ? perf_engine_create(&setup, fallback) : nullptr;
}

static struct error *use_perf(struct selection *selection) {
    const struct event_request *request = &selection->request;
    struct fitting *fitting = &selection->fitting;
    for (size_t i = 0; i < request->counter_count; i++)
        selection->choice->omissions[i] = fit_member(fitting, request->counters[i]);
    struct perf_setup setup;
    fitting_describe(fitting, fitting->settings->pages, &setup);
    allow_for_own_events(selection, &setup);
    TRY(perf_engine_create(&setup, &selection->choice->engine));
    describe_group(selection);
    return add_fallback(selection, &setup);
}

static void settle_time_interval(struct event_request *request) {
    if (request->frequency)
        request->interval = MAX(NS_PER_S / request->frequency, SHORTEST_TIME_INTERVAL);
    request->frequency = 0;
}

static struct error *select_cpu_time(struct selection *selection) {
    struct event_request *request = &selection->request;
    const struct engine_settings *settings = selection->fitting.settings;
    settle_time_interval(request);
    struct error *cause = fit_leader(&selection->fitting, request->event, request->interval, 0);
    if (!cause)
        return use_perf(selection);
    // Perf in user mode alone would lose system time, and timers cannot tell the modes apart.
    return request->event->chooses_modes || settings->user_only || settings->kernel_only
               ? cause
               : use_timers(selection, cause);
}

static struct error *select_cpu_instead(struct selection *selection, struct error *cause) {
    struct event_request *request = &selection->request;
    const struct event *cycles = request->event;
    AUTO_TEXT struct text name = {};
    text_format(&name, "cpu%s%s%s", cycles->in_user || cycles->in_kernel ? ":" : "",
                cycles->in_user ? "u" : "", cycles->in_kernel ? "k" : "");
    fitting_note(&selection->fitting, cause, "Sampling cpu instead.");
    TRY(event_parse("", text_string(&name), &selection->stand_in));
    request->event = selection->stand_in;
    request->interval = request->frequency ? 0 : request->event->default_interval;
    return select_cpu_time(selection);
}

static struct error *select_counter(struct selection *selection) {
    const struct event_request *request = &selection->request;
    struct error *cause =
        fit_leader(&selection->fitting, request->event, request->interval, request->frequency);
    if (cause) {
        // What a PMU that has cycles refuses is better mended than replaced.
        bool falls_back = strcmp(request->event->generic_name, "cycles") == 0 && cause->code != ERROR_OF_FORM;
        return falls_back ? select_cpu_instead(selection, cause) : cause;
    }
    selection->choice->is_mistake = selection->fitting.refuses_filter;
    if (selection->choice->is_mistake)
        return error_create(
            "where=%s is refused by the kernel: see the fields in the format file of %s in tracefs",
            request->filter, request->event->name);
    TRY(fitting_check_room(&selection->fitting));
    return use_perf(selection);
}

struct error *engine_check_jvm(const struct event *event, const struct engine_settings *settings) {
    enum {
        FIRST_TO_SAMPLE_ALLOCATIONS = 11
    };
    const struct hotspot *vm = settings->java ? settings->java->vm : nullptr;
    return vm && event_unit(event) == UNIT_BYTES && vm->version < FIRST_TO_SAMPLE_ALLOCATIONS
               ? error_create("%s needs JDK %d or later, which samples allocations for JVMTI; this is JDK %u",
                              event->name, FIRST_TO_SAMPLE_ALLOCATIONS, vm->version)
               : nullptr;
}

static struct error *select_own(struct selection *selection) {
    struct event_request *request = &selection->request;
    const struct engine_settings *settings = selection->fitting.settings;
    struct engine_choice *choice = selection->choice;
    TRY(engine_check_jvm(request->event, settings));
    settle_time_interval(request);
    describe_metric(selection, request->event, 0);
    TRY(event_unit(request->event) == UNIT_BYTES ? alloc_select(request, settings, choice)
        : request->event->kind == EVENT_LOCK     ? lock_select(settings, choice)
                                                 : wall_select(request, settings, choice));
    choice->engine->metric_count = 1;
    return nullptr;
}

struct error *engine_select(const struct event_request *request, const struct engine_settings *settings,
                            struct engine_choice *choice) {
    *choice = (struct engine_choice){};
    CLEANUP(selection_deinit) struct selection selection = {*request, .choice = choice};
    fitting_init(&selection.fitting, settings, &choice->notice);
    selection.fitting.filter = request->filter;
    struct error *error = !event_is_perfs(request->event)       ? select_own(&selection)
                          : request->event->kind == EVENT_CLOCK ? select_cpu_time(&selection)
                                                                : select_counter(&selection);
    if (error) {
        engine_destroy(choice->engine);
        choice->engine = nullptr;
    }
    return error;
}

void engine_choice_deinit(struct engine_choice *choice) {
    text_deinit(&choice->notice);
    for (size_t i = 0; i < MAX_COUNTERS; i++)
        error_destroy(choice->omissions[i]);
}

void engine_destroy(struct engine *engine) {
    while (engine) {
        struct engine *fallback = engine->fallback;
        engine->destroy(engine);
        engine = fallback;
    }
}
