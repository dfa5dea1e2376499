"""The agent beside other users of signals, other agents and other allocators. Both sides keep working."""

import ctypes.util
import os
import re
import signal
import subprocess
import time

from support.jdk import run
from support.stacks import is_broken

from .case import JDK, NATIVES, NO_PERF, needs_jdk, needs_perf
from .tool import ToolCase

RIVALS = [f"-Dlib={NATIVES}/librivals.so", "Rivals"]


class Handlers(ToolCase):
    def rivals(self, mode, number=signal.SIGPROF, options="signal=SIGPROF", **more):
        stacks = self.profile(f"{options},interval=1ms,drain=10ms", *RIVALS, int(number), mode, **more)
        self.assertEqual(self.result.figure("faults"), 10)
        # The kernel merges one with ours that is pending.
        self.assertGreaterEqual(self.result.figure("own"), 95)
        return stacks.having("Rivals.afterwards")

    def assert_both_work(self, afterwards):
        self.assertEqual(self.result.figure("stray"), 0)
        self.assertGreater(afterwards.size(), 10)
        self.assertNotIn("aborted", self.result.err)

    def test_one_that_is_installed_by_an_import_or_a_lookup_never_displaces_ours(self):
        for mode in ("import", "lookup"):
            with self.subTest(mode):
                self.assert_both_work(self.rivals(mode))
                self.assertNotIn("displaced", self.result.err)

    def test_one_that_is_installed_unseen_is_put_behind_and_that_is_said(self):
        for mode, prefix in (("unseen", ()), ("unseen", NO_PERF), ("again", ()), ("restored", ())):
            with self.subTest(mode):
                self.assert_both_work(self.rivals(mode, prefix=prefix))
                self.assertRegex(self.result.err, r"\d+ times displaced by another signal handler")

    @needs_perf
    def test_the_same_for_sigtrap(self):
        self.assert_both_work(self.rivals("unseen", signal.SIGTRAP, "alluser"))

    def test_one_that_a_librarys_constructor_installs(self):
        self.assert_both_work(self.rivals("loaded", env={**os.environ, "RIVALS_ON_LOAD": "1"}))

    def test_ever_new_ones_end_the_recording_and_not_the_application(self):
        self.assertEqual(self.rivals("many").size(), 0)
        self.assertEqual(self.result.err.count("aborted: other handlers keep taking"), 1)
        self.assertGreater(self.stacks("out.collapsed").having("Rivals.work").size(), 10)

    def test_with_the_jdks_own_chaining(self):
        libjsig = next(JDK.home.resolve().rglob("libjsig.so"))
        self.assert_both_work(self.rivals("import", env={**os.environ, "LD_PRELOAD": str(libjsig)}))


class Agents(ToolCase):
    def assert_undisturbed(self, *flags, **more):
        stacks = self.profile("interval=500us", *flags, "Busy", 800, **more)
        self.assertRegex(self.result.out, r"(?m)^Busy ok=true rounds=\d+\n\Z")
        self.assert_busy(stacks)
        self.assertLess(stacks.share(is_broken), 0.02)

    def test_the_jvms_checks_find_nothing(self):
        def warnings(output):
            return set(re.findall(r"(?im)^warning.*?(?=expected|$)", output))

        # JDK 8 has one of its own, and so has a JVM that is started with SIGINT ignored.
        usual = {*warnings(self.java(None, "-Xcheck:jni", "Busy", 10).out), "Warning: SIGINT handler "}
        everything = "wall=1ms,lock,event=cpu" + (",alloc=4k,event=live" if JDK.version > 8 else "")
        self.assertLessEqual(
            warnings(self.java(f"{everything},file=out.pb.gz", "-Xcheck:jni", "Busy", 500).out), usual
        )
        jvm = self.busy("-Xcheck:jni")
        time.sleep(0.2)  # so that it has looked sigaction() up already
        self.assert_busy(self.sample(jvm.pid, "-e", "cpu", "-e", "wall", "-e", "lock"))
        self.assertLessEqual(warnings(jvm.output()), usual)

    @needs_jdk(11)
    def test_flight_recorder(self):
        self.assert_undisturbed("-XX:StartFlightRecording=settings=profile,filename=own.jfr")
        events = run(
            [JDK.home / "bin" / "jfr", "print", "--events", "ExecutionSample", self.folder / "own.jfr"]
        )
        self.assertIn("Busy.main", events.out)

    @needs_jdk(25)
    def test_flight_recorders_cpu_timers_which_use_sigprof_too(self):
        recording = "-XX:StartFlightRecording=jdk.CPUTimeSample#enabled=true,filename=own.jfr"
        self.assert_undisturbed(recording, prefix=NO_PERF)
        events = run(
            [JDK.home / "bin" / "jfr", "print", "--events", "CPUTimeSample", self.folder / "own.jfr"]
        )
        self.assertIn("Busy.main", events.out)

    def test_a_debuggers_agent(self):
        self.assert_undisturbed("-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0")

    def test_an_agent_that_transforms_classes(self):
        self.assert_undisturbed(self.java_agent("Transformer"))
        self.assertEqual(len(self.result.out.splitlines()), 1)


class Allocators(ToolCase):
    @needs_perf
    def test_threads_libraries_and_forks_while_their_own_functions_are_sampled(self):
        for name in ("jemalloc", "tcmalloc_minimal"):
            with self.subTest(name):
                library = ctypes.util.find_library(name)
                if not library:
                    self.skipTest(f"lib{name} is not installed")
                environment = {**os.environ, "LD_PRELOAD": library}
                options = "alluser,interval=100us,lib,file=out.collapsed"
                jvm = self.launch(options, "Soak", NATIVES, stdin=subprocess.PIPE, env=environment)
                self.await_samples(jvm.pid, 15000)
                jvm.stdin.close()
                self.assertEqual(jvm.wait(60), 0, jvm.output())
                self.assertTrue(
                    self.stacks("out.collapsed").where(lambda stack, name=name: name in stack[-1])
                )
