#include "recording/recording.h"

#include <limits.h>
#include <string.h>

#include "base/log.h"
#include "profile/quality.h"

enum {
    CATALOG_SIZE = 48 << 20
};

// The metrics that can be had, before there is a profile to hold them.
struct selected {
    struct metric metrics[MAX_METRICS];
    size_t count, engine_count;
    struct text notices[MAX_STREAMS];
};

static void selected_deinit(struct selected *selected) {
    for (size_t i = 0; i < MAX_STREAMS; i++)
        text_deinit(&selected->notices[i]);
}

static bool has_metric(const struct selected *selected, const char *name) {
    for (size_t i = 0; i < selected->count; i++) {
        if (strcmp(selected->metrics[i].name, name) == 0)
            return true;
    }
    return false;
}

// A counter may be in several groups, and a tracepoint may have several filters.
static void add_metric(struct selected *selected, struct metric metric) {
    char name[METRIC_NAME_SIZE];
    metric_copy_text(name, metric.name);
    for (unsigned number = 2; has_metric(selected, metric.name); number++)
        snprintf(metric.name, sizeof(metric.name), "%.100s-%u", name, number);
    selected->metrics[selected->count++] = metric;
}

static struct error *select_engine(struct recording *recording, size_t number, bool needs_all_events,
                                   struct selected *selected) {
    const struct event_request *request = &recording->options.events[number];
    CLEANUP(engine_choice_deinit) struct engine_choice choice;
    struct error *error = engine_select(request, &recording->options.engine, &choice);
    if (error && (needs_all_events || choice.is_mistake))
        return error;
    if (log_error(error))
        return nullptr;
    recording->engines[selected->engine_count] = choice.engine;
    for (size_t i = 0; i < MAX_COUNTERS; i++) {
        error = choice.omissions[i];
        choice.omissions[i] = nullptr;
        if (error && needs_all_events)
            return error;
        log_error(error);
    }
    text_add(&selected->notices[number], text_string(&choice.notice));
    // Two events may have fallen back to the same one.
    if (choice.engine->metric_count == 1 && choice.metrics->is_cpu_time &&
        has_metric(selected, choice.metrics->name)) {
        engine_destroy(choice.engine);
        recording->engines[selected->engine_count] = nullptr;
        return nullptr;
    }
    selected->engine_count++;
    for (size_t i = 0; i < choice.engine->metric_count; i++)
        add_metric(selected, choice.metrics[i]);
    return nullptr;
}

static struct error *begin_profile(const struct recording *recording, struct profile *profile) {
    const char *command = vm_java_command(recording->java->vm), *release = recording->java->vm->release;
    TRY(profile_init(profile, recording->metric_count, recording->options.memory_limit));
    memcpy(profile->metrics, recording->metrics, sizeof(profile->metrics));
    profile->keeps_journal = recording->streams;
    METRIC_SET(profile->clock, recording->options.clock_name);
    char process[HOST_NAME_MAX + 16] = "";
    gethostname(process, HOST_NAME_MAX);
    sprintf(process + strlen(process), ":%d", getpid());
    return profile_string(profile, name_of(command ? command : ""), &profile->command) &&
                   profile_string(profile, name_of(release), &profile->runtime) &&
                   profile_string(profile, name_of(process), &profile->process)
               ? nullptr
               : &error_no_memory;
}

static struct error *init(struct recording *recording, struct recording_terms terms) {
    const struct options *options = &recording->options;
    CLEANUP(selected_deinit) struct selected selected = {};
    for (size_t i = 0; i < options->event_count; i++)
        TRY(select_engine(recording, i, terms.needs_all_events, &selected));
    if (selected.count == 0)
        return nullptr;
    memcpy(recording->metrics, selected.metrics, sizeof(recording->metrics));
    recording->metric_count = selected.count;
    TRY(begin_profile(recording, &recording->profile));
    if (!recording->outlet.channel)
        TRY(destination_check(&recording->outlet.files, &recording->profile));
    for (size_t i = 0; i < MAX_STREAMS; i++) {
        if (selected.notices[i].bytes.count)
            log_info("%s", text_string(&selected.notices[i]));
    }
    struct sampler_settings settings = {(uint32_t)options->depth,
                                        options->drain_period,
                                        CATALOG_SIZE,
                                        options->engine.no_kernel_frames,
                                        options->bci,
                                        options->threads,
                                        options->engine.clock,
                                        terms.on_failure,
                                        terms.owner};
    return sampler_create(recording->java->vm, &recording->profile, recording->engines, settings,
                          &recording->sampler);
}

struct error *recording_create(struct java *java, struct options *options, struct recording_terms terms,
                               struct recording **out) {
    struct recording *recording = calloc(1, sizeof(*recording));
    *out = nullptr;
    if (!recording)
        return &error_no_memory;
    recording->java = java;
    recording->options = *options;
    *options = (struct options){};
    recording->options.engine.java = java;
    recording->streams = terms.terms & TERM_STREAMS || options_have_streamed_file(&recording->options);
    outlet_init(&recording->outlet, &recording->options, terms.channel, terms.terms);
    struct error *error = init(recording, terms);
    if (recording->sampler)
        *out = recording;
    else
        recording_destroy(recording);
    return error;
}

void recording_destroy(struct recording *recording) {
    if (!recording)
        return;
    recording_pause(recording);
    sampler_destroy(recording->sampler);
    for (size_t i = 0; i < MAX_STREAMS; i++)
        engine_destroy(recording->engines[i]);
    profile_deinit(&recording->profile);
    profile_deinit(&recording->unwritten);
    outlet_deinit(&recording->outlet);
    options_deinit(&recording->options);
    free(recording);
}

struct error *recording_resume(struct recording *recording) {
    if (!recording->is_sampling)
        TRY(sampler_start(recording->sampler));
    recording->is_sampling = true;
    return nullptr;
}

void recording_pause(struct recording *recording) {
    if (recording->is_sampling)
        sampler_stop(recording->sampler);
    recording->is_sampling = false;
}

static void clear(struct profile *profile) {
    profile_deinit(profile);
    *profile = (struct profile){};
}

struct error *recording_take(struct recording *recording, struct profile *taken) {
    struct error *error = begin_profile(recording, taken);
    if (!error)
        error = sampler_exchange(recording->sampler, taken);
    if (error)
        clear(taken);
    return error;
}

// The journal is only for the recording's own files. Another write must leave those alone, whatever it calls
// them.
static struct error *write_to(struct recording *recording, struct outlet *outlet, struct profile *profile,
                              const struct style *style, enum occasion occasion) {
    if (outlet == &recording->outlet)
        return outlet_write(outlet, profile, style, occasion);
    profile->keeps_journal = false;
    memcpy(profile->streamed, recording->outlet.files.streams.files, sizeof(profile->streamed));
    struct error *error = outlet_write(outlet, profile, style, occasion);
    memset(profile->streamed, 0, sizeof(profile->streamed));
    profile->keeps_journal = recording->streams;
    return error;
}

static struct error *write_unwritten(struct recording *recording, struct outlet *outlet,
                                     const struct style *style, enum occasion occasion) {
    if (!recording->unwritten.metric_count)
        return nullptr;
    outlet->files.naming.series = recording->outlet.files.naming.series;
    TRY(write_to(recording, outlet, &recording->unwritten, style,
                 occasion == OCCASION_EXIT ? occasion : OCCASION_ROTATION));
    clear(&recording->unwritten);
    return nullptr;
}

// Sampling goes on during a write, however slow that is, so it gets a copy.
static struct error *write_current(struct recording *recording, struct outlet *outlet,
                                   const struct style *style, enum occasion occasion) {
    CLEANUP(profile_deinit) struct profile copy = {};
    TRY(recording->is_sampling ? sampler_copy(recording->sampler, outlet == &recording->outlet, &copy)
                               : sampler_update(recording->sampler));
    return write_to(recording, outlet, recording->is_sampling ? &copy : &recording->profile, style, occasion);
}

static bool tracks_objects(const struct recording *recording) {
    for (size_t i = 0; i < MAX_STREAMS && recording->engines[i]; i++) {
        if (recording->engines[i]->ops->judge)
            return true;
    }
    return false;
}

struct error *recording_write(struct recording *recording, struct outlet *outlet, const struct style *style,
                              enum occasion occasion) {
    if (occasion >= OCCASION_DUMP && tracks_objects(recording) && !recording->options.spares_heap &&
        !java_collect_garbage(recording->java))
        log_info("this JVM cannot collect its garbage as it exits, so live has the objects that have "
                 "outlived a collection; dump or stop before, for all that are reachable");
    struct error *error = outlet == &recording->outlet || occasion != OCCASION_DUMP
                              ? write_unwritten(recording, outlet, style, occasion)
                              : nullptr;
    if (error && occasion != OCCASION_EXIT)
        return error;
    if (log_error(error)) {
        outlet->is_named = false;
        outlet->files.naming.sequence++;
    }
    if (occasion != OCCASION_ROTATION)
        return write_current(recording, outlet, style, occasion);
    TRY(recording_take(recording, &recording->unwritten));
    return write_unwritten(recording, outlet, style, occasion);
}

static void note_progress(const struct profile *profile, void *context) {
    struct progress *progress = context;
    *progress = (struct progress){profile_samples(profile), profile->duration, profile_bytes(profile),
                                  vec_bytes(&profile->journal), progress->summary};
    if (progress->summary)
        quality_summarise(profile, progress->summary);
}

struct progress recording_progress(struct recording *recording, struct text *summary) {
    struct progress progress = {.summary = summary};
    sampler_look(recording->sampler, note_progress, &progress);
    return progress;
}
