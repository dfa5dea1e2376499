#include <sys/wait.h>

#include "attach/lender.h"
#include "os/socket.h"
#include "perf/open.h"
#include "unit.h"

static const struct perf_event_attr usual = {.type = PERF_TYPE_SOFTWARE,
                                             .size = sizeof(usual),
                                             .config = PERF_COUNT_SW_PAGE_FAULTS,
                                             .sample_period = 1000,
                                             .disabled = 1,
                                             .exclude_kernel = 1};

static void allow(struct lendable *lendable, const char *name) {
    struct event *event;
    assert_ok(event_parse("", name, &event));
    assert_ok(lendable_add(lendable, event));
    event_destroy(event);
}

TEST(only_the_named_event_and_nothing_more_than_the_agent_asks_for) {
    struct lendable lendable = {};
    allow(&lendable, "page-faults");
    assert_true(lendable_allows(&lendable, &usual));
    struct perf_plan switches = perf_switch_plan(true);
    assert_false(lendable_allows(&lendable, switches.attrs));
    allow(&lendable, "offcpu");
    assert_true(lendable_allows(&lendable, switches.attrs));
    switches.attrs[0].sample_type |= PERF_SAMPLE_REGS_INTR;
    assert_false(lendable_allows(&lendable, switches.attrs));
#define REFUSED(field, value)                                                                                \
    do {                                                                                                     \
        struct perf_event_attr attr = usual;                                                                 \
        attr.field = (value);                                                                                \
        assert_false(lendable_allows(&lendable, &attr));                                                     \
    } while (0)
    REFUSED(type, PERF_TYPE_TRACEPOINT);
    REFUSED(config, PERF_COUNT_SW_CONTEXT_SWITCHES);
    REFUSED(config1, 1);
    REFUSED(inherit, 1);
    REFUSED(pinned, 1);
    REFUSED(exclusive, 1);
    REFUSED(enable_on_exec, 1);
    REFUSED(context_switch, 1);
    REFUSED(ksymbol, 1);
    REFUSED(sample_regs_intr, 1);
    REFUSED(sample_type, PERF_SAMPLE_RAW);
    REFUSED(sample_type, PERF_SAMPLE_REGS_INTR);
    REFUSED(sample_type, PERF_SAMPLE_PHYS_ADDR);
    REFUSED(sample_type, PERF_SAMPLE_BRANCH_STACK);
    vec_deinit(&lendable.codes);
}

// 0, or the errno value.
static int borrow(const struct perf_event_attr *attr, pid_t tid) {
    AUTO_CLOSE int event = loan_open(attr, tid, -1);
    return event >= 0 ? 0 : errno;
}

TEST(only_for_the_targets_own_threads) {
    AUTO_CLOSE int trial = perf_open(&usual, 0, -1);
    if (trial < 0) {
        print_message("perf_event_open is not permitted here\n");
        skip();
    }
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
    struct lendable lendable = {};
    allow(&lendable, "page-faults");
    CLEANUP(target_deinit) struct target_process self;
    assert_ok(target_open(&self, getpid()));
    pid_t lender = fork();
    if (lender == 0) {
        close(ends[1]);
        lender_serve(&self, &lendable, ends[0], -1);
        _exit(0);
    }
    close(ends[0]);
    loan_set_lender(ends[1]);
    assert_int_equal(borrow(&usual, getpid()), 0);
    assert_int_equal(borrow(&usual, lender), ESRCH);
    assert_int_equal(borrow(&usual, -1), ESRCH); // to the kernel, every process
    assert_int_equal(borrow(&(struct perf_event_attr){PERF_TYPE_SOFTWARE, sizeof(usual)}, getpid()), EPERM);

    int status;
    pid_t heir = fork(); // of the socket
    if (heir == 0)
        _exit(loan_open(&usual, getppid(), -1) >= 0);
    assert_int_equal(waitpid(heir, &status, 0), heir);
    assert_int_equal(status, 0);
    loan_set_lender(-1);
    assert_int_equal(waitpid(lender, &status, 0), lender);
    vec_deinit(&lendable.codes);
}

RUN_TESTS(CASE(only_the_named_event_and_nothing_more_than_the_agent_asks_for),
          CASE(only_for_the_targets_own_threads))
