// Small profiles that have some of everything, and all that the tool does with one.
#pragma once

#include "format/writers.h"
#include "profile/quality.h"
#include "unit.h"

static inline struct name random_name(void) {
    static const char *const names[] = {"a/B", "run", "(I)V", "", "\xe6\xbc\xa2", "</script>", "lib.so"};
    return name_of(names[random_below(ARRAY_SIZE(names))]);
}

static inline uint32_t random_frame(struct profile *profile, uint32_t outer) {
    uint32_t function = profile_function(profile, random_name(), random_name(), random_name());
    return profile_frame(profile, (struct frame){function, outer, (uint32_t)random_below(3),
                                                 outer ? FRAME_INLINED : random_below(FRAME_MARKER + 1)});
}

static inline uint32_t random_thread(struct profile *profile) {
    struct profile_thread thread = {.tid = (int32_t)random_below(3)};
    for (size_t labels = random_below(3); labels > 0; labels--)
        thread.label = profile_label(profile, random_name(), random_name(), thread.label);
    return profile_thread(profile, name_of(random_below(2) ? "main" : "other"), thread);
}

static inline void make_random_profile(struct profile *profile) {
    assert_ok(profile_init(profile, 2, SIZE_MAX));
    profile->metrics[0] = (struct metric){
        "cycles", UNIT_EVENTS, 1000, .mechanism = "test", .generic_name = "cycles", .lost = random_below(3)};
    profile->metrics[1] =
        (struct metric){"instructions", .after_leader = random_below(2), .generic_name = "instructions"};
    quality_count_broken(profile->metrics, "stub", 1 + random_below(3));
    assert_true(profile_string(profile, random_name(), &profile->command));
    profile->timeline.began_at = 1 + random_below(100 * NS_PER_S);
    uint32_t frames[8] = {};
    for (size_t i = 0; i < ARRAY_SIZE(frames); i++)
        frames[i] = random_frame(profile, frames[random_below(ARRAY_SIZE(frames))]);
    uint64_t time = 0, step = UINT64_C(1) << random_below(34), weights = 1 + random_below(3);
    for (size_t samples = random_below(30); samples > 0; samples--) {
        uint32_t path[7];
        struct sighting sighting = {random_thread(profile), time += random_below(step), path,
                                    1 + random_below(ARRAY_SIZE(path) - 1)};
        for (size_t i = 0; i < sighting.length; i++)
            path[i] = frames[random_below(ARRAY_SIZE(frames))];
        profile_add(profile, sighting, random_below(2), &(struct amount){1, 1 + random_below(weights)}, 1);
    }
}

static inline char *render(const struct profile *profile, struct diff diff) {
    format_writer *const writers[] = {html_write, collapsed_write, text_report_write, pprof_write};
    const struct style style = {.threads = true, .lines = true, .diff = diff};
    char *all;
    size_t size;
    FILE *stream = open_memstream(&all, &size);
    AUTO_TEXT struct text summary = {};
    for (size_t metric = 0; metric < style_metric_count(&style, profile); metric++)
        assert_ok(text_report_hottest(profile, metric, &style, &summary));
    quality_summarise(profile, &summary);
    fputs(text_string(&summary), stream);
    for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
        assert_ok(writers[i](profile, style_metric_count(&style, profile) - 1, &style, stream));
    fclose(stream);
    return all;
}
