"""Widths are true: each method and thread gets its share of the CPU time that it is known to have taken."""

from .case import NATIVES, NO_PERF, JvmCase, has_kernel_perf, needs_kernel

MECHANISMS = {"best": ("", ()), "O_ASYNC": ("signal=SIGPROF,", ()), "timers": ("", NO_PERF)}


class Shares(JvmCase):
    def check_shares(self, mode, ms, options="", slack=0.02, **more):
        stacks = self.profile(options, "Shares", mode, ms, **more).having("Shares.main")
        took = {name: self.result.figure(name) for name in ("first", "second", "third")}
        counts = {name: stacks.having(f"Shares.{name}").size() for name in took}
        for name in took:
            self.assert_share(counts[name], sum(counts.values()), took[name] / sum(took.values()), slack)

    def test_known_shares_by_each_mechanism(self):
        for name, (options, prefix) in MECHANISMS.items():
            with self.subTest(name):
                self.check_shares("split", 1500, options + "interval=500us", prefix=prefix)
                if name == "O_ASYNC" and has_kernel_perf():
                    self.assertEqual(self.summary()[3], "perf (O_ASYNC)")

    def test_system_time_stays_with_its_method(self):
        for name in ("best", "timers"):
            with self.subTest(name):
                self.check_shares("system", 1500, "interval=1ms", prefix=MECHANISMS[name][1])

    @needs_kernel
    def test_a_cycle_of_ten_milliseconds_at_the_default_interval(self):
        self.check_shares("lockstep", 2000, slack=0)

    def test_threads_shorter_than_an_interval(self):
        # On a busy core threads start at a tick, so without a lead they keep step with the timers.
        for name, lead in (("best", 0), ("timers", 4)):
            with self.subTest(name):
                stacks = self.profile("", "Brief", lead, prefix=MECHANISMS[name][1])
                brief, long = (stacks.having(f"Brief.{part}Work").size() for part in ("brief", "long"))
                self.assert_share(brief, brief + long, 0.5)

    def test_a_thread_made_by_native_code(self):
        stacks = self.profile("interval=2ms", f"-Dlib={NATIVES}/libsignals.so", "Signals", "pthread").having(
            "burn_us"
        )
        self.assert_share(stacks.having("raw_thread_main").size(), stacks.size(), 0.5)
        self.assert_nearly_all(
            stacks, lambda stack: stack[0] == "Signals.main" or stack[2] == "raw_thread_main"
        )

    def test_the_samples_add_up_to_the_cpu_time_that_the_kernel_counted(self):
        stacks = self.profile("total,interval=1ms", "Shares", "split", 3000)
        # What the process took before the agent and after it is in the one figure and not the other.
        self.assertAlmostEqual(
            stacks.size() / 1e9, self.result.cpu - 0.05, delta=0.05 + 0.05 * self.result.cpu
        )
        self.assertAlmostEqual(self.coverage(), 1, delta=0.05)

    @needs_kernel
    def test_samples_that_the_kernel_could_not_store_are_counted_as_lost(self):
        stacks = self.profile("interval=100us", f"-Dlib={NATIVES}/libmixed.so", "Mixed", "long")
        lost = stacks.having("[lost]")
        self.assertEqual(lost.size(), int(self.summary()[5]))
        self.assertGreater(lost.having("Mixed.callKernelForLong").size(), 50)
