"""Fails if the code that runs in signal handlers calls what it must not, or may use too much stack.

Usage: check_signal_safety.py OBJECT...  Each was compiled with -fcallgraph-info=su.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

# Go and Rust threads take signals on alternate stacks of 8 kB and more, which also hold the kernel's frame.
STACK_LIMIT = 3584
INDIRECT = "__indirect_call"

ALLOWED: set[str] = {
    # Async-signal-safe by POSIX.
    *"clock_gettime fcntl memcmp memcpy memmove memset pthread_sigmask raise strlen".split(),
    *"_longjmp _setjmp sigaddset sigemptyset sigismember".split(),
    # Plain system calls.
    *"ioctl mmap munmap prctl sched_getcpu syscall".split(),
    # These read the thread's own control block, and take no lock.
    *"__errno_location pthread_getspecific".split(),
    # From the compiler and the linker.
    *"_GLOBAL_OFFSET_TABLE_ __ehdr_start _end __stack_chk_fail".split(),
    *"__start_guarded_loads __stop_guarded_loads".split(),
}


def undefined_symbols(objects: list[str]) -> set[str]:
    with tempfile.NamedTemporaryFile() as merged:
        subprocess.run(["ld", "-r", "-o", merged.name, *objects], check=True)
        listing = subprocess.run(["nm", "-u", merged.name], check=True, capture_output=True, text=True).stdout
    return {line.split()[-1] for line in listing.splitlines()}


class CallGraph:
    def __init__(self, objects: list[str]) -> None:
        self.frames: dict[str, int] = {}
        self.calls: dict[str, set[str]] = {}
        self.faults: set[str] = set()
        text = "".join(Path(name).with_suffix(".ci").read_text() for name in objects)
        for name, size, kind in re.findall(r'title: "([^"]+)" label: "[^"]*\\n(\d+) bytes \(([^)]+)\)', text):
            self.frames[name] = int(size)
            if kind == "dynamic":
                self.faults.add(f"{name} has a frame of no fixed size")
        for caller, callee in re.findall(r'sourcename: "([^"]+)" targetname: "([^"]+)"', text):
            self.calls.setdefault(caller, set()).add(callee)
        # What nothing calls by name is reached through a pointer, or from outside.
        self.entries = set(self.frames) - set().union(*self.calls.values())

    def deepest(self, name: str, path: tuple[str, ...] = ()) -> tuple[int, tuple[str, ...]]:
        """The most stack that a call can take, and the calls that take it."""
        if name in path:
            self.faults.add(f"{name} is recursive")
            return 0, path
        path = (*path, name)
        callees = self.calls.get(name, set())
        if INDIRECT in callees:
            # The handler itself may call any filter. What is called through a pointer after that calls none.
            reachable = {entry for entry in self.entries if len(path) == 1 or self.is_leaf(entry)}
            callees = callees - {INDIRECT} | reachable - set(path)
        size, chain = max(
            (self.deepest(callee, path) for callee in callees if callee in self.frames), default=(0, path)
        )
        return self.frames[name] + size, chain

    def is_leaf(self, name: str, seen: frozenset[str] = frozenset()) -> bool:
        """Whether it follows no pointer."""
        callees = self.calls.get(name, set()) - seen
        return INDIRECT not in callees and all(self.is_leaf(callee, seen | {name}) for callee in callees)


def main(objects: list[str]) -> str | None:
    graph = CallGraph(objects)
    size, chain = max((graph.deepest(entry) for entry in graph.entries), default=(0, ()))
    faults = [f"a signal handler may not use {name}" for name in undefined_symbols(objects) - ALLOWED] + list(
        graph.faults
    )
    if size > STACK_LIMIT:
        faults.append(f"{size} bytes of stack is over the limit of {STACK_LIMIT}: {' > '.join(chain)}")
    print(f"signal handlers use at most {size} bytes of stack")
    return "\n".join(sorted(faults)) or None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
