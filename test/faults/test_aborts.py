"""A failure while sampling ends the recording, keeps what it has, and is said once."""

import subprocess

from jvm.case import NATIVES
from jvm.tool import footprint, wait_for
from support.stacks import is_broken

from .case import ALLOCATIONS_FROM_THEN_ON, FaultCase

FAULTED = "the recording is aborted: the stack walker has faulted"


class Aborts(FaultCase):
    def await_work(self, pid):
        def has_enough():
            self.tool("dump", "-f", "early.collapsed", pid)
            return self.stacks("early.collapsed").having("Busy.work").size() > 20

        wait_for(has_enough)

    def test_reads_that_fault_only_break_stacks(self):
        jvm = self.busy(options="idle")
        self.control.read_odds = 30
        stacks = self.sample(jvm.pid, seconds="1s")
        self.assertGreater(self.control.failed, 30)
        self.assertGreater(stacks.where(is_broken).size(), 10)
        self.assertNotIn("aborted", self.result.err)
        self.control.heal()
        self.assert_whole(self.sample(jvm.pid), 0.98)

    def test_a_fault_of_the_walkers_own(self):
        for options in ("interval=1ms", "wall=1ms,checkpoint=no"):
            with self.subTest(options):
                jvm = self.busy(options=f"{options},file=out.collapsed")
                self.await_work(jvm.pid)
                self.control.wild_reads, self.control.read_odds = 3, 1
                wait_for(lambda: self.control.wild_reads < 3)
                self.control.heal()
                wait_for((self.folder / "out.collapsed").exists)
                self.assertRegex(self.tool("status", jvm.pid).out, "^aborted: the stack walker")
                wait_for(lambda jvm=jvm: footprint(jvm.pid) <= 1)  # the keeper
                self.assert_busy(self.stacks("out.collapsed"))
                self.refused("the profiler is aborted", "resume", jvm.pid)
                self.tool("stop", "-f", "kept.pb.gz", jvm.pid)
                self.tool("convert", "kept.pb.gz", "kept.txt")
                self.assertIn("aborted: the stack walker", (self.folder / "kept.txt").read_text())
                self.assertEqual(jvm.output().count(FAULTED), 1)
                self.assert_busy(self.sample(jvm.pid))
                jvm.kill()
                jvm.wait()
                (self.folder / "out.collapsed").unlink()

    def test_the_tool_that_watches_gets_the_profile_at_once_and_fails(self):
        jvm = self.busy(options="idle")
        tool = self.watch("-d", "5min", "-i", "1ms", "-f", "out.collapsed", jvm.pid)
        self.await_work(jvm.pid)
        self.control.wild_reads = self.control.read_odds = 1
        self.assertEqual(tool.wait(60), 1)
        self.assertEqual(tool.output().count(FAULTED), 1)
        self.assertTrue(self.stacks("out.collapsed").having("[broken:fault]"))
        self.assert_busy(self.stacks("out.collapsed"))
        self.assertEqual(jvm.output(), "")

    def test_memory_that_runs_out(self):
        jvm = self.launch("interval=1ms,file=out.collapsed", "Soak", NATIVES, stdin=subprocess.PIPE)
        self.addCleanup(jvm.stdin.close)
        self.await_samples(jvm.pid, 100)
        self.control.fail(1, ALLOCATIONS_FROM_THEN_ON)
        wait_for(lambda: "aborted: the process is out of memory" in jvm.output())
        self.control.heal()
        jvm.terminate()
        self.assertEqual(jvm.wait(30), 143)
        self.assertGreater(self.stacks("out.collapsed").size(), 100)
        self.assertEqual(jvm.output().count("the recording is aborted"), 1)
