"""Finds things in the build folder, and runs Java programs."""

import functools
import os
import re
import subprocess
import tempfile
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD", ROOT / "build")).resolve()
AGENT = Path(os.environ.get("AGENT", BUILD / "libhwagent.so")).resolve()
JAR = BUILD / "hwagent.jar"
WORKLOADS = ROOT / "test" / "workloads"


@dataclass
class Run:
    status: int
    out: str
    err: str
    wall: float
    cpu: float
    peak_mb: float

    def figure(self, name):
        """The number that the program printed as name=NUMBER."""
        return float(re.search(rf"\b{name}=(-?[\d.]+)", self.out)[1])


def run(command, timeout=300, **options):
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start = time.perf_counter()
        limited = ["timeout", "--foreground", "--signal=KILL", str(timeout), *map(str, command)]
        process = subprocess.Popen(limited, stdin=subprocess.DEVNULL, stdout=out, stderr=err, **options)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        texts = [file.read().decode(errors="replace") for file in (out, err)]
        return Run(process.returncode, *texts, wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def status_kb(pid, field):
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


# Older sanitizers cannot start under today's address randomisation.
SAME_LAYOUT = ["setarch", "-R"] if run(["setarch", "-R", "true"]).status == 0 else []


class Jdk:
    def __init__(self, home=None):
        self.home = Path(home or os.environ["JAVA_HOME"])
        self.java = self.home / "bin" / "java"
        self.release = re.search(r'version "([^"]+)"', run([self.java, "-version"]).err)[1]
        self.version = int(re.match(r"(?:1\.)?(\d+)", self.release)[1])

    @functools.cached_property
    def classes(self):
        """The folder of the compiled workloads. One that needs a later JDK says so in its first line."""
        folder = BUILD / "classes" / str(self.version)
        sources = []
        for source in sorted(WORKLOADS.glob("*.java")):
            needs = re.search(r"\(JDK (\d+)\+\)", source.read_text().partition("\n")[0])
            if not needs or int(needs[1]) <= self.version:
                sources.append(source)
        stamp = folder / "stamp"
        if not stamp.exists() or stamp.stat().st_mtime < max(source.stat().st_mtime for source in sources):
            folder.mkdir(parents=True, exist_ok=True)
            subprocess.run(
                [self.home / "bin" / "javac", "-Xlint", "-Werror", "-cp", JAR, "-d", folder, *sources],
                check=True,
            )
            stamp.touch()
        return folder

    @functools.cached_property
    def sources(self):
        """A large folder of Java sources that this JDK can compile, from its own src.zip."""
        folder = BUILD / "sources" / self.release
        wanted = ("java/util/", "java/time/") if self.version == 8 else ("jdk.compiler/",)
        if not folder.exists():
            archives = [
                path for path in (self.home / "lib" / "src.zip", self.home / "src.zip") if path.exists()
            ]
            if not archives:
                raise SystemExit(
                    f"{self.home} has no src.zip: install the JDK's sources (openjdk-{self.version}-source)"
                )
            with zipfile.ZipFile(archives[0]) as archive:
                archive.extractall(folder, [name for name in archive.namelist() if name.startswith(wanted)])
        return folder if self.version == 8 else folder / "jdk.compiler"
