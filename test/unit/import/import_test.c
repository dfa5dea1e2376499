#include "format/pprof.h"
#include "import/merge.h"
#include "import/readers.h"
#include "random_profile.h"
#include "scratch.h"

static void save(format_writer *write, const struct profile *profile, const char *path) {
    FILE *file = opened(fopen(path, "w"));
    assert_ok(write(profile, 0, &(struct style){.threads = true, .lines = true, .annotated = true}, file));
    fclose(file);
}

// Every row in full, with no ids.
static void spell(const struct profile *profile, struct text *out) {
    const struct style style = {.lines = true, .signatures = true, .libraries = true};
    pprof_list_facts(profile, out);
    for (size_t i = 0; i < profile->rows.count; i++) {
        struct row row = profile->rows.items[i];
        if (!profile_has_samples(profile, i))
            continue;
        text_format(out, "\n%u ", row.slice);
        style_name_thread(profile, row.thread, out);
        for (uint32_t id = profile->threads.items[row.thread].label; id; id = profile->labels.items[id].outer)
            style_name_label(profile, id, out);
        for (uint32_t node = row.node; node != TREE_ROOT; node = tree_parent(&profile->tree, node)) {
            for (uint32_t id = tree_label(&profile->tree, node); id; id = profile->frames.items[id].outer) {
                text_format(out, ";%u %u ", profile->frames.items[id].kind, profile->frames.items[id].line);
                style_name_frame(&style, profile, id, out);
            }
            text_add(out, "|");
        }
        text_append(out, (const char *)profile_amount(profile, i, 0),
                    profile->metric_count * sizeof(struct amount));
    }
}

TEST(pprof_keeps_everything) {
    for (int round = 0; round < 300; round++) {
        CLEANUP(profile_deinit) struct profile written, read;
        AUTO_TEXT struct text expected = {}, got = {};
        make_random_profile(&written);
        save(pprof_write, &written, "file");
        assert_ok(import_file("file", SIZE_MAX, &read, &(struct style){}));
        spell(&written, &expected);
        spell(&read, &got);
        assert_int_equal(got.bytes.count, expected.bytes.count);
        assert_memory_equal(got.bytes.items, expected.bytes.items, got.bytes.count);
        assert_memory_equal(&read.timeline, &written.timeline, sizeof(read.timeline));
    }
}

static void damage(const char *path) {
    CLEANUP(input_deinit) struct input input;
    assert_ok(input_open(&input, path));
    size_t size = input.buffer.bytes.count;
    for (size_t changes = 1 + random_below(3); size && changes > 0; changes--)
        input.buffer.bytes.items[random_below(size)] =
            (char)(random_below(2) ? random_below(256) : (uint8_t)";[]:=. \n\1\2\0"[random_below(11)]);
    FILE *file = opened(fopen(path, "w"));
    fwrite(input.buffer.bytes.items, 1, random_below(10) ? size : random_below(size), file);
    fclose(file);
}

TEST(a_damaged_file_is_refused_or_can_be_merged_compared_and_written) {
    enum {
        ROUNDS = 2000
    };
    size_t accepted = 0;
    for (int round = 0; round < ROUNDS; round++) {
        CLEANUP(profile_deinit) struct profile whole, read, merged = {}, diff = {};
        make_random_profile(&whole);
        save(round % 3 ? pprof_write : collapsed_write, &whole, "file");
        damage("file");
        if (error_dismiss(import_file("file", 64 << 20, &read, &(struct style){})))
            continue;
        accepted++;
        free(render(&read, (struct diff){}));
        if (!error_dismiss(merge_add(&merged, &whole, "whole")) &&
            !error_dismiss(merge_add(&merged, &read, "read")))
            free(render(&merged, (struct diff){}));
        if (!error_dismiss(merge_compare(&diff, &whole, &read)))
            free(render(&diff, (struct diff){true, round % 2}));
    }
    assert_in_range(accepted, ROUNDS / 10, ROUNDS * 9 / 10);
}

// The sum of each sample's time by the wall clock, to the start of its slice.
static double sum_of_times(const struct profile *profile) {
    double sum = 0;
    for (size_t i = 0; i < profile->rows.count; i++)
        sum += (double)profile_amount(profile, i, 0)->samples *
               (double)(profile->timeline.began_at + profile->rows.items[i].slice * profile->timeline.slice);
    return sum;
}

TEST(merging_keeps_totals_and_times) {
    for (int round = 0; round < 200; round++) {
        CLEANUP(profile_deinit) struct profile merged = {};
        struct amount total = {};
        double times = 0;
        size_t count = 1 + random_below(4);
        for (size_t i = 0; i < count; i++) {
            CLEANUP(profile_deinit) struct profile part;
            make_random_profile(&part);
            amount_add(&total, part.metrics[0].total);
            times += sum_of_times(&part);
            assert_ok(merge_add(&merged, &part, "part"));
        }
        assert_memory_equal(&merged.metrics[0].total, &total, sizeof(total));
        for (size_t i = 0; i < merged.rows.count; i++)
            assert_in_range(merged.rows.items[i].slice, 0, MAX_SLICES - 1);
        assert_true(__builtin_fabs(sum_of_times(&merged) - times) <=
                    (double)(total.samples * merged.timeline.slice * count));
    }
}

RUN_TESTS(CASE(pprof_keeps_everything), CASE(a_damaged_file_is_refused_or_can_be_merged_compared_and_written),
          CASE(merging_keeps_totals_and_times))
