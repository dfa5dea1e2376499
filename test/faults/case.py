"""Steers the build of the agent that has faults.c in it."""

import ctypes
import mmap
import os

from jvm.case import NATIVES
from jvm.tool import ToolCase

ONCE, FROM_THEN_ON, ALLOCATIONS_FROM_THEN_ON = range(3)


class Control(ctypes.Structure):
    _fields_ = (
        *[
            (name, ctypes.c_int64)
            for name in ("countdown", "lasts", "failed", "blocks", "bytes", "read_odds", "wild_reads")
        ],
        ("last", ctypes.c_char * 32),
        ("has_come", ctypes.c_uint8 * (1 << 14)),
    )

    @classmethod
    def create(cls, folder):
        with open(folder / "faults", "w+b") as file:
            file.truncate(ctypes.sizeof(cls))
            return cls.from_buffer(mmap.mmap(file.fileno(), 0))

    def fail(self, number, lasts=ONCE):
        """Counts from 1."""
        ctypes.memset(self.has_come, 0, ctypes.sizeof(self.has_come))
        self.failed = 0
        self.lasts, self.countdown = lasts, number

    def heal(self):
        self.countdown = self.lasts = self.read_odds = 0


class FaultCase(ToolCase):
    # The allocator spoils what is freed.
    ENVIRONMENT = (*os.environ.items(), ("MALLOC_PERTURB_", "165"))

    def setUp(self):
        super().setUp()
        self.agent = NATIVES / "faults" / "libhwagent.so"
        self.control = Control.create(self.folder)
