"""The tool's commands on a JVM of the usual size in one respect, and on one of ten times that."""

import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from support.jdk import BUILD

from .attach import resident_mb
from .interfaces import checked
from .table import print_row

NATIVES = BUILD / "test"
FOR_EVER = 3_600_000
# What grows, its usual size, and the program and the seconds for a size.
SIZES = [
    ("threads", 1000, lambda size: (["ManyThreads", size, FOR_EVER], 2)),
    ("virtual threads", 40_000, lambda size: (["ParkedVirtual", FOR_EVER, "many", size], 2)),
    ("classes", 10_000, lambda size: (["ManyClasses", size, FOR_EVER], 2)),
    ("libraries", 300, lambda size: (["Libraries", NATIVES / "libplugin_a.so", size], 2)),
    ("frames deep", 200, lambda size: (["Branches", size, 1], 2)),
    ("stacks", 2000, lambda size: (["Branches", 100, size], 4)),
    ("seconds", 3, lambda size: (["Branches", 100, 1 << 24], size)),
]


def own_cpu_ms(pid):
    tasks = [
        task for task in Path(f"/proc/{pid}/task").iterdir() if (task / "comm").read_text() == "hwagent\n"
    ]
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e6


def session(pid, folder, seconds):
    def tool(*words):
        return checked([BUILD / "hwagent", *words, pid], cwd=folder).wall * 1000

    before = resident_mb(pid)
    start = tool("start", "-e", "cpu", "-i", "200us", "--wall=10ms", "-f", "out.pb.gz")
    time.sleep(seconds)
    share, grown = own_cpu_ms(pid) / seconds / 10, resident_mb(pid) - before
    return start, tool("status"), tool("dump", "-f", "out.html"), tool("stop"), share, grown


def measure(jdk, program, seconds):
    with tempfile.TemporaryDirectory() as folder:
        flags = [f"-Dready={folder}/ready", f"-Dlib={NATIVES}/libsignals.so", "-Xss8m", "--enable-preview"]
        command = [
            jdk.java,
            *flags,
            "-XX:+UseSerialGC",
            "-Xms2g",
            "-XX:+AlwaysPreTouch",
            "-cp",
            jdk.classes,
            *program,
        ]
        with subprocess.Popen(list(map(str, command)), cwd=folder, stderr=subprocess.DEVNULL) as jvm:
            try:
                while not Path(folder, "ready").exists() and jvm.poll() is None:
                    time.sleep(0.05)
                return session(jvm.pid, folder, seconds)
            finally:
                jvm.terminate()


def measure_sizes(bench):
    print_row("Size", ["start, ms", "status, ms", "dump, ms", "stop, ms", "% of a core", "MB"])
    for name, usual, make in SIZES:
        runs = [
            [measure(bench.jdk, *make(size)) for _ in range(bench.rounds or 1)]
            for size in (usual, 10 * usual)
        ]
        small, large = ([median(figures) for figures in zip(*some, strict=True)] for some in runs)
        print_row(
            f"{usual:,} and {10 * usual:,} {name}",
            [f"{a:.0f}, {b:.0f}" for a, b in zip(small, large, strict=True)],
        )
