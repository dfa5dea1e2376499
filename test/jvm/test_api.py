"""The jar and the C API."""

import os
import shutil
import unittest

from support.jdk import JAR, run

from .case import HAS_PMU, IN_GUEST, JDK, NATIVES, NOBODY, needs_jdk, needs_perf
from .tool import ToolCase

UTF8 = {**os.environ, "LC_ALL": "C.UTF-8"}


def labels_of(stack):
    return tuple(frame for frame in stack[1:] if frame.startswith("[") and "=" in frame)


class ApiCase(ToolCase):
    def api(self, *program, options=None, jar=JAR, **more):
        self.classes = f"{self.classes}:{jar}"
        (self.folder / "tmp").mkdir()
        (self.folder / "tmp").chmod(0o777)
        return self.java(options, f"-Djava.io.tmpdir={self.folder}/tmp", *program, env=UTF8, **more)

    def assert_said(self, **lines):
        for name, part in lines.items():
            self.assertRegex(self.result.out, f"(?m)^{name.replace('_', ' ')}: .*{part}")


class Profiler(ApiCase):
    def test_a_whole_recording_with_no_agentpath(self):
        self.api("Api", "record")
        self.assert_said(
            at_first="idle",
            idle_stop="the profiler is idle",
            typo="the nearest is 'event'",
            action="cannot take the action stop",
            folder="missing/out.html",
            twice="the profiler is running",
            then="paused; cpu every",
            bad_stop="paused and kept",
        )
        for name, expected in (('a, "b" \U0001f600', {"first"}), ("out", {"first", "second"})):
            stacks = self.stacks(f"{name}.collapsed")
            seen = {part for part in ("before", "first", "paused", "second") if stacks.having(f"Api.{part}")}
            self.assertEqual(seen, expected)
        self.assertEqual([line.split()[1] for line in self.messages() if "Using" not in line], ["wrote"] * 2)
        self.assertEqual(os.listdir(self.folder / "tmp"), [])

    def test_every_copy_reaches_the_agent_that_is_there(self):
        self.api("Api", "elsewhere", options="interval=1ms,file=out.collapsed")
        self.assert_said(at_last="idle")
        self.assertGreater(self.stacks("out.collapsed").having("Api.first").size(), 5)

    def test_a_library_that_cannot_be_loaded_is_an_exception_with_the_remedy(self):
        self.api("-Dhwagent.library=missing.so", "Api", "record", status=1)
        self.assertRegex(self.result.err, "ProfilerException: cannot load libhwagent.so.*missing.so.*give -D")


class Labels(ApiCase):
    def test_nested_labels_are_on_the_samples_of_every_engine(self):
        self.api(*(["-Dmore=,alloc=64k"] if JDK.version > 8 else []), "Api", "labels")
        outer, inner = ("[tenant=a|b]_]", "[job=7]"), ("[job=7]", "[tenant=inner]")
        for event, frame, labels in (
            ("cpu", "Api.first", outer),
            ("cpu", "Api.second", inner),
            ("cpu", "Api.paused", outer),
            ("cpu", "Api.before", ()),
            ("wall", "Api.second", inner),
            ("wall", "Waits.longNap", inner),
            ("wall", "Waits.enter", ("[job=waiting]",)),
            ("lock", "Waits$Gate", ("[job=waiting]", "[owner=main]")),
            *([("alloc", "Allocations.small", inner)] if JDK.version > 8 else []),
        ):
            stacks = (
                self.stacks(f"{event}.collapsed")
                .having(frame)
                .where(lambda stack: "[compiling]" not in stack)
            )
            self.assertGreater(
                stacks.by(labels_of)[labels], stacks.size() * 0.9, (event, frame, stacks.by(labels_of))
            )
        self.assert_said(stranger="cannot be closed by another thread", key="cannot be 'tid'")

    @needs_perf
    def test_the_values_of_a_key_are_bounded(self):
        self.api("Api", "values", 6000)
        touches = self.stacks("out.collapsed").having("Api.touch").having("Api.main")
        labels = set(touches.where(lambda stack: "[lost]" not in stack).by(labels_of))
        expected = {(f"[request={value}]",) for value in (*range(4096), "(other)")}
        self.assertEqual(labels, expected | {("[request=5]", "[fresh=kept]")})

    @needs_jdk(21)
    def test_they_follow_virtual_threads(self):
        self.api("LabelledVirtual", 2000, options="event=cpu,interval=1ms,wall,threads,file=%e.collapsed")
        self.assert_said(counting="a virtual thread shares its carriers")
        for event, frame in (("cpu", "work"), ("wall", "rest")):
            stacks = (
                self.stacks(f"{event}.collapsed")
                .having(f"LabelledVirtual.{frame}")
                .where(lambda stack: "tid=0" in stack[0])
            )
            for tenant, share in (("a", 0.6), ("b", 0.3), ("c", 0.1)):
                own = stacks.having(f"LabelledVirtual.{tenant}")
                self.assertGreater(own.having(f"[tenant={tenant}]").size(), own.size() * 0.98)
                self.assert_share(stacks.having(f"[tenant={tenant}]").size(), stacks.size(), share, 0.05)


@needs_perf
class Counters(ApiCase):
    def test_one_thread_some_threads_and_the_process_as_any_user(self):
        self.share_with_nobody()
        if "by perf" not in self.java("alluser,file=probe.txt", "Empty", prefix=NOBODY).err:
            self.skipTest("an ordinary user may not open perf events here")
        figure = self.api("Api", "count", jar=shutil.copy(JAR, self.folder), prefix=NOBODY).figure
        self.assertEqual((figure("newFaults"), figure("newEnabled")), (0, 0))
        self.assertAlmostEqual(figure("ownFaults"), 4000, delta=300)
        self.assertAlmostEqual(figure("someFaults"), 4000, delta=300)
        self.assertTrue(14000 <= figure("allFaults") < 20000, figure("allFaults"))
        self.assertLess(figure("resetFaults"), 1000)
        self.assertGreater(figure("resetTime"), 95e6)
        self.assertAlmostEqual(figure("resetEnabled"), figure("resetTime"), delta=5e6)
        self.assert_said(
            other_event="cycles is not among",
            ended="not alive",
            unknown="the nearest is 'page-faults'",
            sampled="can be sampled, but not counted",
            none="no event",
            closed="closed",
            listed="true true",
        )


@needs_perf
class C(ApiCase):
    def call(self, part):
        self.result = run([NATIVES / "c_api", part])
        self.assertEqual(self.result.status, 0, self.result.out + self.result.err)
        return self.result.figure

    def test_an_alarm_comes_once_after_exactly_so_many_faults(self):
        figure = self.call("faults")
        self.assertEqual(figure("calls"), 3)
        self.assertEqual(
            [figure(f"reached{i}") + 1 - figure(f"overshoot{i}") for i in range(3)], [100, 300, 600]
        )
        self.assert_said(start="no JVM")

    @unittest.skipUnless(HAS_PMU and IN_GUEST, "needs the emulated PMU, whose counts are exact")
    def test_hardware_counters(self):
        figure = self.call("hardware")
        each = figure("askedValue") / 3e6
        with self.subTest("a budget of instructions"):
            self.assertEqual(figure("calls"), 3)
            for step, budget in enumerate((1.5e6, 4.5e6, 9e6)):
                overshoot = sum(figure(f"overshoot{i}") for i in range(step + 1))
                self.assertAlmostEqual(figure(f"reached{step}") * each, budget + overshoot, delta=2000)
        with self.subTest("the two times accumulate separately"):
            for name, spins in (("once", 60e6), ("twice", 120e6)):
                self.assertLess(figure(f"{name}Running"), figure(f"{name}Enabled") / 2)
                self.assertAlmostEqual(figure(f"{name}Estimate") / (spins * each), 1, delta=0.05)
            self.assertAlmostEqual(figure("twiceEnabled") / figure("onceEnabled"), 2, delta=0.1)
            self.assertAlmostEqual(figure("twiceRunning") / figure("onceRunning"), 2, delta=0.3)
        with self.subTest("a thread reads its own with no system call"):
            self.assertAlmostEqual(figure("directValue") / figure("askedValue"), 1, delta=0.001)
            self.assertAlmostEqual(figure("directEnabled") / figure("askedEnabled"), 1, delta=0.1)
            self.assertEqual(figure("directRunning"), figure("directEnabled"))
