"""What the APIs' calls and the writers cost."""

import re
from pathlib import Path
from statistics import median

from support.jdk import AGENT, BUILD, JAR, run

from .table import NONE, OURS, PEER, print_row, row, verdict

# What the program prints, what it is called, and its unit in nanoseconds.
JAVA_CALLS = [
    ("load", "The first call, which loads the library, ms", 1e6),
    ("label", "Label.set and close, ns", 1),
    ("open", "Counters.forCurrentThread and close, us", 1e3),
    ("startStop", "start and stop, us", 1e3),
    ("read", "read, us", 1e3),
    ("reset", "reset, us", 1e3),
    ("openProcess", "Counters.forProcess and close, ms", 1e6),
    ("readProcess", "Its read, us", 1e3),
    ("list", "availableEvents, ms", 1e6),
    ("record", "Profiler.start and stop, ms", 1e6),
    ("pauseResume", "pause and resume, ms", 1e6),
    ("status", "status, us", 1e3),
    ("dump", "dump, ms", 1e6),
]


def checked(command, **more):
    result = run(command, **more)
    if result.status != 0:
        raise SystemExit(f"{command} failed with status {result.status}:\n{result.out}{result.err}")
    return result


def print_sizes(name, figures):
    print_row(name, ["", "", ", ".join(f"{figure:,.1f}" for figure in figures), "", "", ""])


def measure_api(bench):
    java = [bench.jdk.java, "-cp", f"{bench.jdk.classes}:{JAR}", "ApiCosts"]
    sizes = [
        [checked([*java, *size], cwd=bench.folder) for _ in range(bench.rounds or 3)]
        for size in ((1, 1, 0), (4096, 8, 1000))
    ]
    for key, name, unit in JAVA_CALLS:
        print_sizes(name, [median(result.figure(key) for result in runs) / unit for runs in sizes])
    runs = [checked([BUILD / "test" / "api_costs"]) for _ in range(bench.rounds or 3)]
    for key, name in (("label", "label set and close"), ("read", "read"), ("arm", "arming an alarm")):
        print_sizes(f"C: {name}, ns", [median(result.figure(key) for result in runs)])
    stat = [BUILD / "hwagent", "stat", "--", "true"]
    print_sizes("hwagent stat -- true, ms", [median(checked(stat).wall for _ in range(9)) * 1000])


def measure_writers(bench):
    profiles = [Path(bench.folder, f"{name}.pb.gz") for name in ("small", "large")]
    programs = (["Busy", 1000], ["Compile", bench.jdk.sources, bench.folder, 1])
    for profile, program in zip(profiles, programs, strict=True):
        checked(
            [
                bench.jdk.java,
                f"-agentpath:{AGENT}=interval=100us,file={profile}",
                "-cp",
                bench.jdk.classes,
                *program,
            ]
        )
    for ending in ("html", "collapsed", "pb.gz", "jfr", "otlp", "pftrace"):
        times, sizes, out = [], [], Path(bench.folder, f"out.{ending}")
        for profile in profiles:
            command = [BUILD / "hwagent", "convert", "-f", out, profile]
            times.append(median(checked(command).wall for _ in range(bench.rounds or 3)) * 1000)
            sizes.append(out.stat().st_size / 1e6)
        print_sizes(f"Converting to .{ending}, ms", times)
        print_sizes("Its size, MB", sizes)


def jfr_samples(jdk, path):
    return int(
        re.search(r"jdk.ExecutionSample +(\d+)", checked([jdk.home / "bin" / "jfr", "summary", path]).out)[1]
    )


def measure_jfr(bench, heap):
    options = "event=cpu,interval=200us"
    runs = bench.race(bench.agents(options, options, "jfr"), ["Pause", 100], 7, "jfr")
    row(
        "JFR: pause per sample at depth 100, us",
        {**runs, NONE: []},
        lambda result: result.figure("medianUs"),
        0.5,
    )
    options = "event=cpu,interval=100us"
    runs = bench.race(
        bench.agents(options, options, "jfr"),
        [*heap, "Compile", bench.jdk.sources, bench.folder, 1],
        3,
        "jfr",
    )
    added = row("JFR: javac x1 at 100 us: CPU, s", runs, lambda result: result.cpu)
    each = {who: added[who] / median(result.samples for result in runs[who]) * 1e6 for who in (OURS, PEER)}
    print_row(
        "The same per sample, us", ["", "", *(f"+{each[who]:.1f}" for who in each), *verdict(each, 0.5)]
    )
