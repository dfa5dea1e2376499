"""`hwagent run`: the command behaves as it would alone, and each JVM in it is profiled."""

import os
import shlex
import signal

from .tool import LONG, ToolCase, processes, wait_for


class Run(ToolCase):
    def run_words(self, *command):
        return ["run", "-i", "1ms", "-f", "out.collapsed", "--", *command]

    def test_the_output_and_the_status_are_the_commands(self):
        result = self.tool(*self.run_words(*self.command(None, "Busy", 300)))
        self.assertRegex(result.out, r"\ABusy ok=true rounds=\d+\n\Z")
        self.assert_busy(self.stacks("out.collapsed"))
        self.tool(*self.run_words(*self.command(None, "Ending", "halt")), status=3)
        self.assertGreater(self.stacks("out.collapsed").having("Ending.spin").size(), 5)

    def start(self):
        ready = self.folder / "ready"
        command = self.command(None, f"-Dready={ready}", "Busy", LONG)
        tool = self.spawn([self.tool_path, *self.run_words(*command)], start_new_session=True)
        wait_for(ready.exists)
        (jvm,) = processes(lambda words: f"-Dready={ready}" in words and "run" not in words)
        self.end_with_test(jvm)
        self.tidy_around(jvm)
        self.await_samples(jvm, 300)
        return tool, jvm

    def test_signals_are_passed_on(self):
        tool, _ = self.start()
        tool.send_signal(signal.SIGQUIT)
        wait_for(lambda: "Full thread dump" in tool.output())
        tool.terminate()
        self.assertEqual(tool.wait(30), 143)
        self.assert_busy(self.stacks("out.collapsed"))

    def test_the_signal_that_kills_the_command_ends_the_tool(self):
        tool, jvm = self.start()
        os.kill(jvm, signal.SIGKILL)
        self.assertEqual(tool.wait(30), -signal.SIGKILL)

    def test_a_jvm_that_outlives_the_tool_writes_for_itself(self):
        tool, jvm = self.start()
        tool.kill()
        tool.wait()
        os.kill(jvm, signal.SIGTERM)
        wait_for((self.folder / "out.collapsed").exists)
        self.assert_busy(self.stacks("out.collapsed"))

    def test_the_jvms_of_a_script(self):
        programs = (["Empty"], ["Busy", 300], ["Busy", 300])
        script = "; ".join(shlex.join(map(str, self.command(None, *program))) for program in programs)
        self.tool("run", "--nomatch", "Empty", *self.run_words("sh", "-c", script)[1:])
        files = list(self.folder.glob("out*.collapsed"))
        self.assertEqual(len(files), 2)
        for file in files:
            self.assert_busy(self.stacks(file))

    def test_failures(self):
        self.refused("cannot run no-such-command", "run", "--", "no-such-command", status=127)
        self.refused("started no JVM", "run", "true")
        self.refused("cannot write missing/out.html", "run", "-f", "missing/out.html", "touch", "ran")
        self.assertFalse((self.folder / "ran").exists())
