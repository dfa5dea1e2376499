#include "os/task.h"

#include <fcntl.h>
#include <inttypes.h>

#include "os/clock.h"
#include "os/process.h"
#include "unit.h"

TEST(a_stop_is_read_back_as_the_kernel_prints_it) {
    for (int trial = 0; trial < 2000; trial++) {
        long call = (long)random_below(500) - 1;
        uintptr_t sp = 1 + random_below(UINT64_MAX - 1), pc = random_below(UINT64_MAX);
        AUTO_TEXT struct text line = {};
        text_format(&line, "%ld", call);
        for (int argument = 0; call >= 0 && argument < 6; argument++)
            text_format(&line, " 0x%" PRIx64, random_below(UINT64_MAX));
        text_format(&line, " 0x%" PRIxPTR " 0x%" PRIxPTR "\n", sp, pc);
        struct task_stop stop = task_parse_stop(text_string(&line));
        assert_true(stop.kind == TASK_BLOCKED && stop.call == call && stop.sp == sp && stop.pc == pc);
        line.bytes.items[random_below(line.bytes.count)] = (char)random_below(256);
        assert_in_range(task_parse_stop(text_string(&line)).kind, TASK_GONE, TASK_BLOCKED);
    }
    assert_int_equal(task_parse_stop("running\n").kind, TASK_RUNNABLE);
    assert_int_equal(task_parse_stop("-1 0x0 0x0\n").kind, TASK_GONE);
    assert_int_equal(task_parse_stop("").kind, TASK_GONE);
}

struct scene {
    pid_t sleeper;
    int pipe[2];
    struct task_stop stop;
    bool shares_descriptors;
};

static void *observe(void *context) {
    struct scene *scene = context;
    struct task task = {scene->sleeper};
    struct task_reader reader;
    int shared_end = scene->pipe[1];
    task_reader_init(&reader);
    while ((scene->stop = task_read_stop(&reader, &task)).kind != TASK_BLOCKED ||
           scene->stop.call != SYS_futex)
        clock_sleep(NS_PER_MS);
    scene->shares_descriptors = reader.spare_descriptors && fcntl(shared_end, F_GETFD) >= 0;
    return nullptr;
}

TEST(a_blocked_thread_is_seen_and_no_descriptor_is_taken_from_the_process) {
    struct scene scene = {process_own_tid()};
    assert_int_equal(pipe(scene.pipe), 0);
    pthread_t observer;
    assert_int_equal(pthread_create(&observer, nullptr, observe, &scene), 0);
    pthread_join(observer, nullptr);
    assert_in_range(scene.stop.sp, (uintptr_t)__builtin_frame_address(0) - 65536,
                    (uintptr_t)__builtin_frame_address(0));
    assert_false(scene.shares_descriptors);
    assert_int_equal(write(scene.pipe[1], "x", 1), 1);
    AUTO_CLOSE int next = dup(0);
    assert_int_equal(next, scene.pipe[1] + 1);
    close(scene.pipe[0]);
    close(scene.pipe[1]);
}

RUN_TESTS(CASE(a_stop_is_read_back_as_the_kernel_prints_it),
          CASE(a_blocked_thread_is_seen_and_no_descriptor_is_taken_from_the_process))
