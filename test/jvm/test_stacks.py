"""Stacks are whole and true, wherever the thread is interrupted."""

import platform
import re
import unittest

from support.stacks import is_broken

from .case import IN_GUEST, JDK, NATIVES, JvmCase, has_kernel_perf, needs_jdk

TIERS = {
    "interpreter": (["-Xint"], "_[0]"),
    "C1": (["-XX:TieredStopAtLevel=1"], "_[1]"),
    "C2": (["-XX:-TieredCompilation"], "_[j]"),
    "tiered, frame pointers": (["-XX:+PreserveFramePointer"], "_[i]"),
}


def has_in_order(stack, frames):
    rest = iter(stack)
    return all(frame in rest for frame in frames)


class Stacks(JvmCase):
    def test_stacks_and_lines_equal_the_jvms_own(self):
        for name, (flags, mark) in TIERS.items():
            with self.subTest(name):
                stacks = self.profile("interval=500us,lines,ann", *flags, "Truth", 1000)
                self.assertTrue(
                    any(
                        frame.startswith("Truth") and frame.endswith(mark)
                        for stack in stacks
                        for frame in stack
                    )
                )
                truth = set(self.result.out.split())
                in_leaf = stacks.where(
                    lambda stack: stack[-1].startswith("Truth.leaf") and "[compiling]" not in stack
                )

                def is_true(stack, truth=truth):
                    return re.sub(r"_\[.\]|:\d+_\[.\]$", "", ";".join(stack)) in truth

                # C2 leaves a few instructions with no record, or with that of another inlined copy.
                self.assert_nearly_all(in_leaf, is_true, share=1 if name in ("interpreter", "C1") else 0.97)

    def test_java_native_and_kernel_frames_are_one_stack(self):
        stacks = self.profile("interval=1ms", f"-Dlib={NATIVES}/libmixed.so", "Mixed", "nested").having(
            "read_zeros"
        )
        frames = [
            "Mixed.main",
            "Mixed.work",
            "Mixed.outer",
            "Java_Mixed_outer",
            "call_java",
            "JavaCalls::call_helper",
        ]
        frames += ["Mixed.callback", "Mixed.inner", "Java_Mixed_inner", "read_zeros"]
        self.assert_nearly_all(stacks, lambda stack: stack[0] == "Mixed.main" and has_in_order(stack, frames))
        if has_kernel_perf():
            # From glibc 2.41 on, read() can end in a jump, and then has no frame.
            glibc = tuple(map(int, platform.libc_ver()[1].split(".")))
            caller = "read" if glibc < (2, 41) else "read_zeros"
            self.assertGreater(
                stacks.share(lambda stack: has_in_order(stack, [caller, "ksys_read_[k]"])), 0.3
            )

    def test_cstack_no_leaves_only_java(self):
        stacks = self.profile(
            "interval=1ms,cstack=no", f"-Dlib={NATIVES}/libmixed.so", "Mixed", "nested"
        ).having("Mixed.inner")
        self.assert_nearly_all(
            stacks,
            lambda stack: (
                stack == tuple(f"Mixed.{name}" for name in "main work outer callback inner".split())
            ),
        )

    def test_code_that_lives_in_stubs(self):
        settings = {name: flags for name, (flags, _) in TIERS.items()}
        if JDK.version >= 17:
            settings["ZGC"] = ["-XX:+UseZGC", "-Xmx64m"]
            settings["safepoints"] = [
                "-XX:+UnlockDiagnosticVMOptions",
                "-XX:+SafepointALot",
                "-XX:GuaranteedSafepointInterval=1",
            ]
        for name, flags in settings.items():
            with self.subTest(name):
                stacks = self.profile("interval=200us,threads", *flags, "Stubs", 1500).where(
                    lambda stack: stack[0].startswith("[main ")
                )
                self.assert_whole(stacks, share=0.997)
                parts = stacks.where(lambda stack: "Stubs.exceptions" in stack or "Stubs.handles" in stack)
                self.assert_nearly_all(
                    parts,
                    lambda stack: is_broken(stack) or stack[1:3] == ("Stubs.main", "Stubs$$Lambda.run"),
                    share=1,
                )

    def test_a_stub_is_charged_to_the_inlined_method_that_calls_it(self):
        stacks = self.profile("interval=500us", "Neighbour", 1500).where(
            lambda stack: stack[0] == "Neighbour.main"
        )
        for callee, caller in (("arraycopy", "Neighbour.copy"), ("os::javaTimeNanos", "Neighbour.clock")):
            with self.subTest(callee):
                calls = stacks.where(lambda stack, callee=callee: any(callee in frame for frame in stack))
                self.assert_nearly_all(
                    calls, lambda stack, caller=caller: stack[1:3] == ("Neighbour.all", caller)
                )

    def test_compiler_threads_show_what_they_compile(self):
        only_ours = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,Stubs::*"]
        stacks = self.profile("interval=200us", *only_ours, "Stubs", 1500).having(
            "CompileBroker::invoke_compiler_on_method"
        )
        self.assertGreater(stacks.share(lambda stack: "[compiling]" in stack), 0.9)
        compiled = stacks.having("[compiling]").by(lambda stack: stack[stack.index("[compiling]") + 1])
        self.assertEqual({name.partition(".")[0] for name in compiled}, {"Stubs"})
        self.assertGreater(len(compiled), 2)
        if not IN_GUEST:  # there the run is over before that is compiled
            self.assertIn("Stubs.dispatch", compiled)

    @needs_jdk(22)
    def test_foreign_calls_in_both_directions(self):
        stacks = self.profile("interval=500us", "Foreign", 1500).where(
            lambda stack: "[compiling]" not in stack
        )
        self.assert_whole(stacks)
        upcalls = stacks.having("jdk/internal/foreign/abi/UpcallStub.invoke")
        on_pthread = upcalls.having("Foreign.onPthread")
        self.assert_nearly_all(on_pthread, lambda stack: stack[0].startswith("java/lang/invoke/"))
        in_sort = upcalls.where(lambda stack: stack[0] == "Foreign.main") + stacks.having(
            "UpcallLinker::on_entry"
        ).having("Foreign.main")
        self.assert_nearly_all(type(stacks)(in_sort), lambda stack: any("qsort" in frame for frame in stack))


@unittest.skipIf(IN_GUEST, "takes the emulator many minutes")
class Depth(JvmCase):
    def test_a_stack_that_is_too_deep_keeps_both_ends(self):
        # Where it is inlined, C2's records give it some instructions of the way down.
        flags = ["-Xss16m", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Deep::bottom"]
        for depth in (2048, 21):
            with self.subTest(depth):
                stacks = self.profile(f"interval=1ms,jstackdepth={depth}", *flags, "Deep", "deep", 10000)
                stacks = stacks.where(lambda stack: stack[-1] == "Deep.bottom" and "[compiling]" not in stack)
                self.assert_nearly_all(
                    stacks, lambda stack: stack[0] == "Deep.main" and stack.count("[truncated]") == 1, share=1
                )
                self.assert_nearly_all(
                    stacks, lambda stack, depth=depth: depth - 4 <= len(stack) <= depth + 1, share=1
                )

    def test_a_walk_longer_than_the_interval_lets_the_thread_run(self):
        stacks = self.profile("interval=100us", "-Xss256m", "Deep", "deep", 100000)
        self.assertIn("ok=true", self.result.out)
        self.assert_whole(stacks)


@needs_jdk(21)
class VirtualThreads(JvmCase):
    def collectors(self):
        names = ["G1", "Parallel", "Serial", "Z", "Shenandoah"]
        flags = {name: [f"-XX:+Use{name}GC"] for name in names}
        if JDK.version == 21:
            flags["generational Z"] = ["-XX:+UseZGC", "-XX:+ZGenerational"]
        else:
            flags["compact headers"] = ["-XX:+UnlockExperimentalVMOptions", "-XX:+UseCompactObjectHeaders"]
        return flags

    def test_parked_frames_are_whole(self):
        stacks = self.profile("interval=1ms", "-XX:CompileCommand=dontinline,Requests::*", "Requests", 2, 150)
        stacks = stacks.having("Requests.burn").where(lambda stack: "[compiling]" not in stack)
        chain = (
            "Requests.handle",
            *("Requests.filter", "Requests.service") * 75,
            "Requests.filter",
            "Requests.query",
            "Requests.burn",
        )
        self.assert_nearly_all(
            stacks, lambda stack: stack[0].endswith("WorkerThread.run") and ";".join(chain) in ";".join(stack)
        )

    def test_deep_frames_and_names_under_each_collector(self):
        for name, flags in {**self.collectors(), "interpreter": ["-Xint"]}.items():
            with self.subTest(name):
                stacks = self.profile("interval=1ms,threads", *flags, "-Xmx128m", "NamedVirtual", 1500, 500)
                stacks = stacks.having("NamedVirtual.work").where(lambda stack: "[compiling]" not in stack)
                self.assert_nearly_all(
                    stacks,
                    lambda stack: stack.count("NamedVirtual.descend") == 501 and "Worker" in stack[1],
                    0.98,
                )
                for method, thread in (("red", "red"), ("blue", "blue"), ("unnamed", "virtual")):
                    # ZGC may put a name out of reach; it must never give a wrong one.
                    right = {f"[{thread} tid=0]", "[virtual tid=0]" if "Z" in name else ""}
                    self.assert_nearly_all(
                        stacks.having(f"NamedVirtual.{method}"),
                        lambda stack, right=right: stack[0] in right,
                        0.98,
                    )
