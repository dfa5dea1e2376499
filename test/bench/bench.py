"""Measures in turns what hwagent and async-profiler add to a JVM: the table of docs/performance.md.

Usage: python3 -m bench.bench [--rounds N] [pause] [javac] [long] [empty] [threads] [attach] [checkpoints]
       [counters] [libpfm] [wall] [alloc] [lock] [api] [writers] [jfr] [page] [convert] [sizes]
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from support import maven
from support.jdk import AGENT, BUILD, Jdk, run

from .attach import attach
from .checkpoints import checkpoint_cost
from .engines import measure_allocation, measure_locks, measure_waiting
from .interfaces import jfr_samples, measure_api, measure_jfr, measure_writers
from .page import measure_converters, measure_pages
from .sizes import measure_sizes
from .table import FLOOR, NONE, OURS, PEER, pair_row, print_row, row, verdict

DEFAULT_INTERVAL = 9618041  # hwagent's
# A heap that is all resident from the start keeps the collector's sizing out of the memory figures.
FIXED_HEAP = ["-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch"]


class Bench:
    def __init__(self, folder, rounds):
        self.jdk = Jdk()
        self.folder = folder
        self.rounds = rounds

    def agents(self, ours, peers, ending="collapsed", floor=None):
        """Maps each contender to its flags for the JVM."""
        return {
            NONE: [],
            **({FLOOR: [f"-agentpath:{BUILD}/test/{floor}"]} if floor else {}),
            OURS: [f"-agentpath:{AGENT}={ours},file={self.folder}/{OURS}.{ending}"],
            PEER: [
                f"-agentpath:{maven.async_profiler()[1]}=start,{peers},file={self.folder}/{PEER}.{ending}"
            ],
        }

    def measure(self, program, interval, rounds, ending="collapsed"):
        options = f"event=cpu,interval={interval}"
        agents = self.agents(options, options, ending, f"libfloor.so={interval}")
        # Both profilers have the JIT keep these records.
        agents[FLOOR] += ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"]
        return self.race(agents, program, rounds, ending)

    def race(self, agents, program, rounds, ending="collapsed", statuses=(0,)):
        """Maps each contender to its runs. The order turns from round to round."""
        runs = {who: [] for who in agents}
        for turn in range(self.rounds or rounds):
            order = list(runs)
            for who in order[turn % len(order) :] + order[: turn % len(order)]:
                result = run(
                    [self.jdk.java, *agents[who], "-cp", self.jdk.classes, *program],
                    1800,
                )
                if result.status not in statuses:
                    raise SystemExit(f"{who} failed with status {result.status}:\n{result.out}{result.err}")
                output = Path(self.folder, f"{who}.{ending}")
                if ending == "collapsed" and output.exists():
                    with output.open("rb") as lines:
                        result.samples = sum(int(line.rpartition(b" ")[2]) for line in lines)
                if ending == "jfr" and output.exists():
                    result.samples = jfr_samples(self.jdk, output)
                output.unlink(missing_ok=True)
                runs[who].append(result)
        return runs

    def pause(self):
        for depth in (10, 100, 500):
            runs = self.measure(["Pause", depth], 200_000, 7)
            runs[NONE] = []  # its few pauses are the machine's own, and not a part of the others'
            row(f"Pause per sample at depth {depth}, us", runs, lambda result: result.figure("medianUs"), 0.5)

    def compile(self, passes, rounds):
        runs = self.measure([*FIXED_HEAP, "Compile", self.jdk.sources, self.folder, passes], 100_000, rounds)
        samples = {who: median(result.samples for result in runs[who]) for who in (OURS, PEER)}
        name = f"javac x{passes} at 100 us"
        added = row(f"{name}: CPU, s", runs, lambda result: result.cpu, 0.5)
        print_row(f"{name}: samples", ["", "", *(f"{samples[who]:,.0f}" for who in samples), "", ""])
        each = {who: added[who] / samples[who] * 1e6 for who in samples}
        print_row(
            f"{name}: CPU per sample, us",
            ["", "", *(f"+{each[who]:.1f}" for who in each), *verdict(each, 0.5)],
        )
        row(f"{name}: peak memory, MB", runs, lambda result: result.peak_mb, 0.25)

    def javac(self):
        self.compile(1, 7)

    def long(self):
        self.compile(8, 1)

    def empty(self):
        runs = self.measure(["Empty"], DEFAULT_INTERVAL, 21, "html")
        row("Empty program: time, ms", runs, lambda result: result.wall * 1000, 0.4)
        row("Empty program: peak memory, MB", runs, lambda result: result.peak_mb, 0.25)

    def threads(self):
        runs = self.measure(["Churn", 3000], DEFAULT_INTERVAL, 25)
        row("Starting and joining a thread, us", runs, lambda result: result.figure("eachUs"), 1)

    def attach(self):
        runs = {who: [] for who in (NONE, OURS, PEER)}
        for turn in range(self.rounds or 9):
            for who in sorted(runs, reverse=turn % 2 == 1):
                runs[who].append(attach(self.jdk, self.folder, who))
        row("Attach: time to the first sample, ms", runs, lambda result: result.wall * 1000, 0.1)
        row("Attach: worst stall, ms", runs, lambda result: result.figure("worstStallMs"), 0.25)
        row("Attach: memory, MB", runs, lambda result: result.peak_mb, 0.2)

    def checkpoints(self):
        for ending in ("html", "pprof"):
            share, count = checkpoint_cost(self.jdk, self.folder, ending)
            goal = "0.5" + ("" if share <= 0.005 else ", missed")
            print_row(
                f"Checkpoints as {ending}, % of a core", ["", "", f"{share:.2%} for {count}", "", "", goal]
            )

    def wall(self):
        measure_waiting(self)

    def alloc(self):
        measure_allocation(self)

    def lock(self):
        measure_locks(self)

    def api(self):
        measure_api(self)

    def writers(self):
        measure_writers(self)

    def jfr(self):
        measure_jfr(self, FIXED_HEAP)

    def page(self):
        measure_pages(self.jdk, self.folder, self.rounds or 5)

    def convert(self):
        measure_converters(self.jdk, self.folder, self.rounds or 7)

    def sizes(self):
        measure_sizes(self)

    def compare(self, agents, program, rounds):
        """Maps each of some ways to load hwagent to its runs."""
        runs = {name: [] for name in agents}
        for turn in range(self.rounds or rounds):
            for name in sorted(agents, reverse=turn % 2 == 1):
                command = [self.jdk.java, f"-agentpath:{agents[name]}", "-cp", self.jdk.classes, *program]
                result = run(command, cwd=self.folder)
                if result.status != 0:
                    raise SystemExit(f"{name} failed with status {result.status}:\n{result.out}{result.err}")
                runs[name].append(result)
        return runs

    def counters(self):
        alone = f"{AGENT}=event=cpu,interval=200us"
        agents = {
            "alone": alone,
            "group": f"{alone},counters=page-faults+minor-faults+context-switches+task-clock",
        }
        for depth in (10, 100):
            runs = self.compare(agents, ["Pause", depth], 15)
            pair_row(
                f"Pause at depth {depth}, alone and with four software counters, us",
                runs,
                lambda result: result.figure("medianUs"),
                1.15,
            )

    def libpfm(self):
        runs = self.compare(
            {"without": f"{BUILD}/test/no-libpfm/libhwagent.so=idle", "with": f"{AGENT}=idle"}, ["Empty"], 101
        )
        pair_row(
            "Empty program, idle agent without and with libpfm4: time, ms",
            runs,
            lambda result: result.wall * 1000,
            1.02,
        )
        pair_row("The same: peak memory, MB", runs, lambda result: result.peak_mb, 1.02)
        runs = self.compare(
            {
                "generic": f"{AGENT}=idle,event=cycles",
                "vendor": f"{AGENT}=idle,event=PERF_COUNT_HW_CPU_CYCLES",
            },
            ["Empty"],
            21,
        )
        pair_row(
            "Empty program, with a generic name and one of libpfm4's, ms",
            runs,
            lambda result: result.wall * 1000,
        )


def main():
    parts = [
        "pause",
        "javac",
        "long",
        "empty",
        "threads",
        "attach",
        "checkpoints",
        "counters",
        "libpfm",
        "wall",
        "alloc",
        "lock",
        "api",
        "writers",
        "jfr",
        "page",
        "convert",
        "sizes",
    ]
    parser = argparse.ArgumentParser()
    parser.add_argument("--rounds", type=int)
    parser.add_argument("parts", nargs="*", default=parts)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(folder, arguments.rounds)
        print(f"JDK {bench.jdk.release}, async-profiler {maven.async_profiler()[0]}\n")
        print_row("Median", [NONE, FLOOR, OURS, PEER, "ratio", "target"])
        print("|---" + "|--:" * 6 + "|")
        for part in arguments.parts:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
