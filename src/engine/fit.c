#include "engine/fit.h"

#include "perf/open.h"

void fitting_init(struct fitting *fitting, const struct engine_settings *settings, struct text *notice) {
    int best = settings->signal ? settings->signal : perf_can_trap() ? SIGTRAP : SIGPROF;
    *fitting = (struct fitting){settings, best, notice};
}

void fitting_note(const struct fitting *fitting, struct error *cause, const char *consequence) {
    text_format(fitting->notice, "%s%s. %s", fitting->notice->bytes.count ? " " : "", cause->message,
                consequence);
    error_destroy(cause);
}

// The types of core that can count all of the events.
static struct core_types common_cores(const struct fitted *events, size_t count) {
    struct core_types cores = {1, UINT8_MAX};
    for (size_t i = 0; i < count; i++) {
        if (events[i].event->cores.count)
            cores =
                (struct core_types){events[i].event->cores.count, cores.mask & events[i].event->cores.mask};
    }
    cores.mask &= (1U << cores.count) - 1;
    return cores;
}

bool fitting_is_partial(const struct fitting *fitting) {
    struct core_types cores = common_cores(fitting->events, fitting->count);
    return cores.mask != (1U << cores.count) - 1;
}

static void add_to_plan(struct perf_plan *plan, const struct fitted *fitted, size_t core_type) {
    const struct event_code *code = event_code(fitted->event, core_type);
    struct perf_event_attr *attr = &plan->attrs[plan->count];
    *attr = fitted->attr;
    attr->type = code->type;
    attr->config = code->config | (attr->sample_period ? 0 : code->counting_bits);
    attr->config1 = code->config1;
    attr->config2 = code->config2;
    attr->bp_type = code->breakpoint_type;
    plan->hardware |= (unsigned)(fitted->event->kind == EVENT_HARDWARE) << plan->count++;
}

// Returns how many plans there are.
static size_t make_plans(const struct fitting *fitting, const struct fitted *events, size_t count,
                         size_t pages, struct perf_plan plans[MAX_CORE_TYPES]) {
    struct core_types cores = common_cores(events, count);
    struct perf_plan *plan = plans;
    for (size_t type = 0; type < cores.count; type++) {
        if (!(cores.mask >> type & 1))
            continue;
        *plan = (struct perf_plan){.filter = events->attr.sample_period ? fitting->filter : nullptr,
                                   .signal = fitting->signal,
                                   .page_size = (size_t)getpagesize(),
                                   .pages = pages};
        for (size_t i = 0; i < count; i++)
            add_to_plan(plan, &events[i], type);
        plan->attrs[0].sample_type =
            pages ? plan->attrs[0].sample_type | (plan->hardware ? PERF_SAMPLE_IP : 0) : 0;
        plan++;
    }
    return (size_t)(plan - plans);
}

// Returns 0, or the errno value with the attr of the first event that gave it.
static int try_events(struct fitting *fitting, const struct fitted *events, size_t count,
                      struct perf_event_attr *refused) {
    struct perf_plan plans[MAX_CORE_TYPES];
    size_t plan_count = make_plans(fitting, events, count, fitting->settings->pages, plans);
    int code = plan_count ? 0 : EINVAL;
    for (size_t i = 0; i < plan_count && !code; i++) {
        bool takes_filter;
        code = perf_try(&plans[i], &takes_filter);
        fitting->refuses_filter |= !takes_filter;
        *refused = plans[i].attrs[0];
    }
    return code;
}

// PMUs differ in whether they insist on leaving out the guests of a virtual machine, or refuse to.
static int try_variants(struct fitting *fitting, struct fitted *fitted, struct perf_event_attr *refused) {
    bool is_flexible = fitted->event->precision == PRECISE_AS_POSSIBLE && fitted->attr.sample_period;
    int code = try_events(fitting, fitted, 1, refused);
    unsigned variants = fitted->event->kind != EVENT_HARDWARE ? 1 : is_flexible ? 2 * PRECISE_AS_POSSIBLE : 2;
    for (unsigned variant = 1; variant < variants && (code == EINVAL || code == EOPNOTSUPP || code == ENOENT);
         variant++) {
        struct fitted other = *fitted;
        other.attr.exclude_guest = variant % 2;
        other.attr.precise_ip -= variant / 2;
        if (try_events(fitting, &other, 1, &(struct perf_event_attr){}) == 0) {
            *fitted = other;
            return 0;
        }
    }
    return code;
}

static void set_modes(struct perf_event_attr *attr, bool user, bool kernel, bool hypervisor) {
    attr->exclude_user = !user;
    attr->exclude_kernel = !kernel;
    attr->exclude_hv = !hypervisor;
    attr->exclude_callchain_kernel |= !kernel;
}

// Tries the event alone, and if that works leaves it in the next place.
static struct error *fit(struct fitting *fitting, const struct event *event, struct perf_event_attr attr) {
    const struct engine_settings *settings = fitting->settings;
    if (event->absence)
        return error_create("%s", event->absence->message);
    attr.size = sizeof(attr);
    attr.read_format = PERF_READ_FIELDS;
    attr.use_clockid = 1;
    attr.clockid = settings->clock;
    if (event->chooses_modes)
        set_modes(&attr, event->in_user, event->in_kernel, event->in_hypervisor);
    else
        set_modes(&attr, !settings->kernel_only, !settings->user_only, !settings->user_only);
    if (event->needs_kernel && attr.exclude_kernel)
        return error_create("%s happens only in kernel mode; remove alluser", event->name);

    struct fitted *fitted = &fitting->events[fitting->count];
    *fitted = (struct fitted){event, attr};
    struct perf_event_attr refused;
    int code = try_variants(fitting, fitted, &refused);
    if (code == 0)
        return nullptr;
    struct error *cause = perf_explain(event, &refused, code);
    bool samples_time = event->kind == EVENT_CLOCK && attr.sample_period;
    if ((code != EACCES && code != EPERM) || attr.exclude_kernel || attr.exclude_user ||
        event->chooses_modes || event->needs_kernel || samples_time)
        return cause;
    set_modes(&fitted->attr, true, false, false);
    code = try_variants(fitting, fitted, &refused);
    if (code == 0) {
        if (fitting->count == 0 || !fitting->events[0].attr.exclude_kernel)
            fitting_note(fitting, cause, "Counting in user mode only.");
        else
            error_destroy(cause);
        return nullptr;
    }
    if (code == EINVAL) // it cannot tell the modes apart, so permission is what it lacks
        return cause;
    error_destroy(cause);
    return perf_explain(event, &refused, code);
}

struct error *fit_leader(struct fitting *fitting, const struct event *event, uint64_t interval,
                         uint64_t frequency) {
    // Such a signal wakes a thread that is going to sleep, and breaks off its system call. Both raise the
    // event again.
    if (!event->absence && (event->needs_kernel || event->kind == EVENT_TRACEPOINT) &&
        fitting->signal != SIGTRAP)
        return error_create(
            "%s needs sigtrap delivery: Linux 6.1 or later, no debugger, and no other signal=", event->name);
    struct perf_event_attr attr = {
        .sample_period = frequency ? frequency : interval,
        .freq = frequency != 0,
        .sample_type = PERF_SAMPLE_FIELDS | (frequency ? PERF_SAMPLE_PERIOD : 0),
        .precise_ip = MIN(event->precision, PRECISE_AS_POSSIBLE - 1),
        .exclude_callchain_user = 1,
        .exclude_callchain_kernel = fitting->settings->no_kernel_frames,
        .sigtrap = fitting->signal == SIGTRAP,
        .remove_on_exec = fitting->signal == SIGTRAP,
        // Nobody waits on the ring, and a wake-up costs as much as the signal: have as few as the kernel
        // allows.
        .watermark = 1,
        .wakeup_watermark = INT32_MAX,
    };
    if (fitting->settings->data_addresses && event->has_address)
        attr.sample_type |=
            PERF_SAMPLE_ADDR | (event_is_from_pmu(event) ? PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC : 0);
    fitting->count = 0;
    TRY(fit(fitting, event, attr));
    fitting->count = 1;
    return nullptr;
}

struct error *fit_counter(struct fitting *fitting, const struct event *event) {
    fitting->count = 0;
    TRY(fit(fitting, event, (struct perf_event_attr){}));
    fitting->count = 1;
    return nullptr;
}

size_t fitting_plan_counting(const struct fitting *fitting, struct perf_plan plans[MAX_CORE_TYPES]) {
    return make_plans(fitting, fitting->events, fitting->count, 0, plans);
}

static bool has_room(const struct fitting *fitting, size_t count) {
    struct perf_plan plans[MAX_CORE_TYPES];
    size_t plan_count = make_plans(fitting, fitting->events, count, 0, plans);
    // The calling thread may be on a type of core that is left out.
    bool runs = plan_count < common_cores(fitting->events, count).count || (plan_count && !plans[0].hardware);
    for (size_t i = 0; i < plan_count && !runs; i++)
        runs = perf_try_running(&plans[i]);
    return runs;
}

#define NO_ROOM                                                                                              \
    "never gets a hardware counter: the PMU has too few, or the NMI watchdog or pinned events hold them"

struct error *fitting_check_room(const struct fitting *fitting) {
    return has_room(fitting, fitting->count) ? nullptr
                                             : error_create("%s " NO_ROOM, fitting->events[0].event->name);
}

struct error *fit_member(struct fitting *fitting, const struct event *event) {
    TRY(fit(fitting, event, (struct perf_event_attr){}));
    const char *leader = fitting->events[0].event->name;
    if (try_events(fitting, fitting->events, fitting->count + 1, &(struct perf_event_attr){}) != 0)
        return error_create(
            "%s does not fit in the group of %s: the PMU cannot count them all at once; give it "
            "after another event",
            event->name, leader);
    if (event->kind == EVENT_HARDWARE && !has_room(fitting, fitting->count + 1))
        return error_create("%s, in the group of %s, " NO_ROOM, event->name, leader);
    fitting->count++;
    return nullptr;
}

void fitting_describe(const struct fitting *fitting, size_t pages, struct perf_setup *setup) {
    const struct fitted *leader = fitting->events;
    *setup = (struct perf_setup){
        .member_count = pages ? fitting->count - 1 : 0,
        .weighs_by_count = pages && (leader->attr.freq || leader->event->kind == EVENT_HARDWARE),
        .drops_own_events = leader->event->kind != EVENT_CLOCK,
        .interval = leader->attr.freq ? 0 : leader->attr.sample_period,
        .shortest_period = leader->event->shortest_interval,
    };
    struct fitting whole = *fitting;
    whole.count = 1 + setup->member_count;
    // Where an event counts more truly than it samples, a second one gives the weights.
    if (pages && event_code(leader->event, 0)->counting_bits && whole.count < PERF_MAX_GROUP) {
        struct text *notice = whole.notice = &(struct text){};
        struct error *error = fit_member(&whole, leader->event);
        setup->weighed_by = error ? 0 : whole.count - 1;
        error_destroy(error);
        text_deinit(notice);
    }
    setup->lane_count = make_plans(&whole, whole.events, whole.count, pages, setup->plans);
    setup->is_shared = setup->plans[0].hardware && !fitting_is_partial(&whole);
}
