"""Runs the Python tests in the given folders or modules, and prints one closing line."""

import sys
import time
import unittest
from pathlib import Path


class TimedResult(unittest.TextTestResult):
    def startTest(self, test):
        self.began = time.monotonic()
        super().startTest(test)

    def addSuccess(self, test):
        self.stream.write(f"{time.monotonic() - self.began:.1f} s, ")
        super().addSuccess(test)


def main():
    loader = unittest.defaultTestLoader
    suites = [
        loader.discover(name, top_level_dir=".") if Path(name).is_dir() else loader.loadTestsFromName(name)
        for name in sys.argv[1:]
    ]
    runner = unittest.TextTestRunner(verbosity=2, stream=sys.stdout, resultclass=TimedResult)
    result = runner.run(unittest.TestSuite(suites))
    failed = len({getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors})
    skipped = len(result.skipped)
    print(f"{max(result.testsRun - failed - skipped, 0)} passed, {failed} failed, {skipped} skipped")
    return 0 if result.wasSuccessful() and result.testsRun else 1


if __name__ == "__main__":
    sys.exit(main())
