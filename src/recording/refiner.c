#include "recording/refiner.h"

#include <string.h>

#include "os/clock.h"

#define LONGEST_WARM_UP (10 * NS_PER_S)

struct refiner {
    struct recording *recording;
    enum refiner_wish last_wish;
    double usual_slow_share;
    uint64_t warm_by;
};

static bool keep_quiet(struct log_sink *sink, enum log_level level, const char *text) {
    (void)sink, (void)level, (void)text;
    return true;
}

static struct error *init(struct refiner *refiner, struct java *java) {
    CLEANUP(options_deinit) struct options options;
    TRY(options_parse(&options, "event=cpu,interval=1ms,cstack=no,file=/dev/null,text"));
    TRY(recording_create(java, &options, (struct recording_terms){.needs_all_events = true},
                         &refiner->recording));
    return recording_resume(refiner->recording);
}

struct error *refiner_create(struct java *java, struct refiner **out) {
    struct refiner *refiner = calloc(1, sizeof(*refiner));
    struct log_sink *sink = log_diversion();
    log_divert(&(struct log_sink){keep_quiet});
    struct error *error = refiner ? init(refiner, java) : &error_no_memory;
    log_divert(sink);
    if (error)
        refiner_destroy(refiner);
    else
        *out = refiner;
    return error;
}

void refiner_destroy(struct refiner *refiner) {
    if (refiner)
        recording_destroy(refiner->recording);
    free(refiner);
}

// Samples in Java code.
struct survey {
    uint64_t all, slow, unsplit;
};

static struct survey survey(const struct profile *profile, struct strings *classes) {
    const struct tree *tree = &profile->tree;
    struct survey found = {};
    for (size_t i = 0; i < profile->rows.count; i++) {
        uint32_t node = profile->rows.items[i].node;
        const struct frame *frame = &profile->frames.items[tree_label(tree, node)];
        bool is_unsplit =
            frame->kind == FRAME_MARKER &&
            strcmp(profile_text(profile, profile->functions.items[frame->function].name), UNSPLIT_NAME) == 0;
        if (is_unsplit && tree_parent(tree, node) != TREE_ROOT)
            frame = &profile->frames.items[tree_label(tree, tree_parent(tree, node))];
        while (frame->outer)
            frame = &profile->frames.items[frame->outer];
        uint64_t samples = frame_kind_is_java(frame->kind) ? profile_amount(profile, i, 0)->samples : 0;
        const char *owner = profile_text(profile, profile->functions.items[frame->function].owner);
        found.all += samples;
        found.slow += frame->kind <= FRAME_C1 ? samples : 0;
        if (is_unsplit && strings_intern(classes, owner, strlen(owner), &(uint32_t){}))
            found.unsplit += samples;
    }
    return found;
}

enum refiner_wish refiner_step(struct refiner *refiner, struct strings *classes) {
    CLEANUP(profile_deinit) struct profile profile;
    if (log_error(recording_take(refiner->recording, &profile)))
        return REFINER_DONE;
    struct survey found = survey(&profile, classes);
    double slow_share = (double)found.slow / (double)MAX(found.all, 1);
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    if (refiner->last_wish == REFINER_WAIT)
        refiner->usual_slow_share = slow_share;
    if (now < refiner->warm_by && slow_share > refiner->usual_slow_share + 0.05)
        return REFINER_WAIT;
    if (found.unsplit * 100 <= found.all)
        return REFINER_DONE;
    refiner->warm_by = now + LONGEST_WARM_UP;
    return ++refiner->last_wish;
}
