#include "recording/recorder.h"

#include <string.h>

#include "engine/list.h"
#include "os/clock.h"
#include "perf/loan.h"
#include "recording/schedule.h"

static const char *const state_names[] = {"idle",   "waiting to start", "running",
                                          "paused", "aborted",          "shutting down"};

void request_init(struct request *request) {
    *request = (struct request){.lender = -1};
    channel_init(&request->channel, -1);
}

void request_deinit(struct request *request) {
    log_divert(nullptr);
    options_deinit(&request->options);
    channel_deinit(&request->channel);
    close_pointee(&request->lender);
}

bool request_answer(struct request *request, struct error *error, enum outcome otherwise) {
    bool failed = log_error(error);
    channel_say(&request->channel, (struct message_head){MESSAGE_DONE, failed ? OUTCOME_FAILED : otherwise},
                nullptr);
    return !failed;
}

void recorder_dismiss_keeper(struct recorder *recorder, enum outcome outcome) {
    if (recorder->recording)
        recorder->recording->outlet.channel = nullptr;
    if (recorder->keeper)
        recorder->leaving = keeper_dismiss(recorder->keeper, outcome);
    recorder->keeper = nullptr;
}

void recorder_discard(struct recorder *recorder, enum outcome outcome) {
    refiner_destroy(recorder->refiner);
    recording_destroy(recorder->recording);
    loan_set_lender(-1);
    recorder->refiner = nullptr;
    recorder->recording = nullptr;
    recorder->state = RECORDER_IDLE;
    recorder_dismiss_keeper(recorder, outcome);
}

static struct error *start_keeper(struct recorder *recorder, struct channel *channel) {
    if (recorder->keeper || (!channel && !schedule_needs_keeper(recorder)))
        return nullptr;
    TRY(keeper_start((struct keeper){&recorder->mutex, schedule_tend, recorder}, channel, &recorder->keeper));
    if (channel) {
        recorder->recording->outlet.channel = &recorder->keeper->channel;
        channel_say(&recorder->keeper->channel, (struct message_head){MESSAGE_DONE, OUTCOME_GOES_ON},
                    nullptr);
    }
    return nullptr;
}

// Whoever has the mutex may be waiting for the collector, which calls this. It will call again.
static void call_keeper(void *owner) {
    struct recorder *recorder = owner;
    if (pthread_mutex_trylock(&recorder->mutex) != 0)
        return;
    if (!error_dismiss(start_keeper(recorder, nullptr)) && recorder->keeper)
        pthread_cond_signal(&recorder->keeper->wake);
    pthread_mutex_unlock(&recorder->mutex);
}

static struct error *start(struct recorder *recorder, struct request *request) {
    struct channel *staying = request->terms & TERM_STAYS ? &request->channel : nullptr;

    recorder->terms = request->terms;
    loan_set_lender(request->lender);
    request->lender = -1;
    struct recording_terms terms = {!request->at_launch || channel_is_open(&request->channel), staying,
                                    request->terms, call_keeper, recorder};
    struct error *error = recording_create(recorder->java, &request->options, terms, &recorder->recording);
    if (recorder->recording && !(error = schedule_begin(recorder)))
        error = start_keeper(recorder, staying);
    if (error || !recorder->recording)
        recorder_discard(recorder, OUTCOME_FAILED);
    return error;
}

void recorder_pause(struct recorder *recorder) {
    recording_pause(recorder->recording);
    const char *failure = sampler_failure(recorder->recording->sampler);
    if (failure && recorder->state != RECORDER_ABORTED) {
        char line[160]; // memory may be what has failed
        snprintf(line, sizeof(line), "the recording is aborted: %s; what it has gathered is kept", failure);
        log_line(LOG_ERROR, line);
    }
    recorder->state = failure ? RECORDER_ABORTED : RECORDER_PAUSED;
}

static struct error *resume(struct recorder *recorder) {
    TRY(start_keeper(recorder, nullptr));
    TRY(recording_resume(recorder->recording));
    recorder->state = RECORDER_RUNNING;
    return nullptr;
}

// What the user of the tool has not placed anywhere belongs in that user's folder, and not in the JVM's.
static bool has_own_files(const struct recorder *recorder, const struct request *request) {
    const struct options *options = &request->options;
    const struct recording *recording = recorder->recording;
    if (!channel_is_open(&request->channel))
        return options->outputs.count || options->format;
    return request->terms & TERM_NAMES_FILES ||
           (channel_is_open(recording->outlet.channel) ? options->sets_style
                                                       : !recording->options.outputs.count);
}

// `request` is null if nobody has asked.
static struct error *write_for(struct recorder *recorder, struct request *request, enum occasion occasion) {
    struct recording *recording = recorder->recording;
    const struct style *own_style = &recording->options.style,
                       *style = request && request->options.sets_style ? &request->options.style : own_style;
    if (!request || !has_own_files(recorder, request))
        return recording_write(recording, &recording->outlet, style, occasion);
    CLEANUP(outlet_deinit) struct outlet outlet;
    outlet_init(&outlet, &request->options, channel_is_open(&request->channel) ? &request->channel : nullptr,
                request->terms);
    outlet.files.naming.sequence = recording->other_writes++;
    if (recording->streams)
        log_error(recording_write(recording, &recording->outlet, own_style, OCCASION_PART));
    TRY(recording_write(recording, &outlet, style, occasion));
    // A checkpoint must not be left to pass for the whole, nor a watcher with nothing.
    if (occasion == OCCASION_STOP && (recording->outlet.has_checkpoint || recorder->terms & TERM_WATCHES))
        log_error(recording_write(recording, &recording->outlet, own_style, occasion));
    return nullptr;
}

static struct error *stop(struct recorder *recorder, struct request *request) {
    if (recorder->state == RECORDER_WAITING) {
        log_info("stopped before sampling began, so there is no profile");
        recorder_discard(recorder, OUTCOME_FAILED);
        return nullptr;
    }
    recorder_pause(recorder);

    struct error *error = write_for(recorder, request, OCCASION_STOP);
    if (error)
        return error_extend(error, "; the recording is paused and kept, so stop it again with another file");
    recorder_discard(recorder, recorder->state == RECORDER_ABORTED ? OUTCOME_FAILED : OUTCOME_DONE);
    return nullptr;
}

struct error *recorder_stop(struct recorder *recorder) {
    return stop(recorder, nullptr);
}

static struct error *list(struct engine_settings settings, struct java *java) {
    settings.java = java;
    AUTO_TEXT struct text lines = {};
    engine_list_events(&settings, &lines);
    if (lines.failed)
        return &error_no_memory;
    for (char *rest = lines.bytes.items; rest && *rest;)
        log_line(LOG_ANSWER, strsep(&rest, "\n"));
    return nullptr;
}

static struct error *tell_status(struct recorder *recorder) {
    AUTO_TEXT struct text status = {};
    text_add(&status, state_names[recorder->state]);
    if (recorder->state == RECORDER_ABORTED)
        text_format(&status, ": %s", sampler_failure(recorder->recording->sampler));
    if (recorder->recording && recorder->state != RECORDER_WAITING)
        recording_progress(recorder->recording, &status);
    if (recorder->recording)
        schedule_describe(recorder, &status);
    log_line(LOG_ANSWER, text_string(&status));
    return nullptr;
}

static struct error *act(struct recorder *recorder, struct request *request) {
    enum {
        IDLE = 1 << RECORDER_IDLE,
        WAITING = 1 << RECORDER_WAITING,
        RUNNING = 1 << RECORDER_RUNNING,
        PAUSED = 1 << RECORDER_PAUSED,
        BEGUN = RUNNING | PAUSED | 1 << RECORDER_ABORTED,
        ANY = IDLE | WAITING | BEGUN
    };
    static const unsigned allowed[] = {
        [ACTION_START] = IDLE,    [ACTION_IDLE] = ANY,   [ACTION_PAUSE] = RUNNING,
        [ACTION_RESUME] = PAUSED, [ACTION_DUMP] = BEGUN, [ACTION_STOP] = WAITING | BEGUN,
        [ACTION_STATUS] = ANY,    [ACTION_LIST] = ANY,
    };
    const struct options *options = &request->options;
    if (!(allowed[options->action] & 1U << recorder->state))
        return error_create("cannot %s: the profiler is %s",
                            options->action_word ? options->action_word : "start",
                            state_names[recorder->state]);
    // A later command keeps the recording's log unless it names its own. The tool has its own.
    bool is_told = !channel_is_open(&request->channel) &&
                   (options->log || options->quiet || recorder->state == RECORDER_IDLE);
    if (is_told || options->action == ACTION_START)
        TRY(log_configure(options->log, options->quiet));
    switch (options->action) {
    case ACTION_START:
        return start(recorder, request);
    case ACTION_PAUSE:
        recorder_pause(recorder);
        return nullptr;
    case ACTION_RESUME:
        return resume(recorder);
    case ACTION_DUMP:
        return write_for(recorder, request, OCCASION_DUMP);
    case ACTION_STOP:
        return stop(recorder, request);
    case ACTION_STATUS:
        return tell_status(recorder);
    case ACTION_LIST:
        return list(options->engine, recorder->java);
    default:
        return nullptr;
    }
}

bool recorder_act(struct recorder *recorder, struct request *request) {
    pthread_mutex_lock(&recorder->mutex);
    struct error *error = act(recorder, request);
    struct keeper *leaving = recorder->leaving;
    recorder->leaving = nullptr;
    pthread_mutex_unlock(&recorder->mutex);
    keeper_join(leaving);
    return request_answer(request, error, OUTCOME_DONE);
}

// The keeper may be writing, for as long as that takes. Afterwards it may join the JVM to end a subscription,
// and one that is ending under a debugger never lets it.
static bool lock_unless_stuck(struct recorder *recorder) {
    enum {
        PATIENCE = 200 // tries
    };
    for (int stuck = 0; stuck < PATIENCE; stuck = atomic_load(&recorder->java->joining) ? stuck + 1 : 0) {
        struct timespec until = clock_timespec(clock_now(CLOCK_REALTIME) + 10 * NS_PER_MS);
        if (pthread_mutex_timedlock(&recorder->mutex, &until) == 0)
            return true;
    }
    return false;
}

void recorder_finish(struct recorder *recorder) {
    channel_hurry();
    if (!lock_unless_stuck(recorder))
        return;
    struct recording *recording = recorder->state == RECORDER_FINISHED ? nullptr : recorder->recording;
    if (recording) {
        bool has_begun = recorder->state != RECORDER_WAITING;
        log_divert(recording->outlet.channel ? &recording->outlet.channel->sink : nullptr);
        recorder_pause(recorder);
        refiner_destroy(recorder->refiner);
        if (!has_begun)
            log_info("the JVM ended before sampling began, so there is no profile");
        bool is_written = has_begun && !log_error(write_for(recorder, nullptr, OCCASION_EXIT));
        // The keeper may be waiting for a JVM that has halted, so it is not joined.
        recorder_dismiss_keeper(recorder, is_written && recorder->state != RECORDER_ABORTED ? OUTCOME_DONE
                                                                                            : OUTCOME_FAILED);
        log_divert(nullptr);
    }
    recorder->leaving = nullptr;
    recorder->state = RECORDER_FINISHED;
    pthread_mutex_unlock(&recorder->mutex);
}
