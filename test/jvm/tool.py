"""The base of the tests that have a JVM running while they give it commands."""

import contextlib
import itertools
import os
import re
import shutil
import signal
import socket
import subprocess
import time
import unittest
from pathlib import Path

from support.jdk import BUILD, run
from support.stacks import Stacks

from .case import JDK, JvmCase

TOOL = BUILD / "hwagent"
LONG = 300_000  # ms: a workload that outlasts any test
# JDK 21 and later say this to any tool that loads an agent.
NOTICE = re.compile(r"^WARNING: .*(agent|serviceability tool).*\n", re.MULTILINE)

needs_root = unittest.skipUnless(os.geteuid() == 0, "needs root")


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"still not so after {seconds} s")
        time.sleep(0.01)
    return result


def read(path):
    """A file of /proc, which may be gone."""
    try:
        return Path(path).read_text()
    except OSError:
        return ""


def start_time(pid):
    """It tells a process from a later one with the same id. Not every build of Python has pidfds."""
    return read(f"/proc/{pid}/stat").rpartition(")")[2].split()[19:20]


def footprint(pid):
    """How many threads, perf rings and timers of the agent's there are."""
    names = [read(f"/proc/{pid}/task/{tid}/comm") for tid in os.listdir(f"/proc/{pid}/task")]
    rings = read(f"/proc/{pid}/maps").count("perf_event")
    return names.count("hwagent\n") + rings + read(f"/proc/{pid}/timers").count("notify:")


def processes(wanted):
    """The ids of those whose command lines, as lists of words, are wanted."""
    ids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    return [pid for pid in ids if wanted(read(f"/proc/{pid}/cmdline").split("\0"))]


class ToolCase(JvmCase):
    def setUp(self):
        super().setUp()
        self.tool_path, self.numbers = TOOL, itertools.count()

    def share_with_nobody(self):
        super().share_with_nobody()
        self.tool_path = shutil.copy(TOOL, self.folder)

    def spawn(self, command, **more):
        """Starts a process that ends with the test. `output()` gives what it has printed."""
        log = self.folder / f"output-{next(self.numbers)}"
        with open(log, "w") as file:
            options = {
                "cwd": self.folder,
                "stdin": subprocess.DEVNULL,
                "stdout": file,
                "stderr": file,
                **more,
            }
            process = subprocess.Popen(list(map(str, command)), **options)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        process.output = lambda: NOTICE.sub("", log.read_text())
        return process

    def end_with_test(self, pid):
        """For a process that is not our own child."""
        born = start_time(pid)

        def end():
            with contextlib.suppress(ProcessLookupError):
                if born and start_time(pid) == born:
                    os.kill(pid, signal.SIGKILL)

        self.addCleanup(end)

    def tidy_around(self, pid):
        """A JVM that is killed leaves files named after its pid. Pids come round again, and a JVM cannot
        replace another user's."""
        attach_files = [Path(f"/tmp/.java_pid{pid}"), Path(f"/tmp/.attach_pid{pid}")]
        for path in attach_files:
            with contextlib.suppress(FileNotFoundError, PermissionError):
                if path.lstat().st_uid != Path(f"/proc/{pid}").stat().st_uid:
                    path.unlink()

        def remove():
            for path in (*attach_files, *Path("/tmp").glob(f"hsperfdata_*/{pid}")):
                with contextlib.suppress(FileNotFoundError, PermissionError):
                    path.unlink()

        self.addCleanup(remove)

    def launch(self, options, *program, prefix=(), **more):
        """Starts a workload that creates the file -Dready, and waits for that. `jvm` is the JVM's pid."""
        ready = self.folder / f"ready-{next(self.numbers)}"
        process = self.spawn(self.command(options, f"-Dready={ready}", *program, prefix=prefix), **more)
        wait_for(lambda: ready.exists() or process.poll() is not None)
        self.assertIsNone(process.poll(), process.output())

        def only_jvm():
            """A child that it is starting has the same command line for a moment."""
            found = processes(lambda words: words[0] == str(JDK.java) and f"-Dready={ready}" in words)
            return len(found) == 1 and found[0]

        process.jvm = wait_for(only_jvm)
        self.end_with_test(process.jvm)
        self.tidy_around(process.jvm)
        return process

    def busy(self, *flags, options=None, **more):
        return self.launch(options, *flags, "Busy", LONG, **more)

    def tool(self, *words, status=0, prefix=(), **more):
        self.result = run([*prefix, self.tool_path, *words], **{"cwd": self.folder, "timeout": 90, **more})
        self.assertEqual(self.result.status, status, f"{words}: {self.result.out}{self.result.err}")
        return self.result

    def refused(self, cause, *words, status=1, **more):
        self.assertIn(cause, self.tool(*words, status=status, **more).err)

    def watch(self, *words, **more):
        """Starts the tool, and waits until it is profiling."""
        process = self.spawn([self.tool_path, *words], **more)
        wait_for(lambda: "hwagent: profiling" in process.output() or process.poll() is not None)
        self.assertIsNone(process.poll(), process.output())
        return process

    def sample(self, target, *words, seconds="300ms", **more):
        self.tool("-d", seconds, "-i", "1ms", "-f", "out.collapsed", *words, target, **more)
        return self.stacks("out.collapsed")

    def stacks(self, name):
        return Stacks.read(self.folder / name)

    def assert_busy(self, stacks):
        self.assertGreater(stacks.having("Busy.work").having("Busy.main").size(), 5)

    def await_samples(self, pid, count=20):
        def samples():
            found = re.search(r"(\d+) samples", self.tool("status", pid).out)
            return found and int(found[1]) >= count

        wait_for(samples)

    def jcmd(self, pid, options, library=None):
        """Loads the agent as other tools do. Returns whether it accepted the options."""
        jcmd, library = [JDK.home / "bin" / "jcmd", pid], library or self.agent
        if JDK.version > 8:
            answer = run([*jcmd, "JVMTI.agent_load", library, f'"{options}"']).out
            return re.search(r"return code: (-?\d+)", answer)[1] == "0"
        # JDK 8's jcmd cannot load an agent, but it has the JVM open its socket.
        run([*jcmd, "VM.version"])
        return self.load(pid, options, library)

    def load(self, pid, options, library=None):
        """The same as jattach does it, once the JVM has its socket."""
        with socket.socket(socket.AF_UNIX) as jvm:
            jvm.settimeout(60)
            jvm.connect(f"/tmp/.java_pid{pid}")
            jvm.sendall(f"1\0load\0{library or self.agent}\0true\0{options}\0".encode())
            with jvm.makefile() as answer:
                return answer.read().split()[-1] == "0"
