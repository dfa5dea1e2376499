"""alloc and live, against the JVM's own count of each thread's bytes; and all the engines in one profile."""

import re
import subprocess
import unittest

from support.jdk import run
from support.stacks import Stacks, strings_in_page

from .case import JDK, needs_jdk
from .tool import LONG, ToolCase, footprint, wait_for

CLASSES = {"small": "Allocations$Point", "medium": "java/lang/String[][]", "large": "byte[]"}


def kept(stacks):
    return stacks.having("Allocations.leak").where(lambda stack: stack[-1] == "Allocations$Kept")


def dropped(stacks):
    ends = {(f"Allocations.{method}", leaf) for method, leaf in {**CLASSES, "linger": "long[]"}.items()}
    return stacks.where(lambda stack: stack[-2:] in ends)


@unittest.skipUnless(JDK.version == 8, "is about JDK 8")
class Refused(ToolCase):
    def test_the_cause_is_named_and_the_other_events_run(self):
        self.java("alloc,event=cpu,file=out.txt", "Empty")
        self.assertIn("alloc needs JDK 11 or later", self.messages()[0])
        self.assertEqual(self.summary()[1], "cpu")
        self.refused("live needs JDK 11 or later", "-d", "1", "--live", self.busy().pid)


@needs_jdk(11)
class Allocation(ToolCase):
    def test_small_and_large_objects_have_their_true_bytes(self):
        stacks = self.profile("alloc", "Allocations", 2048, 0)
        for method, leaf in CLASSES.items():
            own = stacks.having(f"Allocations.{method}")
            self.assert_true_amount(own, method, 0.08)
            self.assert_nearly_all(
                own, lambda stack, leaf=leaf: (stack[0], stack[-1]) == ("Allocations.main", leaf)
            )

    @needs_jdk(17)
    def test_threads_that_were_there_before_are_weighed_by_the_interval_they_had(self):
        jvm = self.launch(None, "Allocations", "old-threads", 1500, stdin=subprocess.PIPE)
        self.tool("start", "--alloc", "8m", "-f", "out.collapsed", jvm.pid)
        jvm.communicate(b"\n")
        truth = int(re.search(r"brief=(\d+)", jvm.output())[1])
        self.assertLess(self.stacks("out.collapsed").having("Allocations.brief").size(), 3 * truth)

    def test_live_has_only_what_is_reachable_beside_alloc(self):
        self.java("alloc=16k,event=live,file=%e.collapsed", "Allocations", 512, 0)
        everything, live = self.stacks("alloc.collapsed"), self.stacks("live.collapsed")
        self.assert_true_amount(everything.having("Allocations.small"), "small")
        self.assertGreater(dropped(everything).size(), 1 << 30)
        self.assertAlmostEqual(
            everything.size() / sum(map(self.result.figure, (*CLASSES, "leak", "linger"))), 1, delta=0.05
        )
        self.assert_true_amount(kept(live), "leak")
        self.assertEqual(dropped(live).size(), 0)

    def test_live_at_a_dump_under_every_collector(self):
        for collector in ("Serial", "Parallel", "G1", "Z", "Shenandoah"):
            flags = ["-XX:+UnlockExperimentalVMOptions", f"-XX:+Use{collector}GC", "-Xmx256m"]
            with self.subTest(collector):
                if run([JDK.java, *flags, "-version"]).status != 0:
                    self.skipTest(f"this JDK has no {collector}GC")
                jvm = self.launch("alloc=4k,live,file=out.collapsed", *flags, "Allocations", 256, LONG)
                for action in ("dump", "stop"):
                    self.tool(action, jvm.pid)
                    stacks = self.stacks("out.collapsed")
                    truth = int(re.search(r"leak=(\d+)", jvm.output())[1])
                    self.assertAlmostEqual(kept(stacks).size(), truth, delta=truth / 10)
                    self.assertEqual(dropped(stacks).size(), 0)
                wait_for(lambda jvm=jvm: footprint(jvm.pid) == 0)

    def test_nogc_asks_for_no_collection(self):
        for options, is_forced in (("live", True), ("live,nogc", False)):
            self.profile(options, "-Xlog:gc", "Allocations", 128, 0)
            self.assertEqual("ForceGarbageCollection" in self.result.out, is_forced)

    def test_without_a_forced_collection_no_young_garbage_counts(self):
        for flag in ("-XX:+UseSerialGC", "-XX:+UseZGC", "-XX:+UseShenandoahGC"):
            # In a smaller heap, JDK 11's ZGC sometimes runs out of memory, also with no agent.
            flags = ["-XX:+UnlockExperimentalVMOptions", flag, "-Xmx256m"]
            with self.subTest(flag):
                if run([JDK.java, *flags, "-version"]).status != 0:
                    self.skipTest(f"this JDK does not take {flag}")
                stacks = self.profile("alloc=64k,live,nogc,total", *flags, "Allocations", 256, 0)
                self.assertGreater(kept(stacks).size(), 0)
                self.assertLess(stacks.having("Allocations.small").size(), self.result.figure("small") / 10)

    def test_too_many_survivors_are_thinned_without_bias(self):
        stacks = self.profile("alloc=256,live,memlimit=2m", "-Xmn2m", "Allocations", 64, 0)
        self.assert_true_amount(kept(stacks), "leak", 0.15)
        self.assertLess(int(self.summary()[4]), 6000)

    def test_attach_again_with_another_interval(self):
        jvm = self.launch(None, "Costs", "alloc", 5, 10**9)
        for interval in ("64k", "1m"):
            self.tool("-d", "300ms", "--alloc", interval, "-f", "out.collapsed", jvm.pid)
            self.assertGreater(
                self.stacks("out.collapsed").having("Costs.round").share(lambda stack: stack[-1] == "byte[]"),
                0.9,
            )
            each = self.stacks("out.collapsed").size() / int(self.summary()[4])
            self.assertAlmostEqual(each / int(self.summary()[2].split()[0]), 1, delta=0.1)


@needs_jdk(11)
class Together(ToolCase):
    def test_every_engine_is_a_metric_of_one_profile_in_every_format(self):
        events = ("cpu", "wall", "offcpu", "alloc", "live", "lock")
        files = "file=%e.collapsed,file=all.pb.gz,file=all.html,file=%e.txt"
        options = f"event=cpu,wall,event=offcpu,alloc=4k,event=live,lock,threads,{files}"
        self.java(options, "-Xcheck:jni", "Waits", 700, "locks", "busy")
        self.assertNotIn("JNI", self.result.out + self.result.err)
        self.tool("convert", "-t", "all.pb.gz", "again-%e.collapsed")
        for event in events:
            stacks = self.stacks(f"{event}.collapsed")
            self.assertGreater(stacks.size(), 0, event)
            self.assertEqual(self.stacks(f"again-{event}.collapsed"), stacks, event)
            self.assertIn(f"{event} every", (self.folder / f"{event}.txt").read_text())
        self.assertLessEqual(
            {"Waits$Gate", "enter-holder", "run queue"}, set(strings_in_page(self.folder / "all.html"))
        )

    def test_a_loop_has_each_wait_once(self):
        self.java("wall=2ms,lock,live,total,loop=250ms,file=%e-%n.collapsed", "Waits", 1500, "locks")
        for event in ("wall", "lock"):
            parts = [
                self.stacks(path.name).having("Waits.reentrant") for path in self.folder.glob(f"{event}-*")
            ]
            self.assertGreater(len(parts), 3)
            self.assert_true_amount(Stacks(sum(parts, Stacks())), "reentrant")
