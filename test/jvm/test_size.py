"""What the agent takes follows what it has sampled, and not how large the application is."""

import re
import time

from support.jdk import status_kb

from .case import JDK, NATIVES
from .tool import LONG, ToolCase

STEADY = ["-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]


def anonymous_mb(pid):
    return status_kb(pid, "RssAnon") / 1024


def settled_mb(pid):
    """Just after it has started many threads, a JVM grows by some megabytes more."""
    before = 0
    while (now := anonymous_mb(pid)) - before > 0.25:
        before = now
        time.sleep(0.3)
    return now


class Size(ToolCase):
    def test_classes_that_come_and_go_leave_nothing(self):
        def growth(options):
            self.java(options, *STEADY, "ManyClasses", 5000, 0, 20)
            sizes = [int(size) / 1024 for size in re.search(r"RssKb=([\d,]+)", self.result.out)[1].split(",")]
            return min(sizes[-3:]) - min(sizes[2:5])

        self.assertLess(growth("") - growth(None), 10)

    def test_an_attach_among_many_classes_stops_no_thread(self):
        log = (
            ["-XX:+PrintSafepointStatistics", "-XX:PrintSafepointStatisticsCount=1"]
            if JDK.version == 8
            else ["-Xlog:safepoint"]
        )
        jvm = self.launch(None, *STEADY, *log, "ManyClasses", 20000, LONG)
        before, printed = anonymous_mb(jvm.pid), len(jvm.output())
        self.tool("start", jvm.pid)
        self.assertLess(anonymous_mb(jvm.pid) - before, 8)
        self.tool("stop", jvm.pid)
        stops = re.findall(r'(?:Safepoint "|region: |^[\d.]+: )(\w+)\W', jvm.output()[printed:], re.MULTILINE)
        self.assertIn("FindDeadlocks", stops)
        # The workload's own, those of any JVM, and the one that JDK 21 makes for any agent.
        usual = "FindDeadlocks|Collect|Cleanup|^no$|Bias|ICBuffer|Deoptimize|SetNotifyJvmtiEventsMode"
        self.assertEqual([name for name in stops if not re.search(usual, name)], [])

    def test_an_attach_among_many_libraries_reads_only_those_that_are_sampled(self):
        program = [f"-Dlib={NATIVES}/libsignals.so", "Libraries", NATIVES / "libplugin_a.so", 3000]
        jvm = self.launch(None, *STEADY, *program)
        before = anonymous_mb(jvm.pid)
        stacks = self.sample(jvm.pid, "--lib")
        self.assertGreater(stacks.having("libcopy2999.so`plugin_a").having("Libraries.main").size(), 5)
        self.assertLess(anonymous_mb(jvm.pid) - before, 8)

    def test_an_idle_thread_takes_less_than_a_page(self):
        threads = 3000
        jvm = self.launch(None, *STEADY, "ManyThreads", threads, LONG)
        before = settled_mb(jvm.pid)
        self.tool("start", jvm.pid)
        self.assertLess(anonymous_mb(jvm.pid) - before, threads * 4 / 1024)
