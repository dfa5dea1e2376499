#include "format/writers.h"
#include "profile/ratio.h"
#include "unit.h"

static struct profile profile;

// The first is sampled, and the rest are read with it.
static void set_up(const char *const *names, size_t count) {
    profile_deinit(&profile);
    assert_ok(profile_init(&profile, count, SIZE_MAX));
    for (size_t i = 0; i < count; i++) {
        profile.metrics[i] =
            (struct metric){.after_leader = (uint8_t)i, .in_user = true, .in_kernel = !strchr(names[i], ':')};
        metric_copy_text(profile.metrics[i].name, names[i]);
        snprintf(profile.metrics[i].generic_name, METRIC_NAME_SIZE, "%.*s", (int)strcspn(names[i], ":"),
                 names[i]);
    }
}

static void add(uint32_t thread, const uint64_t *weights, size_t count) {
    struct amount amounts[MAX_METRICS];
    uint32_t path[2] = {profile.lost_frame};
    for (size_t i = 0; i < count; i++)
        amounts[i] = (struct amount){1, weights[i]};
    profile_add(&profile, (struct sighting){thread, 0, path, 1}, 0, amounts, count);
}

static void assert_ratios(const char *expected) {
    struct ratio ratios[MAX_RATIOS];
    AUTO_TEXT struct text text = {};
    for (size_t i = 0, count = ratios_find(&profile, ratios); i < count; i++) {
        text_format(&text, "|%s=", ratios[i].name);
        ratio_describe(&ratios[i], ratio_total(&profile, &ratios[i]), &text);
    }
    assert_string_equal(text_string(&text), expected);
}

TEST(each_ratio_whose_inputs_are_there) {
    set_up((const char *[]){"cycles", "instructions", "cache-misses", "cache-references", "branch-misses",
                            "branches", "LLC-load-misses", "LLC-loads"},
           8);
    add(0, (uint64_t[]){4000, 6000, 30, 120, 6, 600, 3, 0}, 8);
    profile.metrics[0].cpu_time = 2 * NS_PER_MS;
    assert_ratios(
        "|cycles as time, ms=2.00|IPC=1.50|cache-misses per 1000 instructions=5.00|cache-misses rate, %=25.00"
        "|branch-misses per 1000 instructions=1.00|branch-misses rate, %=1.00"
        "|LLC-load-misses per 1000 instructions=0.50|LLC-load-misses rate, %=-");
}

TEST(only_between_events_of_the_same_modes) {
    set_up((const char *[]){"cycles:u", "instructions", "instructions:u"}, 3);
    add(0, (uint64_t[]){100, 900, 200}, 3);
    assert_ratios("|IPC:u=2.00");
}

TEST(a_thread_without_the_counters_is_left_out) {
    set_up((const char *[]){"cycles", "instructions"}, 2);
    add(0, (uint64_t[]){100, 300}, 2);
    add(profile_thread(&profile, (struct name){"late", 4}, (struct profile_thread){.tid = 7}),
        (uint64_t[]){5000}, 1);
    assert_ratios("|IPC=3.00");
}

TEST(a_method_that_is_not_split_has_its_self_ratio_in_the_report) {
    set_up((const char *[]){"cycles", "instructions"}, 2);
    uint32_t function = profile_function(&profile, name_of("Hot"), name_of("loop"), name_of(""));
    uint32_t path[3] = {profile_frame(&profile, (struct frame){function, .kind = FRAME_C2}),
                        profile_marker(&profile, UNSPLIT_NAME)};
    profile_add(&profile, (struct sighting){0, 0, path, 2}, 0, (struct amount[]){{1, 100}, {1, 250}}, 2);
    AUTO_FREE char *report = nullptr;
    FILE *out = open_memstream(&report, &(size_t){});
    assert_ok(text_report_write(&profile, 0, &(struct style){}, out));
    fclose(out);
    assert_contains(report, "2.50     2.50   Hot.loop\n");
}

RUN_TESTS(CASE(a_method_that_is_not_split_has_its_self_ratio_in_the_report),
          CASE(each_ratio_whose_inputs_are_there), CASE(only_between_events_of_the_same_modes),
          CASE(a_thread_without_the_counters_is_left_out))
