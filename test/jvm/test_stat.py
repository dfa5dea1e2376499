"""hwagent stat."""

import json
import signal
import unittest

from .case import HAS_PMU, NATIVES, needs_perf
from .tool import ToolCase, wait_for

TOUCHING = [NATIVES / "c_api", "faults"]  # 3,000 pages


def values(sheet):
    return {count["event"]: count["value"] for count in sheet["counts"]}


@needs_perf
class Stat(ToolCase):
    def test_a_command_with_its_children_and_its_exit_status(self):
        script = f'{" ".join(map(str, TOUCHING))}; {" ".join(map(str, TOUCHING))}; exit 7 # "\\'
        self.tool(
            "stat", "-e", "page-faults,task-clock", "-f", "out.json", "--", "sh", "-c", script, status=7
        )
        report = json.loads((self.folder / "out.json").read_text())
        self.assertEqual(report["subject"], f"sh -c {script}")
        self.assertAlmostEqual(values(report)["page-faults"], 6500, delta=500)
        self.assertAlmostEqual(
            report["ratios"]["CPUs in use"], values(report)["task-clock"] / report["elapsed"], places=3
        )
        self.assertIn("calls=3", self.result.out)

    def test_the_usual_events_as_text(self):
        self.tool("stat", "--", *TOUCHING)
        self.assertRegex(self.result.err, r" 3\d\d\d +page-faults")
        self.assertRegex(self.result.err, r"\d +cycles" if HAS_PMU else "not available +cycles")

    def test_a_jvm_by_thread(self):
        jvm = self.busy()
        report = json.loads(self.tool("stat", "-d", "300ms", "-t", "--json", "-e", "task-clock", jvm.pid).out)
        times = [values(thread)["task-clock"] for thread in report["threads"]]
        self.assertEqual(sum(times), values(report)["task-clock"])
        self.assertGreater(max(times), 50e6)
        self.assertLessEqual(max(times), report["elapsed"] * 1.2)
        self.assertIn("VM Thread", [thread["name"] for thread in report["threads"]])

    def test_it_ends_with_the_process_or_at_an_interrupt(self):
        for ends_process in (True, False):
            sleeper = self.spawn(["sleep", "300"])
            tool = self.spawn([self.tool_path, "stat", sleeper.pid])
            wait_for(lambda tool=tool: "counting" in tool.output())
            (sleeper if ends_process else tool).send_signal(signal.SIGTERM)
            self.assertEqual(tool.wait(30), 0)
            self.assertIn("task-clock", tool.output())

    def test_mistakes_start_nothing(self):
        touch = ["--", "touch", "ran"]
        self.refused("the nearest is 'page-faults'", "stat", "-e", "page-fauls", *touch)
        self.refused("missing/out.json", "stat", "-f", "missing/out.json", *touch)
        self.refused("of a command cannot take --threads", "stat", "-t", *touch, status=2)
        self.refused("cannot take --interval", "stat", "-i", "1ms", 1, status=2)
        self.refused("needs one process", "stat", status=2)
        self.refused("no process 4194999", "stat", 4194999)
        self.refused("cannot run", "stat", "--", "./missing", status=127)
        self.assertFalse((self.folder / "ran").exists())


@unittest.skipUnless(HAS_PMU, "this machine has no PMU")
class Hardware(ToolCase):
    def test_ipc(self):
        report = json.loads(self.tool("stat", "--json", "-e", "cycles,instructions", "--", "true").err)
        counts = values(report)
        self.assertGreater(counts["instructions"], 10000)
        self.assertAlmostEqual(report["ratios"]["IPC"], counts["instructions"] / counts["cycles"], places=3)
