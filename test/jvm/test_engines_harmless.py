"""The engines that call into the JVM, against its endings, a debugger and another user of its events."""

import re
import signal

from support.jdk import BUILD

from .case import needs_jdk
from .test_waiting import VIRTUAL
from .tool import LONG, ToolCase, footprint, wait_for

EVERYTHING = "wall=1ms,event=offcpu,alloc=16k,event=live,lock"


@needs_jdk(11)
class Endings(ToolCase):
    def test_the_status_stays_and_the_profile_is_written(self):
        for ending, status in (("exit", 3), ("halt", 3), ("term", 143)):
            with self.subTest(ending):
                self.java(f"{EVERYTHING},file=out.pb.gz", "Ending", ending, status=status, timeout=60)
                self.assertEqual(self.summary()[1], "wall")

    @needs_jdk(21)
    def test_a_stop_that_collects_may_race_with_the_exit(self):
        for lead in range(4):
            flags = ["-XX:+UseZGC", "-Xmx512m"]
            jvm = self.launch(f"{EVERYTHING},file=out.pb.gz", *flags, *VIRTUAL, LONG, "many", 8000)
            tool = self.spawn([self.tool_path, "stop", jvm.pid])
            for _ in range(lead):
                self.tool("ps")
            jvm.send_signal(signal.SIGTERM)
            self.assertEqual(jvm.wait(60), 143)
            tool.wait(60)
            self.assertTrue((self.folder / "out.pb.gz").exists(), jvm.output())
            (self.folder / "out.pb.gz").unlink()

    def test_a_late_start_and_a_timeout_leave_nothing(self):
        jvm = self.launch(f"{EVERYTHING},delay=1ms,timeout=500ms,file=out.pb.gz", "Waits", LONG, "locks")
        wait_for(lambda: "wrote" in jvm.output() and footprint(jvm.pid) == 0)
        self.assertRegex(jvm.output(), r"lock every [^:]*: [1-9]")


@needs_jdk(11)
class Neighbours(ToolCase):
    def test_another_agent_that_samples_allocations_keeps_them(self):
        jvm = self.busy(f"-agentpath:{BUILD}/test/libevents_floor.so=4096")
        self.refused("one agent at a time", "-d", "1", "--alloc", jvm.pid)
        self.assert_busy(self.sample(jvm.pid, "-e", "wall,lock"))

    def test_a_debugger_may_end_a_jvm_that_it_holds_while_a_recording_stops(self):
        debugged = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0"
        jvm = self.busy(debugged, options="lock,alloc,timeout=2s,file=out.pb.gz")
        self.java(None, "Debugger", re.search(r"address: (\d+)", jvm.output())[1], 2500)
        self.assertEqual(jvm.wait(30), 3)
        self.assertTrue((self.folder / "out.pb.gz").exists())
