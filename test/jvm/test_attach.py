"""Whatever the tool is aimed at survives and prints nothing, and the tool waits briefly or says why not."""

import os
import signal
import sys
import time
import unittest
from pathlib import Path

from .case import JDK, needs_jdk
from .tool import LONG, ToolCase, read, wait_for

CLOSED = "-XX:+DisableAttachMechanism"


class Attach(ToolCase):
    def assert_unharmed(self, process, output=""):
        time.sleep(0.1)
        self.assertIsNone(process.poll())
        self.assertEqual(process.output(), output)

    def test_what_is_no_jvm(self):
        impostor = self.folder / "java"
        impostor.symlink_to(sys.executable)
        script = "import signal, time; signal.signal(3, lambda *_: print('hit', flush=True)); time.sleep(300)"
        targets = self.spawn(["sleep", 300]), self.spawn([impostor, "-c", script])
        for target in targets:
            self.refused("is not a JVM", target.pid)
            self.assert_unharmed(target)
        targets[0].kill()
        wait_for(lambda: "\nState:\tZ" in read(f"/proc/{targets[0].pid}/status"))
        self.refused("has ended", targets[0].pid)
        targets[0].wait()
        self.refused("there is no process", targets[0].pid)

    def test_a_thread_of_a_jvm(self):
        jvm = self.busy()
        self.refused(f"a thread of process {jvm.pid}", os.listdir(f"/proc/{jvm.pid}/task")[1])

    def test_a_jvm_that_is_starting(self):
        for flags in ([], ["-XX:-UsePerfData"], ["-Xrs"]):
            for pause in (0, 0.01, 0.03):
                with self.subTest(flags=flags, pause=pause):
                    jvm = self.spawn(self.command(None, *flags, "Busy", LONG))
                    self.tidy_around(jvm.pid)
                    time.sleep(pause)
                    self.tool("-d", "10ms", jvm.pid)
                    self.assert_unharmed(jvm)
                    jvm.terminate()

    def test_a_stopped_jvm(self):
        jvm = self.busy()
        jvm.send_signal(signal.SIGSTOP)
        wait_for(lambda: "\nState:\tT" in read(f"/proc/{jvm.pid}/status"))
        self.refused(f"kill -CONT {jvm.pid}", jvm.pid)
        jvm.send_signal(signal.SIGCONT)
        self.assert_unharmed(jvm)
        self.assert_busy(self.sample(jvm.pid))

    def test_a_jvm_that_allows_no_attach(self):
        (self.folder / "flags").write_text(f"{CLOSED[4:]}\r\n")
        hidden = "-XX:-UsePerfData"
        for flags in ([CLOSED], ["-Xrs", CLOSED], [hidden, CLOSED], [hidden, "-XX:Flags=flags"]):
            with self.subTest(flags):
                jvm = self.busy(*flags)
                self.refused(CLOSED, jvm.pid)
                self.assert_unharmed(jvm)
                jvm.terminate()
        jvm = self.busy(hidden, env={**os.environ, "JAVA_TOOL_OPTIONS": CLOSED})
        self.refused(CLOSED, jvm.pid)
        self.assert_unharmed(jvm, f"Picked up JAVA_TOOL_OPTIONS: {CLOSED}\n")

    @needs_jdk(21)
    def test_a_jvm_that_allows_no_agent(self):
        jvm = self.busy("-XX:-EnableDynamicAgentLoading")
        self.refused("-XX:-EnableDynamicAgentLoading: restart it", jvm.pid)
        self.assert_unharmed(jvm)

    def test_a_jvm_that_has_lost_its_socket(self):
        jvm, deaf = self.busy(), self.busy("-Xrs")
        for target in (jvm, deaf):
            self.tool("status", target.pid)
            Path(f"/tmp/.java_pid{target.pid}").unlink()
        self.refused("with -Xrs it cannot be asked", deaf.pid)
        self.assert_unharmed(deaf)
        self.assert_busy(self.sample(jvm.pid))
        self.assert_unharmed(jvm)

    @unittest.skipUnless(JDK.version == 8, "only a JDK 8 of unknown update is not trusted to open another")
    def test_an_old_jvm_that_has_lost_its_socket(self):
        jvm = self.busy("-XX:-UsePerfData")
        self.tool("status", jvm.pid)
        Path(f"/tmp/.java_pid{jvm.pid}").unlink()
        self.refused("has been deleted", jvm.pid)
        self.assert_unharmed(jvm)

    def test_several_tools_at_once(self):
        jvm = self.busy()
        tools = [self.spawn([self.tool_path, "start", jvm.pid]) for _ in range(6)]
        self.assertEqual(sorted(tool.wait(60) for tool in tools), [0, 1, 1, 1, 1, 1])
        self.assertEqual(sum("the profiler is running" in tool.output() for tool in tools), 5)
        self.assert_unharmed(jvm)
        self.assertFalse(Path(f"/tmp/.attach_pid{jvm.pid}").exists())
