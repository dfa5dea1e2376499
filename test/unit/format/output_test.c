#include "format/output.h"
#include "recording/options.h"
#include "scratch.h"

static uint32_t frame(struct profile *profile, const char *owner, const char *name, struct frame rest) {
    rest.function = profile_function(profile, name_of(owner), name_of(name),
                                     name_of(frame_kind_is_java(rest.kind) ? "(La/B;)V" : ""));
    return profile_frame(profile, rest);
}

static void make_profile(struct profile *profile) {
    assert_ok(profile_init(profile, 2, SIZE_MAX));
    profile->metrics[0] = (struct metric){"cpu", UNIT_NANOSECONDS, 1000, .mechanism = "test"};
    profile->metrics[1] = (struct metric){"faults", UNIT_EVENTS, 1, .mechanism = "test"};
    uint32_t main = frame(profile, "a/Main", "main", (struct frame){.line = 4, .kind = FRAME_INTERPRETED});
    uint32_t put = frame(profile, "a/Map", "put", (struct frame){.line = 11, .kind = FRAME_C2});
    uint32_t hash =
        frame(profile, "a/Map", "hash", (struct frame){.outer = put, .line = 21, .kind = FRAME_INLINED});
    uint32_t called_hash = frame(profile, "a/Map", "hash", (struct frame){.line = 22, .kind = FRAME_C1});
    uint32_t write = frame(profile, "libc.so", "write", (struct frame){.kind = FRAME_NATIVE});
    uint32_t kernel = frame(profile, "", "ksys_write", (struct frame){.kind = FRAME_KERNEL});
    uint32_t one = profile_thread(profile, name_of("one"), (struct profile_thread){.tid = 1}),
             two = profile_thread(profile, name_of("t;w\no\u2028"), (struct profile_thread){.tid = 2});
    profile_add(profile, (struct sighting){one, 0, (uint32_t[3]){main, hash}, 2}, 0,
                &(struct amount){2, 2000}, 1);
    profile_add(profile, (struct sighting){two, 0, (uint32_t[4]){main, put, called_hash}, 3}, 0,
                &(struct amount){3, 3000}, 1);
    profile_add(profile, (struct sighting){one, 0, (uint32_t[4]){main, write, kernel}, 3}, 0,
                &(struct amount){1, 1000}, 1);
    profile_add(profile, (struct sighting){one, 0, (uint32_t[2]){main}, 1}, 1, &(struct amount){1, 7}, 1);
    profile_add(profile, (struct sighting){one, 0, (uint32_t[2]){main}, 1}, 1, &(struct amount){1, 9}, 1);
}

static struct error *write_named(const char *text, struct naming naming) {
    CLEANUP(profile_deinit) struct profile profile;
    CLEANUP(options_deinit) struct options options;
    AUTO_TEXT struct text written = {};
    make_profile(&profile);
    assert_ok(options_parse(&options, text));
    return output_write(options.outputs.items[0], &profile, &options.style, &naming, &written);
}

static struct error *write_with(const char *text) {
    return write_named(text, (struct naming){getpid(), .sequence = 5, .time = time(nullptr)});
}

TEST(styles) {
    static const char *const cases[][2] = {
        {"", "a/Main.main;a/Map.put;a/Map.hash 5\na/Main.main;write;ksys_write_[k] 1\n"},
        {"total,dot", "a.Main.main;a.Map.put;a.Map.hash 5000\na.Main.main;write;ksys_write_[k] 1000\n"},
        {"lines,simple,exclude=write",
         "Main.main:3;Map.put:10;Map.hash:20 2\nMain.main:3;Map.put:10;Map.hash:21 3\n"},
        {"ann,simple,include=a.Map.*",
         "Main.main_[0];Map.put_[j];Map.hash_[i] 2\nMain.main_[0];Map.put_[j];Map.hash_[1] 3\n"},
        {"sig,lib,include=*_[k]", "a/Main.main(La/B|)V;libc.so`write;ksys_write_[k] 1\n"},
        {"threads,reverse,simple,include=*put",
         "[one tid=1];Map.hash;Map.put;Main.main 2\n[t|w_o___ tid=2];Map.hash;Map.put;Main.main 3\n"},
        {"include=*put,exclude=*hash", ""},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        char options[128];
        sprintf(options, "file=out.collapsed,%s", cases[i][0]);
        assert_ok(write_with(options));
        assert_file("out.collapsed", cases[i][1]);
    }
}

TEST(samples_of_different_weights_are_summed_by_weight) {
    assert_ok(write_with("file=w.folded"));
    assert_file("w.faults.folded", "a/Main.main 16\n");
}

TEST(placeholders) {
    assert_ok(write_with("file=%e-%n-%%.txt"));
    assert_runs("test -f cpu-5-%.txt -a -f faults-5-%.txt");
    assert_ok(write_with("file=%h-%p-%t.html"));
    assert_runs("test -f $(uname -n)-$PPID-2[0-9]*-[0-9]*.html");
    assert_error(write_with("file=%q.html"), "% must be followed by");
}

TEST(a_name_gets_what_tells_it_from_the_others) {
    assert_ok(write_named("file=many.html", (struct naming){7, .needs_pid = true, SERIES_SLOW, 5}));
    assert_ok(write_named("file=has-%p-%n.html", (struct naming){7, .needs_pid = true, SERIES_FAST, 5}));
    assert_ok(write_named("file=slow-%t.html", (struct naming){7, .series = SERIES_SLOW, 5}));
    assert_ok(write_named("file=fast-%t.html", (struct naming){7, .series = SERIES_FAST, 5}));
    assert_runs("ls many.7.5.html has-7-5.html slow-*00.html fast-*00.5.html >/dev/null");
}

TEST(the_text_report_has_quality_self_and_total) {
    assert_ok(write_with("file=out.txt,title=A title"));
    AUTO_TEXT struct text report = {};
    assert_true(process_read_file("out.txt", &report));
    assert_contains(text_string(&report), "A title\n");
    assert_contains(text_string(&report), "cpu every 1 us by test: 6 samples, 0 lost, 0 broken");
    assert_contains(text_string(&report), "frame\n           5  83.33%             5  83.33%  a/Map.hash\n");
    assert_contains(text_string(&report), "0   0.00%             6 100.00%  a/Main.main\n");
}

TEST(allocations_of_one_size_are_still_in_bytes) {
    static struct profile profile = {.metric_count = 1};
    profile.metrics[0] = (struct metric){"cpu", .unit = UNIT_NANOSECONDS, .sample_weight = 4096};
    assert_string_equal(style_numbers(&(struct style){}, &profile, 0), "samples");
    profile.metrics[0].unit = UNIT_BYTES;
    assert_string_equal(style_numbers(&(struct style){}, &profile, 0), "bytes");
}

RUN_TESTS(CASE(allocations_of_one_size_are_still_in_bytes), CASE(styles),
          CASE(samples_of_different_weights_are_summed_by_weight), CASE(placeholders),
          CASE(a_name_gets_what_tells_it_from_the_others), CASE(the_text_report_has_quality_self_and_total))
