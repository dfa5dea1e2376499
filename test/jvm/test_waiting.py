"""wall and offcpu, against what threads have timed themselves."""

import os
import unittest

from support.jdk import run
from support.stacks import is_broken

from .case import JDK, NATIVES, NO_PERF, NOBODY, limits, needs_jdk, needs_kernel
from .tool import LONG, ToolCase, footprint, needs_root, wait_for

WAITS = [f"-Dlib={NATIVES / 'libwaits.so'}", "Waits"]
VIRTUAL = ["--enable-preview", "-Djdk.virtualThreadScheduler.parallelism=4", "ParkedVirtual"]
STATES = {
    "longNap": "[sleep]",
    "shortNap": "[sleep]",
    "park": "[park]",
    "await": "[wait]",
    "read": "[I/O]",
    "enter": "[monitor]",
    "reentrant": "[park]",
}
ALL_STATES = {*STATES.values(), "[running]", "[run queue]", "[page fault]", "[JVM]"}
SECOND = 10**9


def in_kernel(stack):
    return stack[-2].endswith("_[k]")


def of_thread(stacks, name):
    return stacks.where(lambda stack: stack[0].startswith(f"[{name} tid="))


def in_state(stacks, state):
    return stacks.where(lambda stack: stack[-1] == state)


class WaitingCase(ToolCase):
    def timed(self, event, *program, **more):
        return self.profile(f"event={event},interval=2ms,threads,total", *program, **more)

    def assert_states(self, stacks, states=STATES):
        """On a busy machine any of the time may be spent in the queue."""
        for method, state in states.items():
            with self.subTest(method):
                own = stacks.having(f"Waits.{method}")
                self.assert_true_amount(own, method)
                blocked = own.where(lambda stack: stack[-1] not in ("[run queue]", "[running]"))
                self.assertGreater(blocked.share(lambda stack, state=state: stack[-1] == state), 0.9)
        self.assertLessEqual(set(stacks.by(lambda stack: stack[-1])), ALL_STATES)
        self.assertLess(stacks.share(is_broken), 0.002)

    def as_nobody(self):
        self.share_with_nobody()
        return [*NOBODY, "--block-perf"]


class Wall(WaitingCase):
    def test_each_state_and_every_threads_whole_time_for_any_user(self):
        stacks = self.timed("wall", "Waits", 2500, "idle", "locks", "busy", prefix=self.as_nobody())
        self.assert_states(stacks)
        self.assert_true_amount(in_state(of_thread(stacks, "worker"), "[running]"), "cpu")
        for thread in ("napper", "no-lock", "reader"):
            self.assert_true_amount(of_thread(stacks, thread), f"life of {thread}")
        self.assertGreater(of_thread(stacks, "VM Thread").size(), 2 * SECOND)
        self.assertEqual(len(self.messages()), 1)

    def test_native_frames_lead_from_the_system_call_to_java(self):
        stacks = self.timed("wall", "Waits", 500, "idle").where(lambda stack: stack[-1] in STATES.values())
        self.assertLess(stacks.share(lambda stack: "[unknown]" in stack or is_broken(stack)), 0.01)
        self.assert_nearly_all(
            stacks.having("Waits.park"), lambda stack: "pthread_cond_timedwait" in stack, 0.9
        )

    def test_stacks_are_whole_during_collections(self):
        self.assert_whole(self.profile("wall=500us", "-Xmn2m", "Allocations", 512, 0), 0.9995)

    def test_no_sleep_is_interrupted(self):
        program = [f"-Dlib={NATIVES / 'libsignals.so'}", "Signals", "eintr"]
        self.java("wall=500us,event=offcpu,interval=500us,file=out.txt", *program)
        self.assertIn("ok=true", self.result.out)

    def test_a_process_that_is_not_dumpable_still_has_java_frames_and_states(self):
        prefix = self.as_nobody()
        (self.folder / "libwaits.so").write_bytes((NATIVES / "libwaits.so").read_bytes())
        program = [f"-Dlib={self.folder}/libwaits.so", "Waits", 2000, "undumpable", "idle", "locks"]
        stacks = self.timed("wall", *program, prefix=prefix)
        self.assert_states(stacks)
        self.assertLess(
            stacks.having("Waits.park").share(lambda stack: "pthread_cond_timedwait" in stack), 0.1
        )

    def test_thousands_of_threads_with_few_descriptors(self):
        stacks = self.profile("wall,threads,total", "ManyThreads", 1500, 1500, preexec_fn=limits(nofile=256))
        idle = stacks.where(lambda stack: stack[0].startswith("[idle-"))
        self.assertEqual(len(idle.roots()), 1500)
        self.assertGreater(min(idle.roots().values()), 1.3 * SECOND)
        self.assertGreater(idle.share(lambda stack: stack[-1] == "[park]"), 0.95)

    def test_among_many_sleepers_a_change_of_stack_is_still_seen(self):
        self.assert_states(self.timed("wall", "Waits", 2500, "sleepers", "idle", "locks"))


class OffCpu(WaitingCase):
    @needs_kernel
    def test_each_cause_with_its_kernel_stack(self):
        stacks = self.timed("offcpu", "Waits", 2500, "idle", "locks", "busy")
        self.assert_states(stacks)
        self.assertEqual(in_state(stacks, "[running]").size(), 0)
        self.assertGreater(stacks.share(in_kernel), 0.98)
        self.assertGreater(stacks.having("Waits.read").share(lambda stack: "vfs_read_[k]" in stack), 0.9)

    def test_without_permission_the_causes_remain_and_it_says_so(self):
        stacks = self.timed("offcpu", "Waits", 2000, "idle", "locks", prefix=NO_PERF)
        self.assert_states(stacks)
        self.assertEqual(stacks.share(in_kernel), 0)
        self.assertIn("give no kernel frames", self.messages()[0])
        self.assertIn("without kernel frames", self.summary()[3])

    def test_time_in_the_run_queue(self):
        one_cpu = {min(os.sched_getaffinity(0))}
        for event, prefix in (("offcpu", ()), ("offcpu", NO_PERF), ("wall", ())):
            with self.subTest(event=event, prefix=prefix):
                stacks = self.timed(
                    event,
                    "Waits",
                    1200,
                    "crowd",
                    prefix=prefix,
                    preexec_fn=lambda: os.sched_setaffinity(0, one_cpu),
                )
                queued = in_state(of_thread(stacks, "worker"), "[run queue]")
                self.assert_true_amount(queued, "queue")
                self.assertGreater(queued.share(lambda stack: "Waits.spin" in stack), 0.8)

    def test_page_faults(self):
        stacks = self.timed("offcpu", *WAITS, 1200, "fault")
        if "touchSlowPage" not in self.result.out:
            self.skipTest("userfaultfd is not permitted here")
        self.assert_states(stacks, {"touchSlowPage": "[page fault]"})

    def test_a_sleeper_gets_no_further_switch(self):
        """Its own reading of the count, and a safepoint, may add a few."""
        self.java("event=offcpu,interval=500us,wall=500us,file=out.txt", "Waits", 500, "still")
        self.assertLessEqual(self.result.figure("switches"), 14)


class Attached(WaitingCase):
    def test_threads_that_were_asleep_before_and_waits_that_never_end(self):
        jvm = self.launch(None, "Waits", LONG, "stuck")
        self.tool("-d", "1s", "-e", "wall,offcpu", "-t", "--total", "-f", "%e.collapsed", jvm.pid)
        wait_for(lambda: footprint(jvm.pid) == 0)
        for event in ("wall", "offcpu"):
            for method, state in (
                ("neverWake", "[sleep]"),
                ("neverEnter", "[monitor]"),
                ("neverLock", "[park]"),
            ):
                stacks = in_state(self.stacks(f"{event}.collapsed").having(f"Waits.{method}"), state)
                self.assertAlmostEqual(stacks.size(), SECOND, delta=SECOND / 4, msg=(event, method))

    def test_a_dump_has_the_open_waits_and_a_pause_adds_none(self):
        jvm = self.launch("wall,lock,total,file=%e.collapsed", "Waits", LONG, "stuck")

        def dumped():
            self.tool("dump", jvm.pid)
            return [
                self.stacks(f"{event}.collapsed").having("Waits.neverEnter").size()
                for event in ("wall", "lock")
            ]

        wait_for(lambda: min(dumped()) > SECOND)
        self.tool("pause", jvm.pid)
        paused = dumped()
        self.assertAlmostEqual(paused[0], paused[1], delta=paused[1] / 10)
        self.assertEqual(dumped(), paused)
        self.tool("resume", jvm.pid)
        wait_for(lambda: dumped()[0] > paused[0])

    @needs_root
    @needs_kernel
    def test_root_lends_the_kernel_stacks(self):
        self.share_with_nobody()
        jvm = self.launch(None, "Waits", LONG, "idle", prefix=NOBODY)
        stacks = self.sample(jvm.jvm, "-e", "offcpu", "--kernel")
        self.assertGreater(stacks.having("Waits.park").share(in_kernel), 0.8)
        self.sample(jvm.jvm, "-e", "wall")
        self.assertNotIn("--kernel", self.result.err)


@needs_jdk(21)
class Virtual(WaitingCase):
    def test_parked_threads_have_their_own_stacks_and_states(self):
        stacks = self.timed("wall", *VIRTUAL, 3000, "idle", "locks")
        self.assert_states(stacks)
        # While it mounts or unmounts one, the JDK says that the carrier is the current thread.
        naps = stacks.having("Waits.longNap")
        self.assert_nearly_all(naps, lambda stack: stack[0] == "[napper tid=0]", share=0.9)
        for stack in naps.where(lambda stack: stack[0] != "[napper tid=0]"):
            self.assertIn("java/lang/VirtualThread.parkNanos", stack)

    def test_many_are_estimated_wherever_the_jdk_keeps_them_under_every_collector(self):
        for collector, count in (("G1", 40000), ("Z", 800), ("Shenandoah", 800), ("Serial", 800)):
            flags = [f"-XX:+Use{collector}GC", "-Xmx512m"]
            with self.subTest(collector):
                if run([JDK.java, *flags, "-version"]).status != 0:
                    raise unittest.SkipTest(f"this JDK has no {collector}GC")
                jvm = self.launch(None, *flags, *VIRTUAL, LONG, "many", count)
                self.tool("-d", "1500ms", "-e", "offcpu", "-t", "--total", "-f", "out.collapsed", jvm.pid)
                stacks = self.stacks("out.collapsed")
                elapsed = of_thread(stacks, "main").size()
                for method, share in (("alone", 0.5), ("inExecutor", 0.25), ("inScope", 0.25)):
                    threads = stacks.having(f"ParkedVirtual.{method}").size() / elapsed
                    self.assertAlmostEqual(threads / count / share, 1, delta=0.15, msg=method)
                self.assertLess(stacks.share(is_broken), 0.01)
                wait_for(lambda jvm=jvm: footprint(jvm.pid) == 0)
                jvm.kill()
