"""Some seconds of the soak, under one collector. The seed is the JDK's version."""

import random

from jvm.case import JDK
from support.jdk import ROOT

from .case import SoakCase, collectors


class Short(SoakCase):
    def test_no_crash_and_no_hang(self):
        flags = collectors()[JDK.version % len(collectors())]
        program = ["Compile", ROOT / "demo", self.folder, 1]
        tally = self.soak(
            random.Random(JDK.version), flags, program, 1, lambda tally: tally["by signal"] > 2000
        )
        self.assertLess(tally["broken"], 0.02 * (tally["by signal"] + tally["otherwise"]))
