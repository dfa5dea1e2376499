"""Walks recorded in this JVM are made again without it, as they were and with their memory corrupted."""

from support.jdk import SAME_LAYOUT, run

from .case import JDK, NATIVES, JvmCase


class Snapshots(JvmCase):
    def test_replay(self):
        self.agent = NATIVES / "librecord.so"
        programs = [["Stubs", 1000], *([["NamedVirtual", 1000, 100]] if JDK.version >= 21 else [])]
        for program in programs:
            with self.subTest(program):
                self.java("interval=200us", *program)
                result = run([*SAME_LAYOUT, NATIVES / "replay", self.folder / "snapshots"])
                self.assertEqual(result.status, 0, result.err)
                self.assertGreater(result.figure("snapshots"), 5)
                # The VM's other threads may change a word between two reads of one walk.
                self.assertGreaterEqual(result.figure("same"), result.figure("snapshots") - 2)
                self.assertGreater(result.figure("marked"), 0)
                self.assertLess(result.figure("mostReads"), 50_000_000)
