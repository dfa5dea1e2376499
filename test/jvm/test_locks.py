"""lock, against the waits that threads have timed themselves."""

from support.jdk import run

from .case import JDK, needs_jdk
from .test_waiting import VIRTUAL
from .tool import LONG, ToolCase, footprint, wait_for

LOCKS = "java/util/concurrent/locks"
CLASSES = {
    "enter": "Waits$Gate",
    "reentrant": f"{LOCKS}/ReentrantLock$NonfairSync",
    "reading": f"{LOCKS}/ReentrantReadWriteLock$NonfairSync",
    "stamped": f"{LOCKS}/StampedLock",
    "permit": "java/util/concurrent/Semaphore$NonfairSync",
}


class Locks(ToolCase):
    def assert_waits(self, stacks, owned=("enter", "reentrant", "reading")):
        for method, leaf in CLASSES.items():
            with self.subTest(method):
                own = stacks.having(f"Waits.{method}").where(lambda stack, leaf=leaf: stack[-1] == leaf)
                self.assert_true_amount(own, method)
                if method in owned:
                    self.assertGreater(own.having(f"[owner={method}-holder]").size(), own.size() * 0.9)
        others = stacks.where(lambda stack: "Condition" in stack[-1] or "CountDownLatch" in stack[-1])
        self.assertEqual(others.size(), 0)

    def test_each_kind_of_lock_with_its_class_and_owner(self):
        self.assert_waits(self.profile("lock,threads,total", "Waits", 1000, "locks"))

    def test_under_zgc_and_without_compressed_references(self):
        for flag in ("-XX:-UseCompressedOops", "-XX:+UseZGC"):
            with self.subTest(flag):
                if run([JDK.java, flag, "-version"]).status != 0:
                    self.skipTest(f"this JDK does not take {flag}")
                self.assert_waits(self.profile("lock,threads,total", flag, "Waits", 700, "locks"))

    def test_waits_shorter_than_the_interval_have_their_true_sum(self):
        stacks = self.profile("lock=26ms,total", "Waits", 2000, "locks")
        truth = sum(map(self.result.figure, CLASSES))
        self.assertAlmostEqual(stacks.size(), truth, delta=truth / 10)
        self.assertGreaterEqual(min(stacks.values()), 26_000_000)

    def test_attach_again_and_again_leaves_the_program_as_it_was(self):
        jvm = self.launch(None, "Waits", LONG, "locks")
        for _ in range(3):
            self.tool("-d", "300ms", "--lock", "1ms", "--simple", "-f", "out.collapsed", jvm.pid)
            leaves = set(self.stacks("out.collapsed").by(lambda stack: stack[-1]))
            self.assertLessEqual({name.rpartition("/")[2] for name in CLASSES.values()}, leaves)
        wait_for(lambda: footprint(jvm.pid) == 0)  # the keeper ends after it has told the tool
        self.assertEqual(jvm.output(), "")

    @needs_jdk(21)
    def test_virtual_threads(self):
        stacks = self.profile("lock,threads,total", *VIRTUAL, 3000, "locks")
        self.assert_waits(stacks, owned=("reentrant", "reading"))
        self.assertEqual(set(stacks.having("Waits.enter").roots()), {"[enter tid=0]"})
