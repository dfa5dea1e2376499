"""Fetches jars with Maven into the build folder."""

import functools
import os
import shutil
import subprocess
import zipfile
from platform import machine

from .jdk import BUILD


def environment():
    """Maven runs on the system's JDK, which has the system's certificates, not on the one under test."""
    return {
        name: value for name, value in os.environ.items() if name != "JAVA_HOME" or not shutil.which("java")
    }


def fetch(coordinates):
    """The jar of GROUP:ARTIFACT:VERSION."""
    folder = BUILD / "jars" / coordinates.replace(":", "_")
    if not list(folder.glob("*.jar")):
        command = [
            "mvn",
            "-q",
            "-B",
            "dependency:copy",
            f"-Dartifact={coordinates}",
            f"-DoutputDirectory={folder}",
        ]
        result = subprocess.run(command, capture_output=True, text=True, env=environment())
        if result.returncode != 0:
            raise SystemExit(f"Maven cannot fetch {coordinates}:\n{result.stdout}")
    return next(folder.glob("*.jar"))


@functools.cache
def async_profiler():
    """The version and the library of async-profiler's newest release."""
    jar = fetch("tools.profiler:async-profiler:RELEASE")
    member = f"linux-{'x64' if machine() == 'x86_64' else 'arm64'}/libasyncProfiler.so"
    with zipfile.ZipFile(jar) as archive:
        return jar.stem.rpartition("-")[2], archive.extract(member, jar.parent)
