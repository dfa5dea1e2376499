"""Events count what they say, exactly, alone and together, and sampling does not raise them."""

import platform
import re
import time
import unittest

from support.stacks import Stacks

from .case import COUNTED, JDK, LIBCOUNTED, NOBODY, PRELOAD, JvmCase, needs_perf, probe


def needs(event):
    answer = probe(f"event={event}")
    return unittest.skipUnless(" by perf" in answer, answer.partition("\n")[0])


needs_tracepoints = needs("syscalls:sys_enter_fsync")
needs_breakpoints = needs("mkdir")


def counts(stacks):
    return [stacks.having(f"Counted.{name}").size() for name in ("first", "second")]


class Exact(JvmCase):
    def check(self, event, what, wanted=(2000, 500), frame="Counted.act"):
        stacks = self.profile(f"event={event}", *COUNTED, what, 2000, 500, env=PRELOAD)
        self.assertEqual(counts(stacks.having(frame)), list(wanted))
        return stacks

    @needs_tracepoints
    def test_a_tracepoint(self):
        self.assertEqual(self.check("syscalls:sys_enter_fsync,interval=1", "syscall").size(), 2500)

    @needs_tracepoints
    def test_a_tracepoint_with_a_filter(self):
        self.check("syscalls/sys_enter_fsync,where=fd == 1002", "syscall", (0, 500))
        self.java("event=syscalls:sys_enter_fsync,where=no_field > 1", "Empty", status=1)
        self.assertIn("where=no_field > 1 is refused", self.result.err)

    @needs_breakpoints
    def test_a_native_function(self):
        self.check("counted_function", "function", frame="counted_function")

    @needs_breakpoints
    def test_a_breakpoint_on_data(self):
        self.check("mem:counted_variable/8:w", "write", frame="Java_Counted_writeVariable")

    @needs("uprobe:libc:mkdir")
    def test_a_uprobe_in_a_library_that_is_loaded_later(self):
        stacks = self.profile(f"event=uprobe:{LIBCOUNTED}:counted_function", *COUNTED, "function", 2000, 500)
        self.assertEqual(counts(stacks.having("counted_function")), [2000, 500])

    @needs("kprobe:vfs_read")
    def test_a_kprobe(self):
        machine = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]
        self.check(f"kprobe:__{machine}_sys_fsync", "syscall", frame=f"__{machine}_sys_fsync_[k]")

    @needs_breakpoints
    def test_a_function_of_the_jvm_by_its_cpp_name(self):
        stacks = self.profile("event=os::javaTimeNanos,interval=3", "Busy", 500)
        self.assert_nearly_all(stacks, lambda stack: stack[-1] == "os::javaTimeNanos")


class NoLoop(JvmCase):
    @needs_tracepoints
    def test_events_that_each_signal_raises(self):
        for event in ("syscalls:sys_enter_rt_sigreturn", "signal:signal_deliver"):
            with self.subTest(event):
                stacks = self.profile(f"event={event},event=cpu,interval=500us", "Busy", 500, timeout=60)
                self.assertGreater(Stacks.read(self.folder / "out.cpu.collapsed").size(), 200)
                self.assertLess(stacks.size(), 50)

    @needs_tracepoints
    def test_every_system_call(self):
        for event in ("raw_syscalls:sys_enter", "raw_syscalls:sys_exit"):
            with self.subTest(event):
                stacks = self.profile(f"event={event}", *COUNTED, "syscall", 2000, 500, timeout=60)
                self.assertEqual(counts(stacks.having("Java_Counted_callKernel")), [2000, 500])

    @needs_tracepoints
    def test_every_system_call_inside_the_jvms_fault_handler(self):
        self.profile("event=raw_syscalls:sys_enter", "-Xss256k", "Deep", "overflow", 20, timeout=60)
        self.assertIn("ok=true", self.result.out)

    @needs_breakpoints
    def test_functions_that_the_handler_calls(self):
        for function in ("memcpy", "strlen", "__errno_location", "pthread_getspecific"):
            with self.subTest(function):
                stacks = self.profile(f"event={function}", *COUNTED, "function", 10, 10, timeout=120)
                self.assertEqual(stacks.having("capture_signal").size(), 0)


@needs_perf
class Groups(JvmCase):
    def test_each_counter_is_a_metric_of_the_same_stacks(self):
        options = "event=page-faults,interval=20,counters=task-clock+minor-faults,"
        options += "event=cpu,interval=250us,alluser,counters=faults"
        self.assertAlmostEqual(
            counts(self.profile(options, *COUNTED, "pages", 30000, 10000))[0], 1500, delta=30
        )
        minor = counts(Stacks.read(self.folder / "out.minor-faults.collapsed"))
        self.assertAlmostEqual(minor[0], 30000, delta=600)
        self.assertAlmostEqual(minor[1], 10000, delta=600)
        self.assertGreater(counts(Stacks.read(self.folder / "out.task-clock.collapsed"))[0], 30000 * 100)
        self.assertRegex(self.result.err, r"page-faults-2 read with cpu: \d+")

    def test_a_counter_that_cannot_be_had_is_named_and_the_rest_runs(self):
        stacks = self.profile(
            "event=faults,counters=raw/type=9999/+minor-faults", *COUNTED, "pages", 9000, 10
        )
        self.assertRegex(self.messages()[0], "raw/type=9999/")
        self.assertGreater(counts(stacks)[0], 80)
        self.assertTrue((self.folder / "out.minor-faults.collapsed").exists())

    def test_an_ordinary_user_gets_no_counter_that_would_be_zero(self):
        self.share_with_nobody()
        self.java("event=faults,counters=cs+minor-faults", "Busy", 50, prefix=NOBODY)
        switches = re.search(r"context-switches read with page-faults: (\d+)", self.result.err)
        self.assertTrue(
            int(switches[1]) > 0 if switches else "is not permitted" in self.result.err, self.result.err
        )

    def test_groups_of_threads_that_end_leave_nothing_behind(self):
        result = self.java("event=faults,counters=task-clock+minor-faults", "Churn", 500)
        self.assertLessEqual(result.figure("rings"), 3 * (result.figure("threads") + 2))


@needs_perf
class Addresses(JvmCase):
    def test_page_faults_name_their_memory(self):
        for flags in ([], ["-XX:+UseZGC"]) if JDK.version >= 17 else ([],):
            with self.subTest(flags):
                stacks = self.profile(
                    "event=faults,interval=1,dataaddr", "-Xmx1g", *flags, *COUNTED, "places"
                )
                for method, region in {
                    "inHeap": "[Java heap]",
                    "inNativeHeap": "[native heap]",
                    "inStack": "[thread stack]",
                }.items():
                    self.assertGreater(
                        stacks.having(f"Counted.{method}").share(
                            lambda stack, region=region: stack[-1] == region
                        ),
                        0.6,
                        method,
                    )
                self.assertGreater(stacks.having("Counted.inFile").having("[file mapped.bin]").size(), 15)
                self.assertGreater(stacks.having("[code cache]").size(), 20)
                defining = stacks.having("Counted.inMetaspace")
                for function, region in (("Metaspace::allocate", "[metaspace]"), ("malloc", "[native heap]")):
                    self.assertGreater(
                        defining.having(function).share(lambda stack, region=region: stack[-1] == region), 0.8
                    )

    @needs_breakpoints
    def test_a_breakpoint_names_its_memory(self):
        stacks = self.profile(
            "event=mem:counted_variable:w,dataaddr", *COUNTED, "write", 200, 100, env=PRELOAD
        )
        self.assert_nearly_all(stacks, lambda stack: stack[-1] == "[file libcounted.so]")


class Others(JvmCase):
    def test_samples_are_timed_on_the_clock_asked_for(self):
        for name, clock in (("realtime", time.CLOCK_REALTIME), ("monotonic", time.CLOCK_MONOTONIC)):
            before = time.clock_gettime(clock)
            self.java(f"clock={name},file=out.txt", "Busy", 200)
            times = re.search(
                rf"from ([\d.]+) to ([\d.]+) s on the {name} clock", (self.folder / "out.txt").read_text()
            )
            self.assertTrue(before < float(times[1]) < float(times[2]) - 0.1 < time.clock_gettime(clock))

    def test_what_is_listed_opens_and_the_rest_says_why(self):
        self.java("list", "Empty")
        self.assertEqual(self.result.out, "")
        for event in ("cpu", "page-faults", "instructions", "ticks", "malloc"):
            is_listed = re.search(rf"^hwagent:   {event}  +\w", self.result.err, re.MULTILINE) is not None
            self.assertEqual(is_listed, f"; {event} every" in probe(f"event={event}"), event)
        self.assertEqual(
            self.result.err.count("Not available"),
            len(re.findall(r"Not available.*(tracefs|tracing|\n.*    (Each|It) \w)", self.result.err)),
        )
