#include "counting/counters.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "os/process.h"
#include "perf/group.h"

static void close_thread(const struct counters *counters, struct counted_thread *thread) {
    for (struct counted_lane *lane = thread->lanes; lane < thread->lanes + counters->lane_count; lane++) {
        for (size_t i = 0; i < lane->open.count && lane->pages[i]; i++)
            munmap(lane->pages[i], (size_t)getpagesize());
        perf_counting_stop(&lane->open);
    }
    free(thread->lanes);
}

static void close_threads(struct counters *counters) {
    while (counters->threads.count)
        close_thread(counters, &counters->threads.items[--counters->threads.count]);
}

void counters_deinit(struct counters *counters) {
    close_threads(counters);
    vec_deinit(&counters->threads);
    counted_deinit(&counters->counted);
}

// Before Linux 5.13, child processes cannot be left out.
static int open_lane(struct counted_lane *lane, struct perf_plan plan, pid_t tid, enum counting_reach reach) {
    for (size_t i = 0; i < plan.count; i++) {
        plan.attrs[i].inherit = reach != COUNT_THREAD;
        plan.attrs[i].inherit_thread = reach == COUNT_LATER_THREADS && process_kernel_at_least(5, 13);
    }
    plan.attrs[0].enable_on_exec = reach == COUNT_NEW_PROGRAM;
    return perf_counting_open(&lane->open, &plan, tid);
}

// *is_gone is set, with no error, if the thread has ended.
static struct error *open_thread(struct counters *counters, pid_t tid, enum counting_reach reach,
                                 bool *is_gone) {
    const struct counted *counted = &counters->counted;
    struct counted_thread thread = {tid, calloc(MAX(counters->lane_count, 1), sizeof(*thread.lanes))};
    struct counted_lane *lane = thread.lanes;
    if (!lane || !vec_reserve(&counters->threads, 1)) {
        free(lane);
        return &error_no_memory;
    }
    size_t first = 0;
    for (const struct counted_group *group = counted->groups.items;
         group < counted->groups.items + counted->groups.count; first += group++->plans->count) {
        for (const struct perf_plan *plan = group->plans; plan < group->plans + group->lane_count;
             plan++, lane++) {
            int code = open_lane(lane, *plan, tid, reach);
            size_t refused = lane->open.count;
            if (!code)
                continue;
            close_thread(counters, &thread);
            *is_gone = code == ESRCH;
            return *is_gone ? nullptr
                   : code == EACCES || code == EPERM || code == EMFILE
                       ? error_from_code(code, "cannot count thread %d", tid)
                       : perf_explain(counted->events[first + refused], &plan->attrs[refused], code);
        }
    }
    counters->threads.items[counters->threads.count++] = thread;
    return nullptr;
}

// The application comes first.
static struct error *check_descriptors(struct counters *counters, size_t threads) {
    struct rlimit limit = {};
    size_t each = counters->lane_count = 0;
    for (size_t i = 0; i < counters->counted.groups.count; i++) {
        const struct counted_group *group = &counters->counted.groups.items[i];
        counters->lane_count += group->lane_count;
        each += group->lane_count * group->plans->count;
    }
    getrlimit(RLIMIT_NOFILE, &limit);
    if (threads * each > limit.rlim_cur / 2)
        return error_create(
            "counting %zu threads would take %zu descriptors, which is over half of the limit; count "
            "fewer events, or raise ulimit -n",
            threads, threads * each);
    return nullptr;
}

struct error *counters_open_threads(struct counters *counters, const pid_t *tids, size_t count,
                                    enum counting_reach reach) {
    TRY(check_descriptors(counters, count));
    for (size_t i = 0; i < count; i++) {
        bool is_gone = false, is_repeated = false;
        for (size_t before = 0; before < i; before++)
            is_repeated |= tids[before] == tids[i];
        TRY(is_repeated ? nullptr : open_thread(counters, tids[i], reach, &is_gone));
        if (is_gone)
            return error_create("there is no thread %d", tids[i]);
    }
    counters->is_running = reach == COUNT_NEW_PROGRAM;
    return nullptr;
}

// Only hardware counters can be read so. Without the pages, a system call serves.
static void map_pages(struct counted_lane *lane, const struct perf_plan *plan) {
    for (size_t i = 0; plan->hardware == (1U << plan->count) - 1 && i < plan->count; i++) {
        void *page = mmap(nullptr, plan->page_size, PROT_READ, MAP_SHARED, lane->open.fds[i], 0);
        if (page == MAP_FAILED)
            return;
        lane->pages[i] = page;
    }
}

struct error *counters_open_self(struct counters *counters) {
    TRY(counters_open_threads(counters, &(pid_t){process_own_tid()}, 1, COUNT_THREAD));
    struct counted_lane *lane = counters->threads.items->lanes;
    for (size_t i = 0; i < counters->counted.groups.count; i++) {
        const struct counted_group *group = &counters->counted.groups.items[i];
        for (size_t type = 0; type < group->lane_count; type++)
            map_pages(lane++, &group->plans[type]);
    }
    counters->self = __builtin_thread_pointer();
    return nullptr;
}

struct tids {
    VEC(pid_t) all;
};

static void tids_deinit(struct tids *tids) {
    vec_deinit(&tids->all);
}

static void add_tid(const char *name, void *context) {
    (void)vec_push(&((struct tids *)context)->all, (pid_t)strtol(name, nullptr, 10));
}

// Both are in the order of the folder's names.
static bool has_newcomers(const struct tids *before, const struct tids *after) {
    size_t at = 0;
    for (size_t i = 0; i < after->all.count; i++) {
        while (at < before->all.count && before->all.items[at] != after->all.items[i])
            at++;
    }
    return after->all.count && at == before->all.count;
}

// A thread that starts meanwhile may or may not have inherited the events, so all is tried again. If threads
// never stop coming, one of those may be missed, but none is counted twice.
struct error *counters_open_process(struct counters *counters, pid_t pid) {
    enum {
        TRIES = 8
    };
    char folder[32];
    snprintf(folder, sizeof(folder), pid == getpid() ? "/proc/self/task" : "/proc/%d/task", pid);
    for (int try = 1;; try++) {
        CLEANUP(tids_deinit) struct tids before = {};
        CLEANUP(tids_deinit) struct tids after = {};
        process_each_file(AT_FDCWD, folder, add_tid, &before);
        TRY(check_descriptors(counters, before.all.count));
        for (size_t i = 0; i < before.all.count; i++)
            TRY(open_thread(counters, before.all.items[i], COUNT_LATER_THREADS, &(bool){false}));
        if (!counters->threads.count)
            return error_create("there is no process %d", pid);
        process_each_file(AT_FDCWD, folder, add_tid, &after);
        if (try == TRIES || !has_newcomers(&before, &after))
            return nullptr;
        close_threads(counters);
    }
}

static bool read_pages(struct counted_lane *lane) {
    for (size_t i = 0; i < lane->open.count; i++) {
        if (!lane->pages[i] ||
            !perf_page_read(lane->pages[i], &lane->last.values[i], i ? nullptr : &lane->last.times))
            return false;
    }
    return true;
}

// The kernel refuses for a moment while a thread that has inherited the group is starting or ending.
static bool read_lane(struct counted_lane *lane) {
    enum {
        TRIES = 1000
    };
    for (int try = 0; !perf_counting_read(&lane->open, &lane->last); try++) {
        if (errno != ECHILD || try == TRIES)
            return false;
        usleep(100);
    }
    return true;
}

static struct error *read_all(struct counters *counters) {
    bool is_own = counters->is_running && counters->self == __builtin_thread_pointer();
    for (size_t i = 0; i < counters->threads.count; i++) {
        struct counted_lane *lanes = counters->threads.items[i].lanes;
        for (struct counted_lane *lane = lanes; lane < lanes + counters->lane_count; lane++) {
            if (!(is_own && read_pages(lane)) && !read_lane(lane))
                return error_from_code(errno, "cannot read the counters");
        }
    }
    return nullptr;
}

static struct error *set_running(struct counters *counters, bool runs) {
    for (size_t i = 0; i < counters->threads.count && counters->is_running != runs; i++) {
        for (size_t lane = 0; lane < counters->lane_count; lane++) {
            if (ioctl(counters->threads.items[i].lanes[lane].open.fds[0],
                      runs ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) != 0)
                return error_from_code(errno, "cannot %s the counters", runs ? "start" : "stop");
        }
    }
    counters->is_running = runs;
    return nullptr;
}

struct error *counters_start(struct counters *counters) {
    return set_running(counters, true);
}

struct error *counters_stop(struct counters *counters) {
    return set_running(counters, false);
}

struct error *counters_reset(struct counters *counters) {
    TRY(read_all(counters));
    for (size_t i = 0; i < counters->threads.count; i++) {
        struct counted_lane *lanes = counters->threads.items[i].lanes;
        for (struct counted_lane *lane = lanes; lane < lanes + counters->lane_count; lane++)
            lane->origin = lane->last;
    }
    return nullptr;
}

static uint64_t since(uint64_t origin, uint64_t now) {
    return now - MIN(origin, now);
}

// On a hybrid CPU every lane is enabled all the time, and each runs on its own type of core.
static struct count count_of(const struct counted_lane *lanes, size_t lane_count, size_t member) {
    struct count count = {};
    for (const struct counted_lane *lane = lanes; lane < lanes + lane_count; lane++) {
        count.value += since(lane->origin.values[member], lane->last.values[member]);
        count.times.running += since(lane->origin.times.running, lane->last.times.running);
        count.times.enabled =
            MAX(count.times.enabled, since(lane->origin.times.enabled, lane->last.times.enabled));
    }
    count.times.running = MIN(count.times.running, count.times.enabled);
    count.estimate =
        count.times.running && count.times.running < count.times.enabled
            ? (uint64_t)((double)count.value * (double)count.times.enabled / (double)count.times.running)
            : count.value;
    return count;
}

void counters_add_thread(const struct counters *counters, size_t thread, struct count *counts) {
    const struct counted_lane *lanes = counters->threads.items[thread].lanes;
    for (size_t i = 0; i < counters->counted.groups.count; i++) {
        const struct counted_group *group = &counters->counted.groups.items[i];
        for (size_t member = 0; member < group->plans->count; member++, counts++) {
            struct count part = count_of(lanes, group->lane_count, member);
            counts->value += part.value;
            counts->estimate += part.estimate;
            counts->times.enabled += part.times.enabled;
            counts->times.running += part.times.running;
        }
        lanes += group->lane_count;
    }
}

struct error *counters_read(struct counters *counters, struct count *counts) {
    TRY(read_all(counters));
    memset(counts, 0, counters->counted.count * sizeof(*counts));
    for (size_t i = 0; i < counters->threads.count; i++)
        counters_add_thread(counters, i, counts);
    return nullptr;
}
