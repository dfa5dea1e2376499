"""The actions of the state machine, by every way in, and what the clock and the filters do."""

import os
import random
import re
import shutil
import signal
from pathlib import Path

from support.jdk import AGENT, status_kb
from support.stacks import Stacks

from .case import COUNTED, NO_PERF
from .test_events import counts, needs_tracepoints
from .tool import ToolCase, footprint, read, wait_for

AFTER = {
    "idle": {"start": "running"},
    "running": {"pause": "paused", "dump": "running", "stop": "idle"},
    "paused": {"resume": "running", "dump": "paused", "stop": "idle"},
}


class Actions(ToolCase):
    def test_in_any_order(self):
        jvm, state, choices = self.busy(), "idle", random.Random(1)
        for action in ["stop", *choices.choices(["start", "pause", "resume", "dump", "stop"], k=80)]:
            if action in AFTER[state]:
                self.tool(action, jvm.pid)
                state = AFTER[state][action]
            else:
                self.refused(f"cannot {action}: the profiler is {state}", action, jvm.pid)
            self.assertRegex(self.tool("status", jvm.pid).out, f"^{state}\\b")
        self.assertEqual(jvm.output(), "")

    def test_through_other_tools(self):
        jvm = self.busy()
        for options, accepted in (
            ("dump,log=log", False),
            ("start,interval=1ms,log=log,file=%n.collapsed", True),
            ("start", False),
            ("resume", False),
            ("pause", True),
            ("dump", True),
            ("dump", True),
            ("resume", True),
            ("status", True),
            ("stop,file=missing/out.html", False),
            ("stop", True),
        ):
            self.assertEqual(self.jcmd(jvm.pid, options), accepted, options)
        sizes = [self.stacks(f"{n}.collapsed").size() for n in range(3)]
        self.assertEqual(sizes[0], sizes[1])
        self.assertGreater(sizes[2], sizes[1])
        log = (self.folder / "log").read_text()
        for message in ("cannot start: the profiler is running", "running; cpu every", "is paused and kept"):
            self.assertIn(message, log)
        wait_for(lambda: footprint(jvm.pid) == 0)

    def test_every_copy_of_the_library_reaches_the_first(self):
        self.agent = shutil.copy(AGENT, self.folder / "renamed.so")
        jvm = self.busy(options="interval=1ms,file=first.collapsed")
        self.assertTrue(self.jcmd(jvm.pid, "pause", AGENT))
        self.tool("resume", jvm.pid)
        self.await_samples(jvm.pid, 300)
        self.tool("stop", jvm.pid)
        self.assert_busy(self.stacks("first.collapsed"))

    def test_another_version_is_said(self):
        version = self.tool("--version").out.split()[1]
        other = re.sub(r"\d", "9", version)
        self.agent = self.folder / "other.so"
        self.agent.write_bytes(AGENT.read_bytes().replace(f"{version}\0".encode(), f"{other}\0".encode()))
        jvm = self.busy(options="idle")
        self.assert_busy(self.sample(jvm.pid))
        self.assertIn(f"version {other} of the agent", self.result.err)
        self.assertTrue(self.jcmd(jvm.pid, "status", AGENT))
        self.assertIn(f"version {other} is already in this JVM", jvm.output())

    def cycle(self, cycles, **more):
        jvm = self.busy("-Xms32m", "-Xmx32m", "-XX:+AlwaysPreTouch", "-Xint", **more)
        proc = Path(f"/proc/{jvm.pid}")

        def size_after(count):
            for _ in range(count):
                self.tool("start", "-i", "200us", "--cstack=no", "-f", "out.collapsed", jvm.pid)
                self.tool("stop", jvm.pid)
            wait_for(lambda: footprint(jvm.pid) == 0)
            kilobytes = status_kb(jvm.pid, "RssAnon")
            return kilobytes, read(proc / "maps").count("\n"), len(os.listdir(proc / "fd"))

        before, after = size_after(50), size_after(cycles)
        # The JVM itself keeps a record of each attach.
        self.assertLess(after[0] - before[0], 512 + cycles // 2, (before, after))
        self.assertLess(after[1] - before[1], 10)
        self.assertLessEqual(after[2], before[2] + 1)  # the JVM may not have closed the last connection yet

    def test_a_thousand_starts_and_stops_leave_nothing(self):
        self.cycle(1000)

    def test_nor_do_they_with_timers(self):
        self.cycle(100, prefix=NO_PERF)


class Clock(ToolCase):
    def test_delay_and_timeout(self):
        jvm = self.busy()
        self.tool("start", "--delay", "1h", jvm.pid)
        self.assertRegex(self.tool("status", jvm.pid).out, r"^waiting to start; starts in 3[56]\d\d")
        self.refused("cannot dump: the profiler is waiting to start", "dump", jvm.pid)
        self.assertIn("there is no profile", self.tool("stop", jvm.pid).err)
        self.tool("start", "--delay", "500ms", "-d", "500ms", "-i", "1ms", "-f", "out.collapsed", jvm.pid)
        wait_for((self.folder / "out.collapsed").exists)
        self.assert_busy(self.stacks("out.collapsed"))
        wait_for(lambda: footprint(jvm.pid) == 0)

    def test_a_delay_leaves_out_the_start(self):
        stacks = self.profile("interval=1ms,delay=1.5s,timeout=300ms", "Busy", 2000)
        self.assert_busy(stacks)
        self.assertEqual(stacks.having("JNI_CreateJavaVM").size(), 0)

    @needs_tracepoints
    def test_a_loop_loses_and_doubles_nothing(self):
        options = "event=syscalls:sys_enter_fsync,loop=20ms,checkpoint=10ms,file=%n.collapsed"
        self.java(options, *COUNTED, "syscall", 40000, 10000)
        parts = [counts(Stacks.read(file)) for file in self.folder.glob("*.collapsed")]
        self.assertGreater(sum(map(any, parts)), 3)
        self.assertEqual([sum(column) for column in zip(*parts, strict=True)], [40000, 10000])

    def test_a_timed_recording_ends_without_the_tool(self):
        jvm = self.busy()
        self.watch("-d", 1, "-i", "1ms", "-f", "out.collapsed", jvm.pid).kill()
        wait_for(lambda: footprint(jvm.pid) == 0)
        self.assert_busy(self.stacks("out.collapsed"))

    def test_an_endless_one_ends_with_it(self):
        jvm = self.busy()
        tool = self.watch("--loop", "1h", "-i", "1ms", "-f", "%n.collapsed", jvm.pid)
        self.await_samples(jvm.pid)
        tool.kill()
        wait_for(lambda: footprint(jvm.pid) == 0)
        self.assert_busy(self.stacks("0.collapsed"))

    def test_a_suspended_tool_does_not_keep_the_jvm_from_ending(self):
        jvm = self.busy()
        tool = self.watch("-d", "1h", "-i", "1ms", "-f", "out.collapsed", jvm.pid)
        self.await_samples(jvm.pid)
        tool.send_signal(signal.SIGSTOP)
        jvm.terminate()
        self.assertEqual(jvm.wait(30), 143)
        self.assert_busy(self.stacks("out.collapsed"))


class Filters(ToolCase):
    def test_threads_by_the_name_that_they_have_at_the_time(self):
        for options, kept, dropped in (
            ("thread=main", "asMain", "asOther"),
            ("nothread=main", "asOther", "asMain"),
            ("thread=*,nothread=a name*", "asMain", "asOther"),
        ):
            with self.subTest(options):
                stacks = self.profile(f"interval=1ms,drain=10ms,{options}", "Renamed")
                self.assertGreater(stacks.having(f"Renamed.{kept}").size(), 10)
                self.assertEqual(stacks.having(f"Renamed.{dropped}").size(), 0)

    def test_jvms_by_their_command_lines(self):
        for options, is_profiled in (
            ("match=Empty", True),
            ("match=Other", False),
            ("match=*-Dtenant=a*", True),
            ("match=E*,nomatch=*-Dtenant=a*", False),
        ):
            variable = {"JAVA_TOOL_OPTIONS": f"-agentpath:{AGENT}={options}"}
            self.java(None, "-Dtenant=a", "Empty", env={**os.environ, **variable})
            self.assertEqual(bool(self.messages()), is_profiled, options)
