import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support.jdk import ROOT, run

UNSAFE = """
#include <stdlib.h>
void *allocates(void) { return malloc(1); }
int hoards(int i) { volatile char big[9000]; big[i] = 1; return big[0]; }
int recurses(int i) { return i < 2 ? i : recurses(i - 1) + recurses(i - 2); }
int enters(int i) { return recurses(i); }
"""


class Docs(unittest.TestCase):
    def test_the_tests_that_the_docs_name_exist(self):
        page = (ROOT / "docs" / "reliability.md").read_text().partition("## The tests")[2]
        named = set(re.findall(r"`(\w+)`", " ".join(re.findall(r"\|[^|\n]*\|\n", page))))
        sources = " ".join(
            path.read_text() for kind in ("test_*.py", "*_test.c") for path in (ROOT / "test").rglob(kind)
        )
        self.assertGreater(len(named), 40)
        self.assertEqual(named - set(re.findall(r"(?:def test_|class |TEST\()(\w+)", sources)), set())


class Checks(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def complaints(self, tool, argument):
        result = run([sys.executable, ROOT / "tools" / tool, argument])
        self.assertEqual(result.status, 1)
        return result.err

    def test_unsafe_handler_code_is_refused(self):
        (self.folder / "bad.sig.c").write_text(UNSAFE)
        subprocess.run(["gcc", "-fcallgraph-info=su", "-c", "bad.sig.c"], cwd=self.folder, check=True)
        complaints = self.complaints("check_signal_safety.py", self.folder / "bad.sig.o")
        for complaint in ("may not use malloc", "recurses is recursive", "over the limit"):
            self.assertIn(complaint, complaints)

    def test_an_upward_include_is_refused(self):
        (self.folder / "base").mkdir()
        (self.folder / "base" / "bad.c").write_text('#include "os/clock.h"\n')
        self.assertIn("base may not include os", self.complaints("check_layers.py", self.folder))
