#include "perf/group.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "arch/arch.h"
#include "perf/open.h"

// Unlike close(), not a point at which the thread can be cancelled.
static void close_now(int fd) {
    syscall(SYS_close, fd);
}

// The kernel honours the tail of a ring that is writable, and overwrites any other.
static struct perf_event_mmap_page *map(int fd, const struct perf_plan *plan, size_t pages) {
    int access = plan->attrs[0].write_backward ? PROT_READ : PROT_READ | PROT_WRITE;
    void *memory = mmap(nullptr, (pages + 1) * plan->page_size, access, MAP_SHARED, fd, 0);
    return memory == MAP_FAILED ? nullptr : memory;
}

void perf_group_close(struct perf_group *group, const struct perf_plan *plan) {
    for (size_t i = 0; i < plan->count; i++) {
        if (group->pages[i])
            munmap(group->pages[i], (i ? 1 : plan->pages + 1) * plan->page_size);
    }
    if (group->is_open && !plan->pages)
        close_now(group->fd);
    *group = (struct perf_group){};
}

static bool add_members(struct perf_group *group, const struct perf_plan *plan, pid_t tid) {
    for (size_t i = 1; i < plan->count; i++) {
        int fd = perf_open(&plan->attrs[i], tid, group->fd);
        if (fd < 0)
            return false;
        group->pages[i] = map(fd, plan, 0);
        close_now(fd);
        if (!group->pages[i])
            return false;
    }
    return true;
}

static bool map_ring(struct perf_group *group, const struct perf_plan *plan) {
    struct perf_event_mmap_page *page = group->pages[0] = map(group->fd, plan, plan->pages);
    if (page)
        group->ring =
            (struct perf_ring){page, (const char *)page + plan->page_size,
                               (uint32_t)(plan->pages * plan->page_size), plan->attrs[0].sample_type};
    return page;
}

bool perf_direct_signals(int fd, int signal, pid_t tid) {
    struct f_owner_ex owner = {F_OWNER_TID, tid};
    return fcntl(fd, F_SETOWN_EX, &owner) == 0 && fcntl(fd, F_SETSIG, signal) == 0 &&
           fcntl(fd, F_SETFL, O_ASYNC) == 0;
}

bool perf_group_open(struct perf_group *group, const struct perf_plan *plan, struct target target,
                     uint64_t period) {
    struct perf_event_attr attr = plan->attrs[0];
    attr.disabled = plan->count > 1 || plan->filter; // else a system call is saved
    attr.sample_period = period;
    attr.sig_data = attr.sigtrap ? (uintptr_t)target.cookie : 0;
    // There may be no second debug register.
    if (attr.type == PERF_TYPE_BREAKPOINT)
        perf_group_close(group, plan);
    int fd = perf_open(&attr, target.tid, -1);
    if (fd < 0)
        return false;
    perf_group_close(group, plan);
    *group = (struct perf_group){.fd = fd, .is_open = true};
    bool started = (!plan->pages || map_ring(group, plan)) && add_members(group, plan, target.tid) &&
                   (!plan->filter || ioctl(fd, PERF_EVENT_IOC_SET_FILTER, plan->filter) == 0) &&
                   (attr.sigtrap || !plan->signal || perf_direct_signals(fd, plan->signal, target.tid)) &&
                   (!attr.disabled || ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) == 0);
    if (plan->pages)
        close_now(fd);
    if (!started)
        perf_group_close(group, plan);
    return started;
}

// The page has the times as they were when it was written, and what it takes to bring them up to date.
static bool read_times(const volatile struct perf_event_mmap_page *page, struct counter_times *times) {
    uint64_t ticks = arch_read_timestamp();
    if (page->cap_user_time_short)
        ticks = page->time_cycles + ((ticks - page->time_cycles) & page->time_mask);
    uint64_t since = page->time_offset + (uint64_t)((__uint128_t)ticks * page->time_mult >> page->time_shift);
    *times = (struct counter_times){page->time_enabled + since, page->time_running + since};
    return page->cap_user_time;
}

// The protocol is in linux/perf_event.h. The kernel changes the page only while this thread is interrupted.
bool perf_page_read(const volatile struct perf_event_mmap_page *page, uint64_t *value,
                    struct counter_times *times) {
    uint32_t lock;
    bool is_read;
    do {
        lock = page->lock;
        uint32_t index = page->index;
        unsigned unused = (64U - page->pmc_width) & 63;
        uint64_t raw = page->cap_user_rdpmc && index ? arch_read_counter(index - 1) : 0;
        *value = (uint64_t)page->offset + (uint64_t)((int64_t)(raw << unused) >> unused);
        is_read = raw != 0 && (!times || read_times(page, times));
    } while (page->lock != lock);
    return is_read;
}

bool perf_group_read(const struct perf_group *group, const struct perf_plan *plan,
                     uint64_t values[PERF_MAX_GROUP]) {
    for (size_t i = 0; i < plan->count; i++) {
        values[i] = 0;
        if ((plan->hardware >> i & 1) &&
            (!group->pages[i] || !perf_page_read(group->pages[i], &values[i], nullptr)))
            return false;
    }
    return true;
}

uint64_t perf_group_time_running(const struct perf_group *group) {
    return group->pages[0] ? __atomic_load_n(&group->pages[0]->time_running, __ATOMIC_RELAXED) : 0;
}
