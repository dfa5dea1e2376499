"""Each allocation and each system call fails in turn: once, and then from there on."""

import itertools
import os
import re
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

from jvm.case import JDK, SUMMARY, needs_kernel
from jvm.tool import LONG, footprint, wait_for
from support.jdk import run

from .case import FROM_THEN_ON, ONCE, Control, FaultCase

FILES = ["out.collapsed", "out.pb.gz", "out.html", "out.jfr", "out.otlp", "out.pftrace", "out.txt"]
ALLOC = ",alloc=4k" if JDK.version > 8 else ""
ENGINES = f"event=cpu,interval=200us,counters=page-faults,wall=1ms,event=offcpu,lock{ALLOC}"
# `make test` takes every so many.
STEP = int(os.environ.get("FAULT_STEP", "7"))


class Calls(FaultCase):
    def each_in_turn(self, attempt):
        """Goes on until a few attempts in a row have not come as far as their failure."""
        unreached = 0
        for number, lasts in zip(itertools.count(1, STEP), itertools.cycle((ONCE, ONCE, FROM_THEN_ON))):
            for way in (lasts,) if STEP > 1 else (ONCE, FROM_THEN_ON):
                try:
                    attempt(number, way)
                except Exception as error:
                    raise AssertionError(f"call {number}, {self.control.last.decode()}, way {way}") from error
            unreached = 0 if self.control.failed else unreached + 1
            if unreached == 3:
                self.assertGreater(number, 50)
                print(f"{number} calls", end=" ", flush=True)
                return

    def holdings(self, pid):
        return self.control.blocks, len(os.listdir(f"/proc/{pid}/fd"))

    def assert_nothing_is_kept(self, jvm, commands):
        def leaves_more():
            before = self.holdings(jvm.pid)
            commands()
            self.control.heal()
            if not self.tool("status", jvm.pid).out.startswith("idle"):
                run([self.tool_path, "stop", "-f", "late.txt", jvm.pid], cwd=self.folder)
            wait_for(lambda: footprint(jvm.pid) == 0)
            self.assertEqual(list(self.folder.glob(".hwagent-*")), [])
            return [max(now - then, 0) for now, then in zip(self.holdings(jvm.pid), before, strict=True)]

        def attempt(number, way):
            """Some things are made once, when they are first needed. A leak comes again and again."""
            for _ in range(5):
                self.control.fail(number, way)
                if not any(growth := leaves_more()):
                    return
            self.fail(f"it keeps {growth} more blocks and descriptors each time")

        leaves_more()
        self.each_in_turn(attempt)
        self.assert_busy_again(jvm)

    def assert_busy_again(self, jvm):
        self.assertGreater(self.sample(jvm.pid, "-e", "wall").having("Waits.main").size(), 5)
        jvm.send_signal(signal.SIGTERM)
        self.assertEqual(jvm.wait(30), 143)

    def waiting_jvm(self):
        # With no compiler, the JVM makes no new stubs, whose names the agent would keep.
        return self.launch("idle", "-Xint", "Waits", LONG, "locks", "idle", env=dict(self.ENVIRONMENT))

    @needs_kernel
    def test_while_the_agent_records_and_writes(self):
        jvm = self.waiting_jvm()
        self.tool("status", jvm.pid)

        def commands():
            for name in FILES:
                (self.folder / name).unlink(missing_ok=True)
            if not self.load(jvm.pid, f"{ENGINES},cstack=no," + ",".join(f"file={name}" for name in FILES)):
                return
            self.load(jvm.pid, "dump,file=dump.pb.gz")
            # What is said to have been written is whole.
            if self.load(jvm.pid, "stop"):
                self.tool("convert", "out.pb.gz", "again.collapsed")
                self.assertEqual(self.stacks("out.collapsed"), self.stacks("again.collapsed"))
                self.assertTrue((self.folder / "out.html").read_text().endswith("</html>\n"))

        self.assert_nothing_is_kept(jvm, commands)

    def test_while_it_serves_the_tool(self):
        jvm = self.waiting_jvm()

        def commands():
            words = [
                "-d",
                "10ms",
                "-e",
                "wall",
                "-i",
                "1ms",
                "--cstack",
                "no",
                "-f",
                "out.collapsed",
                jvm.pid,
            ]
            result = run([self.tool_path, *words], cwd=self.folder, timeout=60)
            self.assertIn(result.status, (0, 1))
            if result.status == 0:
                self.assertEqual(self.stacks("out.collapsed").size(), int(SUMMARY.search(result.err)[4]))
            else:
                self.assertRegex(result.err, r"hwagent: \S")

        self.assert_nothing_is_kept(jvm, commands)

    def test_from_the_launch_to_the_exit(self):
        def attempt(number):
            folder = self.folder / str(number)
            folder.mkdir()
            control = Control.create(folder)
            control.fail(number, number % 2)
            command = self.command("interval=1ms,cstack=no,file=out.collapsed", "-Xshare:auto", "Busy", 5)
            result = run(command, cwd=folder, timeout=60, env=dict(self.ENVIRONMENT))
            shutil.rmtree(folder)
            # As with a bad option, the JVM does not start if the agent cannot.
            is_refused = result.status == 1 and re.search("agent library failed", result.out + result.err)
            story = f"call {number}, {control.last.decode()}: {result}"
            self.assertTrue("Busy ok=true" in result.out and result.status == 0 or is_refused, story)
            if is_refused:
                self.assertIn("hwagent: ", result.err, story)
            return control.failed

        with ThreadPoolExecutor(2) as pool:
            for first in itertools.count(1, 8 * STEP):
                if not sum(pool.map(attempt, range(first, first + 8 * STEP, STEP))):
                    break
        self.assertGreater(first, 50)
        print(f"{first} calls", end=" ", flush=True)
