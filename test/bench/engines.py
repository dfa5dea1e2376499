"""What wall, offcpu, alloc and lock cost."""

import re
from statistics import median

from support.jdk import BUILD

from .table import FLOOR, NONE, OURS, PEER, print_row, row, verdict


def print_counts(name, runs, figure):
    cells = [
        f"{median(map(figure, runs[who])):,.0f}" if who in runs else "" for who in (NONE, FLOOR, OURS, PEER)
    ]
    print_row(name, [*cells, "", ""])


def measure_waiting(bench):
    wall = bench.agents("wall=10ms", "event=wall,interval=10ms")
    runs = bench.race(wall, ["ManyThreads"], 5)
    row("wall, 5,000 idle threads: CPU in 3 s, ms", runs, lambda result: result.figure("otherCpuMs"), 0.2)
    row("The same: peak memory, MB", runs, lambda result: result.peak_mb)
    runs = bench.race(wall, ["Costs", "pool", 30, 300], 5)
    row("wall, 200 threads that keep waking: CPU in 10 ms, us", runs, lambda result: result.figure("eachUs"))

    runs = bench.race(wall, [f"-Dlib={BUILD}/test/libsignals.so", "Signals", "eintr"], 1, statuses=(0, 1))
    print_counts(
        "wall: sleeps interrupted, of 60",
        runs,
        lambda result: sum(map(int, re.findall(r"=(\d+)/20,", result.out))),
    )
    agents = bench.agents("event=offcpu", "event=context-switches,interval=1")
    runs = bench.race(agents, ["Waits", 300, "still"], 5)
    print_counts("offcpu: switches in ten sleeps", runs, lambda result: result.figure("switches"))


def above_floor(name, runs):
    """The ratio is of what each adds to the cost of the JVM's own events."""
    figures = {who: median(result.figure("eachUs") for result in runs[who]) for who in runs}
    added = {who: figures[who] - figures[FLOOR] for who in (OURS, PEER)}
    cells = [f"{figures[who] - figures[NONE]:+.2f}" for who in (FLOOR, OURS, PEER)]
    print_row(name, [f"{figures[NONE]:.2f}", *cells, *verdict(added, 0.5)])


def measure_allocation(bench):
    agents = bench.agents("alloc=4096", "alloc=4096", floor="libevents_floor.so=4096")
    for depth in (10, 100):
        runs = bench.race(agents, ["-XX:+UseSerialGC", "-Xmn8m", "Costs", "alloc", depth, 500_000], 5)
        above_floor(f"alloc at depth {depth}: CPU per sample, us", runs)


def measure_locks(bench):
    agents = bench.agents("lock=0", "lock=0", floor="libevents_floor.so")
    for kind in ("monitor", "lock"):
        for depth in (10, 100):
            runs = bench.race(agents, ["Costs", kind, depth, 30_000], 15)
            above_floor(f"lock, {kind} at depth {depth}: CPU per wait, us", runs)
