#include "recording/schedule.h"

#include <poll.h>

#include "java/recompile.h"
#include "os/clock.h"
#include "profile/quality.h"

#define JOURNAL_PERIOD NS_PER_S
#define LONGEST_PART (30 * NS_PER_S)

static uint64_t after(uint64_t now, uint64_t period) {
    return period ? now + period : 0;
}

static bool is_due(uint64_t time) {
    return time && time <= clock_now(CLOCK_MONOTONIC);
}

static struct error *start_sampling(struct recorder *recorder) {
    struct recording *recording = recorder->recording;
    const struct options *options = &recording->options;
    TRY(recording_resume(recording));
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    recorder->state = RECORDER_RUNNING;
    recorder->schedule =
        (struct schedule){0,
                          after(now, options->timeout),
                          after(now, options->loop),
                          after(now, options->checkpoint),
                          {now, destination_cost_per_byte(&recording->outlet.files, recording->metric_count)},
                          after(now, recording->streams ? JOURNAL_PERIOD : 0),
                          now + JOURNAL_PERIOD,
                          JOURNAL_PERIOD};
    return nullptr;
}

static bool needs_refiner(const struct recorder *recorder) {
    return recorder->recording->options.precise && recorder->java->vm->may_have_coarse_code;
}

struct error *schedule_begin(struct recorder *recorder) {
    uint64_t delay = recorder->recording->options.delay;
    recorder->state = RECORDER_WAITING;
    recorder->schedule = (struct schedule){.start = clock_now(CLOCK_MONOTONIC) + delay};
    return delay || needs_refiner(recorder) ? nullptr : start_sampling(recorder);
}

static bool has_failed(const struct recorder *recorder) {
    return recorder->state == RECORDER_RUNNING && sampler_failure(recorder->recording->sampler);
}

bool schedule_needs_keeper(const struct recorder *recorder) {
    const struct schedule *schedule = &recorder->schedule;
    return has_failed(recorder) || schedule->start || schedule->stop || schedule->rotation ||
           schedule->checkpoint || schedule->journal;
}

// The JVM may make this wait for a safepoint, and the process may be ending meanwhile.
static void discard_code(struct recorder *recorder, const struct strings *classes) {
    pthread_mutex_unlock(&recorder->mutex);
    struct error *error = recompile(recorder->java, classes);
    pthread_mutex_lock(&recorder->mutex);
    log_error(error);
}

static struct error *prepare(struct recorder *recorder, const struct keeper *keeper) {
    CLEANUP(strings_deinit) struct strings classes = {};
    enum refiner_wish wish = !needs_refiner(recorder) ? REFINER_DONE
                             : recorder->refiner      ? refiner_step(recorder->refiner, &classes)
                                                      : REFINER_WAIT;
    if (wish == REFINER_DONE) {
        refiner_destroy(recorder->refiner);
        recorder->refiner = nullptr;
        return start_sampling(recorder);
    }
    if (!recorder->refiner)
        TRY(refiner_create(recorder->java, &recorder->refiner));
    if (wish != REFINER_WAIT)
        discard_code(recorder, wish == REFINER_DISCARD_ALL ? nullptr : &classes);
    if (!keeper->is_dismissed)
        recorder->schedule.start = clock_now(CLOCK_MONOTONIC) + REFINER_PERIOD;
    return nullptr;
}

static struct error *write_own(struct recording *recording, enum occasion occasion) {
    uint64_t cpu = clock_now(CLOCK_THREAD_CPUTIME_ID);
    struct error *error = recording_write(recording, &recording->outlet, &recording->options.style, occasion);
    sampler_discount(recording->sampler, clock_now(CLOCK_THREAD_CPUTIME_ID) - cpu);
    return error;
}

static void rotate(struct recorder *recorder) {
    struct schedule *schedule = &recorder->schedule;
    struct recording *recording = recorder->recording;
    if (recording->is_sampling || recording_progress(recording, nullptr).duration) {
        struct error *error = write_own(recording, OCCASION_ROTATION);
        log_error(error ? error_extend(error, "; its samples are kept for the next try") : nullptr);
    }
    schedule->saved_samples = 0;
    while (is_due(schedule->rotation))
        schedule->rotation += recording->options.loop;
    schedule->checkpoint = after(clock_now(CLOCK_MONOTONIC), recording->options.checkpoint);
}

static void make_checkpoint(struct recorder *recorder) {
    struct schedule *schedule = &recorder->schedule;
    struct recording *recording = recorder->recording;
    struct outlet *outlet = &recording->outlet;
    struct progress progress = recording_progress(recording, nullptr);
    uint64_t now = clock_now(CLOCK_MONOTONIC), due = checkpoint_due(&schedule->budget, progress.bytes);
    schedule->checkpoint =
        due > now ? MAX(due, now + recording->options.checkpoint / 4) : now + recording->options.checkpoint;
    if (due > now || progress.samples == schedule->saved_samples)
        return;
    uint64_t cpu = destination_cpu_time(&outlet->files);
    struct error *error = write_own(recording, OCCASION_CHECKPOINT);
    cpu = destination_cpu_time(&outlet->files) - cpu;
    checkpoint_charge(&schedule->budget, progress.bytes, cpu + outlet->tools_cost);
    schedule->saved_samples = error ? 0 : progress.samples;
    bool has_complained = schedule->has_complained;
    schedule->has_complained = error;
    if (error && !has_complained)
        log_error(error_extend(error, "; that was a checkpoint, and the recording goes on"));
    else
        error_destroy(error);
}

// Each part repeats its stacks, so they come ever more rarely, unless the journal is filling up.
static void tend_journal(struct recorder *recorder) {
    enum {
        SHARE_OF_LIMIT = 32
    };
    struct schedule *schedule = &recorder->schedule;
    struct recording *recording = recorder->recording;
    size_t bytes = recording_progress(recording, nullptr).journal_bytes;
    if (bytes && (is_due(schedule->part) || bytes > recording->options.memory_limit / SHARE_OF_LIMIT)) {
        struct error *error = write_own(recording, OCCASION_PART);
        log_error(error ? error_extend(error, "; the recording goes on") : nullptr);
        schedule->part_period = MIN(2 * schedule->part_period, LONGEST_PART);
        schedule->part = schedule->journal + schedule->part_period;
    }
    schedule->journal = clock_now(CLOCK_MONOTONIC) + JOURNAL_PERIOD;
}

// A recording that was to end by itself ends now. Any other is saved, and stays for a dump or a stop.
static void abort_recording(struct recorder *recorder) {
    recorder_pause(recorder);
    bool ends = recorder->schedule.stop || recorder->terms & TERM_ENDS_WITH_TOOL;
    recorder->schedule = (struct schedule){.stop = ends ? clock_now(CLOCK_MONOTONIC) : 0};
    if (!ends)
        log_error(write_own(recorder->recording, OCCASION_CHECKPOINT));
}

static bool must_stop(const struct recorder *recorder, const struct keeper *keeper) {
    bool is_abandoned = (recorder->terms & TERM_ENDS_WITH_TOOL) && !channel_is_open(&keeper->channel);
    return is_abandoned || keeper->channel.was_asked_to_stop || is_due(recorder->schedule.stop);
}

static void tell_progress(const struct recorder *recorder, struct channel *channel) {
    // A tool that has been suspended must not be able to hold us up.
    if (!(recorder->terms & TERM_SHOWS_PROGRESS) || !channel_is_open(channel) ||
        !socket_wait(channel->fd, POLLOUT, 0))
        return;
    struct progress progress = recording_progress(recorder->recording, nullptr);
    channel_say(channel,
                (struct message_head){MESSAGE_PROGRESS, recorder->state, progress.samples, progress.duration},
                nullptr);
}

uint64_t schedule_tend(struct keeper *keeper, void *context) {
    struct recorder *recorder = context;
    struct schedule *schedule = &recorder->schedule;
    if (has_failed(recorder))
        abort_recording(recorder);
    if (must_stop(recorder, keeper)) {
        if (log_error(recorder_stop(recorder))) {
            schedule->stop = recorder->terms = 0;
            recorder_dismiss_keeper(recorder, OUTCOME_FAILED);
        }
        return 0;
    }
    if (is_due(schedule->start) && log_error(prepare(recorder, keeper)))
        recorder_discard(recorder, OUTCOME_FAILED);
    if (keeper->is_dismissed)
        return 0;
    // A last part that is shorter than this is not worth a file.
    if (schedule->stop && schedule->rotation + 10 * NS_PER_MS > schedule->stop)
        schedule->rotation = 0;
    if (is_due(schedule->rotation))
        rotate(recorder);
    else if (is_due(schedule->checkpoint))
        make_checkpoint(recorder);
    else if (is_due(schedule->journal))
        tend_journal(recorder);
    tell_progress(recorder, &keeper->channel);
    if (must_stop(recorder, keeper))
        return 0;
    const uint64_t times[] = {schedule->start, schedule->stop, schedule->rotation, schedule->checkpoint,
                              schedule->journal};
    uint64_t next = clock_now(CLOCK_MONOTONIC) + 3600 * NS_PER_S;
    for (size_t i = 0; i < ARRAY_SIZE(times); i++)
        next = times[i] ? MIN(next, times[i]) : next;
    return next;
}

static void add_time_left(struct text *out, const char *what, uint64_t time) {
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    if (!time)
        return;
    text_format(out, "; %s in ", what);
    text_add_ratio(out, (double)(time - MIN(now, time)), NS_PER_S, 1);
    text_add(out, " s");
}

void schedule_describe(const struct recorder *recorder, struct text *out) {
    if (recorder->refiner)
        text_add(out, "; hot code is being compiled again");
    else
        add_time_left(out, "starts", recorder->schedule.start);
    add_time_left(out, "next file", recorder->schedule.rotation);
    add_time_left(out, "stops", recorder->schedule.stop);
}
