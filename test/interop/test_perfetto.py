"""Perfetto traces, by Perfetto's own schema. No registry has its trace processor."""

import json
import subprocess
import sys
import time
from pathlib import Path

from jvm.case import needs_perf
from jvm.tool import ToolCase
from support.jdk import BUILD, run
from support.stacks import Stacks


def python_with_schema():
    folder = BUILD / "interop" / "perfetto"
    if not (folder / "stamp").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "-q", "perfetto==0.60.0", "protobuf"], check=True)
        (folder / "stamp").touch()
    return folder / "bin" / "python"


@needs_perf
class Perfetto(ToolCase):
    def test_callstack_samples_and_counter_tracks(self):
        began = time.time_ns()
        options = (
            "event=cpu,interval=1ms,wall,event=page-faults,threads,dot,file=%e.collapsed,file=out.pftrace"
        )
        self.java(options, "Waits", 1200, "idle", "busy")
        result = run(
            [python_with_schema(), Path(__file__).with_name("read_perfetto.py"), self.folder / "out.pftrace"]
        )
        self.assertEqual(result.status, 0, result.err)
        trace = json.loads(result.out)
        for metric, interval in (("cpu", 1_000_000), ("wall", 9_618_041), ("page-faults", 101)):
            stacks = self.stacks(f"{metric}.collapsed")
            expected = Stacks(
                stacks.by(lambda stack: ";".join([stack[0][1:].rpartition(" tid=")[0], *stack[1:]]))
            )
            self.assertEqual(Stacks(trace["samples"][metric]), expected, metric)
            self.assertEqual(trace["counters"][metric], stacks.size() * interval, metric)
        self.assertTrue(began < trace["first"] < trace["last"] - 10**9 < time.time_ns() - 10**9)
