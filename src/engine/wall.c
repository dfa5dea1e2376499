#include "engine/wall.h"

#include "os/process.h"
#include "perf/open.h"

static bool arm(struct engine *base, struct stream *stream, struct target target) {
    struct wall_engine *engine = wall_engine_of(base);
    struct watched *watched = watcher_add(&engine->watcher, target.tid);
    if (!watched)
        return false;
    *stream = (struct stream){};
    watched->has_timer = !watched->subject.switches && timer_stream_arm(base, stream, target);
    stream->watched = watched;
    bool is_lesser = engine->counts_running ? !watched->has_timer
                                            : engine->watcher.switch_plan.count && !watched->subject.switches;
    if (is_lesser && process_has_thread(target.tid))
        atomic_fetch_add(&base->fallback_threads, 1);
    watcher_admit(&engine->watcher, watched);
    return true;
}

static void disarm(struct stream *stream) {
    if (stream->watched->has_timer)
        timer_stream_disarm(stream);
    atomic_store(&stream->watched->is_gone, true);
}

static void stop(struct engine *base) {
    struct wall_engine *engine = wall_engine_of(base);
    worker_stop(&engine->watcher.worker);
    parked_stop(engine->parked);
    engine->parked = nullptr;
}

static struct error *start(struct engine *base) {
    struct wall_engine *engine = wall_engine_of(base);
    TRY(watcher_start(&engine->watcher));
    struct error *error =
        parked_start((struct parked_settings){engine->java, base, engine->timers.interval}, &engine->parked);
    if (error)
        stop(base);
    return error;
}

static bool flush(struct engine *base, bool forgets) {
    parked_flush(wall_engine_of(base)->parked);
    return watcher_flush(&wall_engine_of(base)->watcher, forgets);
}

static void destroy(struct engine *base) {
    watcher_deinit(&wall_engine_of(base)->watcher);
    free(wall_engine_of(base));
}

// Says why not, if switches cannot be noted.
static bool can_note_switches(const struct event *event, const struct perf_plan *plan, struct text *notice) {
    int code = perf_try(plan, nullptr);
    if (code == 0)
        return true;
    struct event switches = *event;
    switches.needs_kernel = true;
    struct error *cause = perf_explain(&switches, plan->attrs, code);
    text_format(notice,
                "%s. Using the threads' states and the scheduler's sums, which give no kernel frames.",
                cause->message);
    error_destroy(cause);
    return false;
}

struct error *wall_select(const struct event_request *request, const struct engine_settings *settings,
                          struct engine_choice *choice) {
    static const struct engine_ops ops = {
        arm, disarm, wall_stream_poll, wall_stream_next, .start = start, .stop = stop, .flush = flush};
    struct wall_engine *engine = calloc(1, sizeof(*engine));
    if (!engine)
        return &error_no_memory;
    struct metric *metric = choice->metrics;
    timer_engine_init(&engine->timers, &ops, metric->interval, engine_timer_signal(settings));
    engine->timers.engine.destroy = destroy;
    engine->counts_running = request->event->kind == EVENT_WALL;
    engine->java = settings->java;
    choice->engine = &engine->timers.engine;

    struct perf_plan plan = perf_switch_plan(!settings->no_kernel_frames);
    metric->in_kernel = !engine->counts_running && !settings->user_only &&
                        can_note_switches(request->event, &plan, &choice->notice);
    watcher_init(&engine->watcher, choice->engine, metric->interval, metric->in_kernel ? &plan : nullptr);
    METRIC_SET(metric->mechanism, engine->counts_running ? "thread states and CPU timers"
                                  : metric->in_kernel    ? "thread states and perf switch records"
                                                         : "thread states, without kernel frames");
    METRIC_SET(metric->fallback, engine->counts_running ? "thread states alone, without their running time"
                                                        : "thread states alone, without kernel frames");
    if (!task_stops_are_whole())
        text_format(
            &choice->notice,
            "%sThis process may not read /proc/self/task/*/syscall, as after setuid or setcap, so %s has "
            "only the Java frames of blocked threads.",
            choice->notice.bytes.count ? " " : "", metric->name);
    return nullptr;
}
