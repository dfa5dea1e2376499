// From a group's records to weights, on made-up machines and rings.
#include "engine/fit.h"
#include "machine.h"
#include "made_up_ring.h"

static struct made_up_ring rings[2];
static struct lane lanes[2];
static struct perf_engine engine;
static struct stream stream = {&engine.engine, .lanes = lanes};
static struct tick_words words;

static void set_up(const char *machine_name, const char *leader_text, const char *member_text) {
    EVENT(leader, machine_name, leader_text);
    EVENT(member, machine_name, member_text);
    struct fitting fitting = {.events = {{leader, {.sample_period = 1000}}, {member}}, .count = 2};
    fitting_describe(&fitting, 1, &engine.setup);
    memset(rings, 0, sizeof(rings));
    for (size_t i = 0; i < ARRAY_SIZE(lanes); i++)
        lanes[i] = (struct lane){{made_up_ring(&rings[i], 0), {&rings[i].page}, .is_open = true},
                                 .worth = 1000,
                                 .is_settled = true};
}

static void overflow(size_t lane, struct perf_reading reading) {
    put_sample(&rings[lane], &(struct perf_record){.reading = reading}, 2);
    rings[lane].page.time_running = reading.times.running;
    assert_true(perf_stream_poll(&stream, &(struct moment){}, (struct target){}));
}

static struct tick expect(uint64_t samples, uint64_t weight, uint64_t member) {
    struct tick tick = {};
    assert_true(perf_stream_next(&stream, &tick, &words) && tick.value_count == 1);
    assert_int_equal(tick.amount.samples, samples);
    assert_int_equal(tick.amount.weight, weight);
    assert_int_equal(words.values[0], member);
    return tick;
}

TEST(a_member_gets_its_change_since_the_last_sample) {
    set_up("zen4", "cycles", "instructions");
    overflow(0, (struct perf_reading){{500, 500}, {1010, 2000}});
    expect(1, 1010, 2000);
    tally_write_off(&lanes[0].tally, 1, 40);
    overflow(0, (struct perf_reading){{1000, 1000}, {2000, 2500}});
    assert_int_equal(expect(1, 990, 460).cpu_time, 500);
}

TEST(multiplexing_is_scaled) {
    set_up("zen4", "cycles", "instructions");
    overflow(0, (struct perf_reading){{2000, 500}, {1000, 300}});
    struct tick tick = expect(1, 4000, 1200);
    assert_true(tick.times.enabled == 2000 && tick.times.running == 500);
    set_up("zen4", "cpu", "instructions");
    overflow(0, (struct perf_reading){{2000, 1000}, {1003, 300}});
    expect(1, 2000, 600);
}

TEST(time_on_the_other_type_of_core_is_not_multiplexing) {
    set_up("alder_lake", "cycles", "instructions");
    assert_int_equal(engine.setup.lane_count, 2);
    assert_int_equal(engine.setup.plans[0].attrs[1].config >> 32, 10);
    assert_int_equal(engine.setup.plans[1].attrs[1].config >> 32, 4);
    overflow(0, (struct perf_reading){{500, 500}, {1000, 700}});
    expect(1, 1000, 700);
    overflow(1, (struct perf_reading){{800, 300}, {1000, 2000}});
    expect(1, 1000, 2000);
    // Of the next 1,600 ns, 300 were on the other type of core and 800 on no PMU.
    overflow(0, (struct perf_reading){{2100, 1000}, {2000, 1400}});
    expect(1, 2000, 1400);
}

TEST(a_group_that_only_one_type_of_core_can_count_is_not_scaled) {
    set_up("alder_lake", "cycles", "slots");
    assert_true(engine.setup.lane_count == 1 && engine.setup.plans[0].attrs[0].config >> 32 == 4);
    overflow(0, (struct perf_reading){{5000, 500}, {1000, 6000}});
    expect(1, 1000, 6000);
}

TEST(a_short_first_period_stands_for_a_whole_interval) {
    set_up("zen4", "cycles", "instructions");
    lanes[0].worth = 100;
    lanes[0].credit = 900;
    lanes[0].is_settled = false;
    overflow(0, (struct perf_reading){{50, 50}, {125, 250}});
    expect(1, 1000, 2000);
}

TEST(lost_samples_get_their_share_of_the_members) {
    set_up("zen4", "faults", "cpu");
    put_lost(&rings[0], 3);
    overflow(0, (struct perf_reading){{800, 800}, {4000, 800}});
    assert_true(expect(3, 3000, 600).is_lost);
    assert_false(expect(1, 1000, 200).is_lost);
}

TEST(latency_is_weighted_as_its_sample_is) {
    set_up("skylake", "mem-loads:p", "cycles");
    lanes[0].group.ring =
        made_up_ring(&rings[0], PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC);
    put_sample(&rings[0],
               &(struct perf_record){.latency = 70, .access = {64, 9}, .reading = {{1, 1}, {1000, 5}}}, 2);
    struct tick tick = {};
    assert_true(perf_stream_poll(&stream, &(struct moment){}, (struct target){}) &&
                perf_stream_next(&stream, &tick, &words));
    assert_true(tick.has_access && tick.access.address == 64 && tick.access.source == 9);
    assert_true(tick.value_count == 2 && words.values[1] == 70000);
}

RUN_TESTS(CASE(a_member_gets_its_change_since_the_last_sample), CASE(multiplexing_is_scaled),
          CASE(time_on_the_other_type_of_core_is_not_multiplexing),
          CASE(a_group_that_only_one_type_of_core_can_count_is_not_scaled),
          CASE(a_short_first_period_stands_for_a_whole_interval),
          CASE(lost_samples_get_their_share_of_the_members), CASE(latency_is_weighted_as_its_sample_is))
