"""This JDK's part of `make soak`: SOAK_SAMPLES samples by signal, shared among its collectors."""

import os
import random
import time

from accuracy.programs import programs
from faults.case import FaultCase
from jvm.case import JDK
from support.jdk import ROOT

from .case import SoakCase, collectors

SAMPLES = int(os.environ["SOAK_SAMPLES"])
SEED = int(os.environ.get("SOAK_SEED") or time.time())
REAL = ["javac", "H2", "Clojure", "Rhino"]  # their main methods can be called again


class Long(SoakCase):
    def test_each_collector(self):
        for number, flags in enumerate(collectors()):
            name = REAL[(SEED + JDK.version + number) % len(REAL)]
            with self.subTest(flags=flags, program=name, seed=SEED):
                jars, program = programs(JDK, self.folder)[name]()
                self.classes = os.pathsep.join(map(str, [JDK.classes, *jars]))
                chance = random.Random(f"{SEED} {JDK.version} {number}")
                tally = self.soak(
                    chance, flags, program, 6, lambda tally: tally["by signal"] >= SAMPLES / len(collectors())
                )
                print(f"\nJDK {JDK.version} {' '.join(flags)} {name}: {dict(tally)}", end=" ", flush=True)


class Counted(FaultCase, SoakCase):
    """Under this workload the JVM grows by itself, so the agent's memory is counted in a build that can."""

    launches = ("idle",)

    def look(self, pid):
        return {**super().look(pid), "agent's kB": self.control.bytes // 1024}

    def test_its_memory_is_flat(self):
        program = ["Compile", ROOT / "demo", self.folder, 1]
        tally = self.soak(
            random.Random(SEED), [], program, 1, lambda tally: tally["by signal"] >= SAMPLES / 10
        )
        print(f"\nJDK {JDK.version}, counted: {dict(tally)}", end=" ", flush=True)
        # It keeps the names of the JVM's stubs.
        self.assertLess(tally["agent's kB"], 32)
