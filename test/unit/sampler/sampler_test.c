// The whole way of a sample, under the sanitizers, with real engines and threads and no JVM.
#include "engine/select.h"
#include "format/writers.h"
#include "libc.h"
#include "os/clock.h"
#include "sampler/sampler.h"
#include "sampler/threads.h"

static const uintptr_t nothing[2];

__attribute__((noinline)) static void *burn_cpu(void *milliseconds) {
    uint64_t end = clock_now(CLOCK_THREAD_CPUTIME_ID) + (uintptr_t)milliseconds * NS_PER_MS;
    while (clock_now(CLOCK_THREAD_CPUTIME_ID) < end) {
        for (volatile int i = 0; i < 10000; i++)
            continue;
    }
    return nullptr;
}

// As long asleep as awake.
__attribute__((noinline)) static void *burn_and_doze(void *milliseconds) {
    burn_cpu(milliseconds);
    clock_sleep((uintptr_t)milliseconds * NS_PER_MS);
    return nullptr;
}

struct trial {
    const char *event;
    typeof(&pthread_create) create;
    void *(*routine)(void *);
    uintptr_t milliseconds;
    int rounds;
    const char *frames[2]; // that its profile must have
};

static void check_profile(struct sampler *sampler, const struct trial *trial) {
    CLEANUP(profile_deinit) struct profile copy;
    assert_ok(sampler_copy(sampler, false, &copy));
    AUTO_FREE char *text = nullptr;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    assert_ok(collapsed_write(&copy, 0, &(struct style){}, stream));
    fclose(stream);
    for (size_t i = 0; i < ARRAY_SIZE(trial->frames) && trial->frames[i]; i++)
        assert_contains(text, trial->frames[i]);
}

static void run_threads(const struct trial *trial) {
    pthread_t threads[4];
    for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
        assert_int_equal(trial->create(&threads[i], nullptr, trial->routine, (void *)trial->milliseconds), 0);
    for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
        pthread_join(threads[i], nullptr);
}

// A tiny catalog makes the collector turn it again and again. Returns the total, in percent of the CPU time
// burnt.
static uint64_t sample(struct trial trial) {
    static struct hotspot vm;
    if (!vm.code.heaps)
        assert_ok(sampler_install(&vm));
    find_libc();
    vm.code.interpreter = vm.code.call_stub_return = vm.code.heaps = (intptr_t)nothing;
    CLEANUP(profile_deinit) struct profile profile;
    CLEANUP(engine_choice_deinit) struct engine_choice choice;
    struct event_request request = {.interval = NS_PER_MS};
    struct sampler *sampler;
    assert_ok(profile_init(&profile, 1, SIZE_MAX));
    assert_ok(event_parse("", trial.event, &request.event));
    assert_ok(
        engine_select(&request, &(struct engine_settings){.pages = 1, .clock = CLOCK_MONOTONIC}, &choice));
    profile.metrics[0] = choice.metrics[0];
    assert_ok(sampler_create(&vm, &profile, &choice.engine,
                             (struct sampler_settings){64, NS_PER_MS, 2 << 20, .clock = CLOCK_MONOTONIC},
                             &sampler));
    for (int round = 0; round < trial.rounds; round++) {
        assert_ok(sampler_start(sampler));
        run_threads(&trial);
        check_profile(sampler, &trial);
        sampler_stop(sampler);
    }
    assert_string_equal(profile.metrics[0].broken[0].cause, "");
    sampler_destroy(sampler);
    engine_destroy(choice.engine);
    event_destroy(request.event);
    return profile.metrics[0].total.weight * 100 /
           (4 * trial.milliseconds * (uint64_t)trial.rounds * NS_PER_MS);
}

TEST(threads_that_announce_themselves_over_many_starts_and_stops) {
    assert_in_range(sample((struct trial){"cpu", threads_create, burn_cpu, 20, 10, {";burn_cpu "}}), 75, 200);
}

TEST(threads_that_do_not_are_found) {
    assert_in_range(sample((struct trial){"cpu", pthread_create, burn_cpu, 900, 1, {";burn_cpu "}}), 25, 200);
}

TEST(threads_that_sleep_are_seen_from_outside) {
    struct trial trial = {
        "wall", threads_create, burn_and_doze, 100, 3, {";burn_cpu;[running] ", "nanosleep;[sleep] "}};
    assert_in_range(sample(trial), 180, UINT32_MAX);
    trial.event = "offcpu";
    trial.frames[0] = ";[sleep] ";
    trial.frames[1] = ";burn_and_doze;";
    assert_in_range(sample(trial), 90, UINT32_MAX);
}

RUN_TESTS(CASE(threads_that_announce_themselves_over_many_starts_and_stops),
          CASE(threads_that_do_not_are_found), CASE(threads_that_sleep_are_seen_from_outside))
