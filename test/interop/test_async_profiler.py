"""Both profilers in one JVM, whichever comes first, with the same signal or not."""

from jvm.case import NO_PERF
from jvm.tool import ToolCase
from support import maven


class Beside(ToolCase):
    def test_each_has_the_true_time(self):
        options = "start,event=ctimer,interval=10ms,total,collapsed,file=peer.txt"
        peer = f"-agentpath:{maven.async_profiler()[1]}={options}"
        ours = f"-agentpath:{self.agent}=total,file=out.collapsed"
        for flags in ([peer, ours], [ours, peer]):
            for prefix in ((), NO_PERF):
                with self.subTest(first=flags[0], prefix=prefix):
                    self.java(None, *flags, "Busy", 2000, prefix=prefix)
                    own, its = (
                        self.stacks(name).having("Busy.main").size() for name in ("out.collapsed", "peer.txt")
                    )
                    self.assertGreater(own, 0.3e9)
                    self.assertAlmostEqual(its / own, 1, delta=0.25)
