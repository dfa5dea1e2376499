"""Each fuzz target takes its seeds, and every input that once found something."""

import tempfile
import unittest
from pathlib import Path

from support.jdk import BUILD, ROOT, SAME_LAYOUT, run

from .seeds import TARGETS, findings, write_seeds


class Findings(unittest.TestCase):
    def test_none_comes_back(self):
        for target in TARGETS:
            with self.subTest(target), tempfile.TemporaryDirectory() as folder:
                write_seeds(target, Path(folder))
                inputs = [*Path(folder).iterdir(), *findings(target)]
                result = run([*SAME_LAYOUT, BUILD / "test" / "fuzz" / target, *inputs], timeout=60, cwd=ROOT)
                self.assertEqual(result.status, 0, result.err)
                self.assertEqual(result.figure("inputs"), len(inputs))
