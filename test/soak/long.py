"""This JDK's part of `make soak`: SOAK_SAMPLES samples by signal, shared among its collectors."""

import os
import random
import time

from accuracy.programs import programs
from jvm.case import JDK

from .case import SoakCase, collectors

SAMPLES = int(os.environ["SOAK_SAMPLES"])
SEED = int(os.environ.get("SOAK_SEED") or time.time())
REAL = ["javac", "H2", "Clojure", "Rhino"]  # their main methods can be called again
MOST_GROWTH_MB = 48  # the JVM's compilers take and give back about as much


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
                self.assertLess(tally["MB"], MOST_GROWTH_MB)
