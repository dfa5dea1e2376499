"""JFR files, as the JDK, Mission Control and async-profiler's converter read them."""

import json
import os
import time
from collections import Counter
from datetime import datetime
from pathlib import Path

from jvm.case import JDK, needs_jdk
from jvm.tool import LONG, ToolCase, wait_for
from support import maven
from support.jdk import run
from support.stacks import Stacks

JMC = ["org.openjdk.jmc:common:9.1.2", "org.openjdk.jmc:flightrecorder:9.1.2", "at.yawk.lz4:lz4-java:1.14.1"]
EVERYTHING = "event=cpu,interval=1ms,counters=page-faults,wall,lock,alloc=8k,event=live"


def frame_of(frame):
    kind, method = frame["type"], frame["method"]
    if kind in ("Native", "C++", "Kernel"):
        return method["name"] + ("_[k]" if kind == "Kernel" else "")
    return f"{method['type']['name']}.{method['name']}"


def time_of(event):
    return datetime.fromisoformat(event["startTime"]).timestamp()


@needs_jdk(17)
class Jfr(ToolCase):
    def events(self, name, kind="hwagent.Sample"):
        command = [
            JDK.home / "bin" / "jfr",
            "print",
            "--json",
            "--stack-depth",
            4096,
            "--events",
            kind,
            self.folder / name,
        ]
        result = run(command)
        self.assertEqual(result.status, 0, result.out[-1000:] + result.err)
        return [event["values"] for event in json.loads(result.out)["recording"]["events"]]

    def weights(self, events, metric):
        stacks = Stacks()
        for event in events:
            if event["metric"] == metric and event["weight"]:
                frames = event["stackTrace"]["frames"] if event["stackTrace"] else []
                stacks[tuple(map(frame_of, reversed(frames)))] += event["weight"]
        return stacks

    def record(self):
        self.java(f"{EVERYTHING},total,file=%e.collapsed,file=out.jfr", "Waits", 1200, "locks", "busy")
        return {found[1]: int(found[4]) for found in self.summaries()}

    def test_the_jdk_reads_every_sample_with_its_time_thread_and_cpu(self):
        began = time.time()
        self.record()
        events = self.events("out.jfr")
        for metric in ("cpu", "wall", "lock", "alloc", "live"):
            stacks = self.stacks(f"{metric}.collapsed")
            without_class = (
                stacks if metric in ("cpu", "wall") else Stacks(stacks.by(lambda stack: stack[:-1]))
            )
            self.assertEqual(self.weights(events, metric), without_class, metric)
        work = [
            event
            for event in events
            if event["metric"] == "cpu" and event["eventThread"]["javaName"] == "worker"
        ]
        self.assertGreater(len(set(map(time_of, work))), len(work) * 0.9)
        self.assertTrue(began < min(map(time_of, work)) < max(map(time_of, work)) - 1 < time.time() - 1)
        self.assertLessEqual({event["cpu"] for event in work} - {-1}, os.sched_getaffinity(0))
        self.assertGreater(sum(event["cpu"] >= 0 for event in work), len(work) * 0.9)
        self.assertIn("[owner=enter-holder]", {event["labels"] for event in events})
        self.assertRegex(
            run([JDK.home / "bin" / "jfr", "summary", self.folder / "out.jfr"]).out, r"Chunks: [2-9]"
        )
        monitors = self.events("out.jfr", "jdk.JavaMonitorEnter")
        self.assertIn("Waits$Gate", {event["monitorClass"]["name"] for event in monitors})

    def test_mission_control_reads_the_usual_events(self):
        counts = self.record()
        jars = ":".join(map(str, map(maven.fetch, JMC)))
        result = run(
            [JDK.java, "-cp", jars, Path(__file__).with_name("ReadWithJmc.java"), self.folder / "out.jfr"]
        )
        self.assertEqual((result.status, result.err), (0, ""))
        lines = [line.split(";") for line in result.out.splitlines()]
        kinds = Counter(line[0] for line in lines)
        self.assertEqual(kinds["jdk.ExecutionSample"], counts["cpu"])
        self.assertEqual(kinds["jdk.ObjectAllocationSample"], counts["alloc"])
        self.assertEqual(kinds["jdk.JavaMonitorEnter"] + kinds["jdk.ThreadPark"], counts["lock"])
        spins = sum(line[0] == "jdk.ExecutionSample" and "spin" in line for line in lines)
        self.assertEqual(spins * 1_000_000, self.stacks("cpu.collapsed").having("Waits.spin").size())

    def test_the_peers_converter_gives_the_same_stacks(self):
        self.record()
        converter = maven.fetch("tools.profiler:jfr-converter:4.5")

        def convert(*flags):
            result = run(
                [JDK.java, "-jar", converter, *flags, "-o", "collapsed", "out.jfr", "theirs"], cwd=self.folder
            )
            self.assertEqual(result.status, 0, result.err)
            return Stacks(
                self.stacks("theirs").by(lambda stack: tuple(name.split("_[")[0] for name in stack))
            )

        ours = self.stacks("cpu.collapsed").by(
            lambda stack: tuple(name.removesuffix("_[k]") for name in stack)
        )
        self.assertEqual(
            convert("--cpu"), Stacks({stack: weight // 1_000_000 for stack, weight in ours.items()})
        )
        for metric in ("alloc", "live", "lock"):
            self.assertEqual(
                convert(f"--{metric}", "--total").size(), self.stacks(f"{metric}.collapsed").size(), metric
            )

    def test_the_chunks_survive_kill_9(self):
        jvm = self.busy(options="interval=5ms,file=out.jfr")
        wait_for((self.folder / "out.jfr").exists)
        jvm.kill()
        jvm.wait()
        self.assertGreater(self.weights(self.events("out.jfr"), "cpu").having("Busy.work").size(), 100e6)

    def test_each_sample_is_there_once_however_it_is_written(self):
        jvm = self.launch(None, "Busy", LONG)
        for name, commands in (
            ("watched", [["-d", "1200ms", "-f", "watched.jfr"]]),
            (
                "same",
                [
                    ["start", "-f", "same.jfr"],
                    ["dump"],
                    ["dump", "-f", "same.jfr"],
                    ["stop", "-f", "same.jfr"],
                ],
            ),
            ("late", [["start"], ["status"], ["stop", "-f", "late.jfr"]]),
        ):
            for words in commands:
                time.sleep(0.1)
                self.tool(*words, jvm.pid)
            events = self.events(f"{name}.jfr")
            self.assertEqual(sum(event["samples"] for event in events), int(self.summary()[4]), name)
            self.assertEqual(any(event["cpu"] >= 0 for event in events), name != "late", name)

    def test_a_loop_and_a_file_that_is_taken_away(self):
        self.java("interval=2ms,loop=600ms,total,file=%n.jfr,file=%n.collapsed", "Busy", 1500)
        for number in range(3):
            self.assertEqual(
                self.weights(self.events(f"{number}.jfr"), "cpu"), self.stacks(f"{number}.collapsed")
            )
        jvm = self.busy(options="total,file=out.jfr,file=out.collapsed")
        wait_for((self.folder / "out.jfr").exists)
        (self.folder / "out.jfr").unlink()
        self.tool("stop", jvm.pid)
        self.assertEqual(self.weights(self.events("out.jfr"), "cpu"), self.stacks("out.collapsed"))
