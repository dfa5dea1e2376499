#include "attach/lender.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "os/process.h"
#include "os/socket.h"
#include "perf/open.h"
#include "perf/ring.h"

struct error *lendable_add(struct lendable *lendable, const struct event *event) {
    lendable->has_switches |= event->kind == EVENT_OFF_CPU;
    if (!event_is_perfs(event))
        return nullptr;
    if (event->kind != EVENT_CLOCK && event->kind != EVENT_SOFTWARE && event->kind != EVENT_HARDWARE)
        return error_create(
            "--kernel lends CPU time, software events and hardware counters, and %s is none of those",
            event->name);
    for (size_t i = 0; i < MAX(event->cores.count, 1) && !event->absence; i++) {
        if ((!event->cores.count || event->cores.mask >> i & 1) &&
            !vec_push(&lendable->codes, event->codes[i]))
            return &error_no_memory;
    }
    return nullptr;
}

static bool has_code(const struct lendable *lendable, const struct perf_event_attr *attr) {
    for (size_t i = 0; i < lendable->codes.count; i++) {
        const struct event_code *code = &lendable->codes.items[i];
        if (attr->type == code->type &&
            (attr->config == code->config || attr->config == (code->config | code->counting_bits)) &&
            attr->config1 == code->config1 && attr->config2 == code->config2)
            return true;
    }
    return false;
}

static bool is_same(const void *attr, const void *other) {
    return memcmp(attr, other, sizeof(struct perf_event_attr)) == 0;
}

// The request must equal a copy that has only the harmless fields, so a field that a later kernel adds is
// refused.
bool lendable_allows(const struct lendable *lendable, const struct perf_event_attr *attr) {
    const uint64_t sample_fields = PERF_SAMPLE_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD |
                                   PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
    struct perf_event_attr harmless;
    memset(&harmless, 0, sizeof(harmless));
#define KEEP(field) harmless.field = attr->field
    KEEP(type), KEEP(config), KEEP(config1), KEEP(config2), KEEP(sample_period), KEEP(freq), KEEP(precise_ip),
        KEEP(disabled);
    KEEP(exclude_user), KEEP(exclude_kernel), KEEP(exclude_hv), KEEP(exclude_guest),
        KEEP(exclude_callchain_user), KEEP(exclude_callchain_kernel);
    KEEP(watermark), KEEP(wakeup_watermark), KEEP(use_clockid), KEEP(clockid), KEEP(sigtrap), KEEP(sig_data),
        KEEP(remove_on_exec);
    harmless.size = sizeof(harmless);
    harmless.sample_type = attr->sample_type & sample_fields;
    harmless.read_format = attr->read_format & PERF_READ_FIELDS;
    if (has_code(lendable, attr) && is_same(&harmless, attr))
        return true;
    // These show the user's registers only.
    struct perf_plan switches = perf_switch_plan(!attr->exclude_callchain_kernel);
    switches.attrs[0].disabled = attr->disabled;
    return lendable->has_switches && is_same(switches.attrs, attr);
}

struct thread_ids {
    pid_t outer, inner;
};

struct lender {
    const struct target_process *target;
    VEC(struct thread_ids) known, listed; // `known` is in the order of the outer ids
};

// The thread's folder, which can never come to be another thread's, or -1.
static int open_thread(const struct lender *lender, pid_t outer, pid_t *inner) {
    char path[32];
    snprintf(path, sizeof(path), "task/%d", outer);
    int folder = openat(lender->target->proc, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int file = folder < 0 ? -1 : openat(folder, "status", O_RDONLY | O_CLOEXEC);
    AUTO_TEXT struct text status = {};
    *inner =
        process_read_all(file, SIZE_MAX, &status) ? (pid_t)status_last_number(&status, "NSpid:", outer) : 0;
    return folder;
}

static int by_outer(const void *left, const void *right) {
    return ((const struct thread_ids *)left)->outer - ((const struct thread_ids *)right)->outer;
}

static void list_thread(const char *name, void *context) {
    struct lender *lender = context;
    struct thread_ids ids = {(pid_t)strtol(name, nullptr, 10)};
    const struct thread_ids *known =
        lender->known.count ? bsearch(&ids, lender->known.items, lender->known.count, sizeof(ids), by_outer)
                            : nullptr;
    if (known)
        ids = *known;
    else
        close_pointee(&(int){open_thread(lender, ids.outer, &ids.inner)});
    if (!vec_push(&lender->listed, ids))
        lender->listed.count = 0;
}

static pid_t known_outer_id(const struct lender *lender, pid_t inner) {
    for (size_t i = lender->known.count; i-- > 0;) {
        if (lender->known.items[i].inner == inner)
            return lender->known.items[i].outer;
    }
    return 0;
}

static pid_t list_and_find(struct lender *lender, pid_t inner) {
    lender->listed.count = 0;
    process_each_file(lender->target->proc, "task", list_thread, lender);
    lender->known.count = 0;
    if (lender->listed.count && vec_append(&lender->known, lender->listed.items, lender->listed.count))
        qsort(lender->known.items, lender->known.count, sizeof(struct thread_ids), by_outer);
    return known_outer_id(lender, inner);
}

// Returns the thread's folder, or -1.
static int find_thread(struct lender *lender, pid_t inner, pid_t *outer) {
    bool is_same =
        lender->target->inner_pid == lender->target->pid && target_shares(lender->target, "ns/pid");
    for (int attempt = 0; inner > 0 && attempt < (is_same ? 1 : 2); attempt++) {
        *outer = is_same ? inner : known_outer_id(lender, inner);
        *outer = *outer ? *outer : list_and_find(lender, inner);
        pid_t found;
        int folder = open_thread(lender, *outer, &found);
        if (found == inner)
            return folder;
        close_pointee(&folder);
        lender->known.count = 0; // an id has been used again
    }
    return -1;
}

// After an exec it may have rights that it lacked when root chose it.
static bool is_same_program(const struct target_process *target, const struct stat *program) {
    struct stat now;
    return fstatat(target->proc, "exe", &now, 0) == 0 && now.st_dev == program->st_dev &&
           now.st_ino == program->st_ino;
}

static int open_event(struct lender *lender, const struct loan_request *request, int leader,
                      const struct stat *program) {
    pid_t tid;
    AUTO_CLOSE int thread = find_thread(lender, request->tid, &tid);
    int event = thread < 0 ? -1 : perf_open(&request->attr, tid, leader), code = thread < 0 ? ESRCH : errno;
    // If the thread is still there, its id has meant no other in between.
    if (event >= 0 &&
        (faccessat(thread, "stat", F_OK, 0) != 0 || !is_same_program(lender->target, program))) {
        close(event);
        event = -1;
        code = ESRCH;
    }
    errno = code;
    return event;
}

void lender_serve(const struct target_process *target, const struct lendable *lendable, int socket,
                  int lifeline) {
    struct lender lender = {target};
    struct stat program = {};
    fstatat(target->proc, "exe", &program, 0);
    for (struct pollfd both[] = {{socket, POLLIN}, {lifeline, POLLIN}};
         poll(both, ARRAY_SIZE(both), -1) > 0 && !both[1].revents;) {
        struct loan_request request;
        CLEANUP(socket_close_fds) struct socket_fds fds = {};
        if (socket_receive(socket, &request, sizeof(request), &fds) != sizeof(request) || !fds.count ||
            socket_peer(fds.items[0]).pid != target->pid)
            break;

        errno = EPERM;
        AUTO_CLOSE int event =
            lendable_allows(lendable, &request.attr)
                ? open_event(&lender, &request, fds.count > 1 ? fds.items[1] : -1, &program)
                : -1;
        int code = event < 0 ? errno : 0;
        socket_send(fds.items[0], &code, sizeof(code), &(struct socket_fds){event >= 0, {event}});
    }
    vec_deinit(&lender.known);
    vec_deinit(&lender.listed);
}
