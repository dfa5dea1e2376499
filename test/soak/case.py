"""Gives random commands to a JVM that runs Soak, and watches what it keeps."""

import functools
import os
import re
import subprocess
import time
from collections import Counter

from jvm.case import JDK, NATIVES, SUMMARY, has_kernel_perf
from jvm.tool import ToolCase, footprint, wait_for
from support.jdk import run, status_kb

HEAP = ["-XX:+UnlockExperimentalVMOptions", "-Xms768m", "-Xmx768m", "-XX:+AlwaysPreTouch"]
# Three clocks, each with signals of its own, so that a machine gives more samples in an hour.
CLOCKS = ["-i", "100us", "-e", "cpu", *(["-e", "task-clock", "-e", "cpu-clock"] if has_kernel_perf() else [])]
EXTRAS = [
    ["--wall=1ms"],
    ["-e", "offcpu", "-i", "1ms"],
    ["--lock=100us"],
    ["--cstack", "no"],
    ["-j", "16"],
    ["--memlimit", "2m"],
    ["--checkpoint", "200ms"],
    ["--nothread", "churn"],
    ["--signal", "SIGPROF"],
    *([["--alloc=8k"], ["-e", "live", "-i", "8k", "--nogc"]] if JDK.version >= 11 else []),
]
FILES = ["out.pb.gz", "out.html", "out.jfr", "out.otlp", "out.pftrace", "out.txt"]


@functools.cache
def collectors():
    """The flags of each that this JDK has. Epsilon never frees, so nothing lasts long under it."""
    names = ("Serial", "Parallel", "G1", "ConcMarkSweep", "Z", "Shenandoah")
    wanted = [[f"-XX:+Use{name}GC"] for name in names]
    wanted += [
        ["-XX:+UseZGC", "-XX:+ZGenerational"],
        ["-XX:+UseShenandoahGC", "-XX:ShenandoahGCMode=generational"],
    ]
    trials = [run([JDK.java, HEAP[0], *flags, "-version"]) for flags in wanted]
    return [
        flags
        for flags, trial in zip(wanted, trials, strict=True)
        if trial.status == 0 and "Ignoring" not in trial.err
    ]


class SoakCase(ToolCase):
    launches = (None, "idle")

    def look(self, pid):
        resident = status_kb(pid, "VmRSS") // 1024
        return {"resident MB": resident, "descriptors": len(os.listdir(f"/proc/{pid}/fd"))}

    def holdings(self, pid):
        """The least of a few looks, since the workload opens files and starts threads."""
        looks = []
        for _ in range(5):
            looks.append(self.look(pid))
            time.sleep(0.01)
        return {name: min(look[name] for look in looks) for name in looks[0]}

    def count(self, output):
        for found in SUMMARY.finditer(output):
            self.tally["by signal" if re.match("perf|CPU timers", found[3]) else "otherwise"] += int(found[4])
            self.tally["broken"] += int(found[6])

    def record(self, pid, random, seconds):
        extras = [word for extra in EXTRAS if random.random() < 0.2 for word in extra]
        start = [*CLOCKS, *extras, "-f", random.choice(FILES), pid]
        if random.random() < 0.2:
            tool = self.watch(*start)
            time.sleep(seconds / 4)
            if random.random() < 0.5:
                tool.terminate()
                self.assertEqual(tool.wait(90), 0, tool.output())
                self.count(tool.output())
            else:
                tool.kill()
                self.count(self.tool("stop", pid).err)
            return
        self.tool("start", *start)
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            time.sleep(min(left, random.uniform(0, seconds)))
            for words in random.choice(
                [[["status"]], [["pause"], ["resume"]], [["dump", "-f", "dump.pb.gz"]]]
            ):
                self.tool(*words, pid)
        self.count(self.tool("stop", pid).err)
        self.assertNotIn("aborted", self.result.err)

    def soak(self, random, flags, program, seconds, is_done):
        """Returns the tally, with how much each of the holdings has grown in the run's second half."""
        self.tally, held = Counter(), []
        flags = [*HEAP, *flags, self.java_agent("Redefine"), "-XX:ReservedCodeCacheSize=16m"]
        jvm = self.launch(
            random.choice(self.launches), *flags, "Soak", NATIVES, *program, stdin=subprocess.PIPE
        )
        self.addCleanup(jvm.stdin.close)
        try:
            while len(held) < 4 or not is_done(self.tally):
                self.record(jvm.pid, random, random.uniform(0.1, 2) * seconds)
                wait_for(lambda: footprint(jvm.pid) == 0)
                held.append(self.holdings(jvm.pid))
            # It ends in the middle of a recording.
            self.tool("start", *CLOCKS, "-f", "last.pb.gz", jvm.pid)
            jvm.stdin.close()
            self.assertEqual(jvm.wait(90), 0)
        except Exception as error:
            reports = [path.read_text(errors="replace")[:6000] for path in self.folder.glob("hs_err*")]
            raise AssertionError("\n".join([str(flags), jvm.output()[-3000:], *reports])) from error
        self.assertIn("Soak ok=true", jvm.output())
        self.tool("convert", "last.pb.gz", "last.txt")
        half = held[len(held) // 2 :]
        for name in held[0]:
            values = [holdings[name] for holdings in half]
            self.tally[name] = min(values[len(values) // 2 :]) - min(values[: len(values) // 2])
        self.assertLessEqual(self.tally["descriptors"], 3, held)
        self.tally["recordings"] = len(held) + 1
        return self.tally
