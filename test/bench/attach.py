"""Attaches each profiler to a JVM that has loaded 20,000 classes."""

import os
import signal
import socket
import subprocess
import time
from pathlib import Path

from support import maven
from support.jdk import BUILD, Run, status_kb

from .table import NONE, OURS, PEER

TICKING = 2.5  # seconds


def load_peer(pid, options):
    """What the peer's launcher does, which its jar lacks, but with no process to start and no long sleeps."""
    path, trigger = Path(f"/tmp/.java_pid{pid}"), Path(f"/tmp/.attach_pid{pid}")
    if not path.exists():
        trigger.touch()
        os.kill(pid, signal.SIGQUIT)
        while not path.exists():
            time.sleep(0.0002)
        trigger.unlink()
    with socket.socket(socket.AF_UNIX) as jvm:
        jvm.connect(str(path))
        jvm.sendall(f"1\0load\0{maven.async_profiler()[1]}\0true\0{options}\0".encode())
        with jvm.makefile() as answer:
            if answer.read().split()[-1] != "0":
                raise SystemExit(f"{PEER} refused {options}")


def command(who, action, pid, file):
    if who == OURS:
        subprocess.run([BUILD / "hwagent", action, "--quiet", "-f", file, str(pid)], check=True)
    elif who == PEER:
        load_peer(pid, f"{action},event=cpu,interval=9618041,quiet,file={file}")


def resident_mb(pid):
    return status_kb(pid, "VmRSS") / 1024


def attach(jdk, folder, who):
    """`wall` is the time until it is sampling, and `peak_mb` what the JVM has grown by a second later."""
    ready, file = Path(folder, "ready"), Path(folder, f"{who}.html")
    ready.unlink(missing_ok=True)
    program = [f"-Dready={ready}", "-cp", jdk.classes, "ManyClasses", "20000", str(int(TICKING * 1000))]
    with subprocess.Popen(
        [jdk.java, *program], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as jvm:
        while not ready.exists():
            time.sleep(0.01)
        time.sleep(0.3)
        before, began = resident_mb(jvm.pid), time.perf_counter()
        command(who, "start", jvm.pid, file)
        wall = time.perf_counter() - began
        time.sleep(1)
        grown = resident_mb(jvm.pid) - before
        command(who, "stop", jvm.pid, file)
        out = jvm.stdout.read()
    if jvm.returncode != 0 or not (who == NONE or file.exists()):
        raise SystemExit(f"{who} failed with status {jvm.returncode}:\n{out}")
    return Run(0, out, "", wall, 0, grown)
