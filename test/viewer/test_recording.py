"""The page of a real recording shows the same numbers as its collapsed stacks."""

from collections import Counter

from jvm.case import JDK
from support.stacks import Stacks

from .case import PageCase, number


class Recording(PageCase):
    def record(self, options, *program):
        stacks = self.profile(f"interval=1ms,file=out.html,{options}", *program)
        self.open()
        return stacks

    def test_every_stack_with_its_thread_lines_and_inlined_frames(self):
        stacks = self.record("threads,lines", "Stubs", 700)
        self.assertEqual(self.exported(), stacks)
        self.assertEqual(self.samples(0.5, 0)[:2], ("all", stacks.size()))
        self.assertEqual(self.browser.text("#title"), "Stubs 700")
        self.assertIn(f"JDK {JDK.version}" if JDK.version > 8 else "JDK", self.browser.text("#run"))
        self.assertRegex(self.browser.text("#quality"), f"{stacks.size()} samples.*covering")
        self.assertLessEqual(
            {"interpreted", "C1", "inlined", "native", "JVM"},
            set(self.browser.of("#legend span", "it.textContent")),
        )

    def test_a_method_with_its_lines(self):
        stacks = self.record("lines,include=Shares.burn,exclude=[compiling]", "Shares", "split", 700)
        self.browser.press("l")
        self.assertEqual(
            self.samples(0.3, 2)[:2], ("Shares.first", stacks.where(lambda stack: "first" in stack[1]).size())
        )
        self.point(0.3, 1)
        self.browser.press("i")
        lines = Counter({f"line {frame.partition(':')[2]}": size for frame, size in stacks.roots().items()})
        shown = self.table("#details [id=lines]")
        self.assertEqual({row[0]: number(row[2].removesuffix(" ms")) for row in shown}, lines)
        self.assertEqual(shown[0][0], lines.most_common(1)[0][0])

    def test_the_timeline_tells_early_from_late(self):
        self.record("include=Renamed.as*,exclude=[compiling]", "Renamed")
        box = self.browser.box("#timeline")
        bars = self.browser.of("#timeline", "[...it.getContext('2d').getImageData(0, 33, it.width, 1).data]")[
            0
        ][3::4]
        first, last = (
            function(x for x, alpha in enumerate(bars) if alpha) + box["x"] for function in (min, max)
        )
        for begin, end, name in (
            (first, first + (last - first) / 4, "asMain"),
            (last, last - (last - first) / 4, "asOther"),
        ):
            self.browser.drag(begin, box["y"] + 10, end)
            self.assertEqual({stack[1] for stack in self.exported()}, {f"Renamed.{name}"})

    def test_states_owners_and_classes(self):
        for event, kinds in (("lock", {"class"}), ("wall", {"native", "JVM"})):
            stacks = self.record(f"{event},threads", "Waits", 300, "locks", "busy")
            unlabelled = stacks.by(lambda stack: tuple(name for name in stack if "[owner=" not in name))
            self.assertEqual(self.exported(), Stacks(unlabelled))
            self.assertLessEqual(kinds, set(self.browser.of("#legend span", "it.textContent")))

    def test_names_are_only_text(self):
        title = "</script><img src=x onerror=alert(1)><!--"
        stacks = self.record(f'threads,include=K*,exclude=[compiling],title="{title}"', "Names", "script")
        self.assertEqual(self.browser.text("#title"), title)
        self.assertEqual(self.samples(0.5, 0)[1], stacks.size())
        self.assertRegex(self.point(0.5, 1)[0], r"^T</script>Z tid=")
