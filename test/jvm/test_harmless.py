"""The application runs and ends as it would have without the agent."""

import platform
import re
import unittest
from pathlib import Path

from support.jdk import run

from .case import JDK, NATIVES, NO_PERF, NOBODY, JvmCase, limits, needs_kernel, needs_perf, probe

MIXED = [f"-Dlib={NATIVES}/libmixed.so", "Mixed"]
SIGNALS = [f"-Dlib={NATIVES}/libsignals.so", "Signals"]


class Harmless(JvmCase):
    def test_many_threads_take_no_descriptors(self):
        stacks = self.profile("", "ManyThreads", 2000, 500, preexec_fn=limits(nofile=256))
        self.assertIn("ok=true", self.result.out)
        self.assertGreater(stacks.having("ManyThreads.spin").size(), 20)

    @needs_perf
    def test_threads_past_the_locked_memory_get_a_cheaper_mechanism(self):
        self.share_with_nobody()
        self.java(
            "alluser,pages=64", "ManyThreads", 300, 200, prefix=NOBODY, preexec_fn=limits(memlock=65536)
        )
        if "not permitted" in self.result.err:
            self.skipTest("an ordinary user has no perf events here")
        self.assertIn("ok=true", self.result.out)
        self.assertRegex(self.result.err, r"\d+ threads by perf without kernel frames")

    @needs_kernel
    def test_cpu_time_past_the_locked_memory_comes_from_timers(self):
        prefix = ["setpriv", "--bounding-set=-ipc_lock"]
        if run([*prefix, "true"]).status != 0:
            self.skipTest("cannot give up CAP_IPC_LOCK and keep kernel-mode sampling")
        stacks = self.profile(
            "pages=64", "ManyThreads", 300, 500, prefix=prefix, preexec_fn=limits(memlock=65536)
        )
        if (
            "threads by" not in self.result.err
            and Path("/proc/sys/kernel/perf_event_paranoid").read_text() == "-1\n"
        ):
            self.skipTest("at perf_event_paranoid=-1 rings are not limited")
        self.assertRegex(self.result.err, r"\d+ threads by CPU timers")
        self.assertNotIn("not sampled", self.result.err)
        self.assertGreater(stacks.having("ManyThreads.spin").size(), 20)

    def test_threads_that_end_leave_nothing_behind(self):
        plain = self.java(None, "Churn", 100)
        for prefix in ((), NO_PERF):
            with self.subTest(prefix):
                result = self.java("interval=1ms", "Churn", 2000, prefix=prefix)
                self.assertLessEqual(
                    result.figure("fds"), plain.figure("fds") + 1
                )  # the collector may be reading a file
                self.assertLessEqual(
                    result.figure("rings") + result.figure("timers"), result.figure("threads") + 2
                )

    def test_sleeps_are_not_interrupted(self):
        if "sigtrap" not in probe("event=cpu"):
            self.skipTest("needs sigtrap delivery")
        self.java("interval=100us", *SIGNALS, "eintr")

    def test_the_applications_own_handler_gets_its_signals_and_no_others(self):
        for options, prefix in (("signal=SIGPROF", ()), ("", NO_PERF)):
            with self.subTest(options):
                stacks = self.profile(options, *SIGNALS, "handler", prefix=prefix)
                self.assertRegex(self.result.out, "foreign=0 own=(98|99|100)/100 stillInstalled=true")
                self.assertGreater(stacks.having("burn_us").size(), 50)

    def test_a_thread_that_blocks_our_signals_can_still_fault(self):
        self.java("interval=1ms", *MIXED, "blocked")
        self.assertIn("ok=true", self.result.out)

    @unittest.skipUnless(platform.machine() == "x86_64", "only x86 lets a thread ask for this")
    def test_a_thread_that_faults_on_unaligned_accesses(self):
        stacks = self.profile("interval=200us", *MIXED, "aligned")
        self.assertGreater(stacks.having("Java_Mixed_spinCheckingAlignment").size(), 3)

    def test_stack_overflow_at_a_small_stack(self):
        self.assert_whole(self.profile("interval=200us", "-Xss256k", "Deep", "overflow", 3000), share=0.98)
        self.assertIn("ok=true", self.result.out)

    def test_a_forked_child_writes_nothing(self):
        self.java("", *MIXED, "fork")
        self.assertIn("ok=true", self.result.out)
        self.assertEqual(len(list(self.folder.glob("hwagent-*"))), 1)

    def test_a_child_inherits_no_descriptor_timer_or_signal(self):
        timers = "/proc/self/timers" if Path("/proc/self/timers").exists() else ""
        # A shell that starts a command changes its own signal mask, so each takes the shell's place.
        scripts = (
            "exec find /proc/self/fd/ -type l -printf '%l\\n'",
            "exec grep -hE '^(Sig[PBI]|Shd|notify)' /proc/self/status " + timers,
        )
        # The JVM leaves some files of its own open.
        ours = r"Sig|Shd|notify|anon_inode|socket|/proc/.*/task|.*/\.hwagent-"

        def inherited(options, prefix=()):
            lines = self.java(options, *MIXED, "exec", *scripts, prefix=prefix).out.splitlines()
            return {line for line in lines if re.match(ours, line)}

        plain = inherited(None)
        self.assertTrue(plain)
        for prefix in ((), NO_PERF):
            with self.subTest(prefix):
                self.assertLessEqual(
                    inherited("interval=100us,event=cpu,wall=1ms,checkpoint=10ms", prefix), plain
                )

    def test_every_way_of_ending_leaves_one_profile_and_its_status(self):
        for program, status in (
            (["Ending", "exit"], 3),
            (["Ending", "halt"], 3),
            (["Ending", "term"], 143),
            ([*MIXED, "exit"], 7),
        ):
            with self.subTest(program):
                self.assertGreater(self.profile("interval=1ms", *program, status=status).size(), 30)
                self.assertEqual(self.result.err.count("wrote"), 1)

    def test_a_real_crash_is_reported_as_its_own(self):
        self.java(
            "interval=100us",
            "-XX:-CreateMinidumpOnCrash" if JDK.version == 8 else "-XX:-CreateCoredumpOnCrash",
            *MIXED,
            "crash",
            status=-6 if JDK.version == 8 else 1,
            preexec_fn=limits(core=0),
        )
        report = next(self.folder.glob("hs_err_pid*.log")).read_text(errors="replace")
        self.assertRegex(report, r"Problematic frame:\n# C .*Java_Mixed_crash")
        self.assertRegex(report, r"END\.|elapsed time")
        self.assertNotIn("SIGTRAP (0x5)", report + self.result.out)

    def test_the_memory_limit_keeps_the_totals(self):
        stacks = self.profile("interval=100us,memlimit=1m", "Unload", 3000, 50)
        self.assertEqual(stacks.size(), int(self.summary()[4]))
        self.assertEqual(
            stacks.where(lambda stack: stack[-1] == "[truncated]").size(),
            int(re.search(r"(\d+) cut short", self.result.err)[1]),
        )
