"""The base of the JVM tests: each has a folder of its own, and can profile a workload in it."""

import functools
import math
import os
import re
import resource
import shutil
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

from support.jdk import AGENT, BUILD, Jdk, run
from support.stacks import Stacks, is_broken

JDK = Jdk()
IN_GUEST = "IN_GUEST" in os.environ
NATIVES = BUILD / "test"
LIBCOUNTED = NATIVES / "libcounted.so"
COUNTED = [f"-Dlib={LIBCOUNTED}", "Counted"]
PRELOAD = {**os.environ, "LD_PRELOAD": str(LIBCOUNTED)}  # so that its symbols are there when the agent starts
NOBODY = [NATIVES / "restrict", "--nobody"]
NO_PERF = [NATIVES / "restrict", "--block-perf"]
SUMMARY = re.compile(r"(\S+) every ([^:]+?) by ([^:]+): (\d+) samples, (\d+) lost, (\d+) broken[^;\n]*")


@functools.cache
def probe(options):
    """What the agent says to these options, for the user who runs the tests."""
    with tempfile.TemporaryDirectory() as folder:
        return run([JDK.java, f"-agentpath:{AGENT}={options}", "-version"], cwd=folder).err


def has_kernel_perf():
    return "by perf" in probe("event=cpu")


needs_perf = unittest.skipUnless("by perf" in probe("alluser"), "perf_event_open is not permitted here")
needs_kernel = unittest.skipUnless(has_kernel_perf(), "sampling in kernel mode is not permitted here")


HAS_PMU = "cycles every" in probe("event=cycles")


def needs_jdk(version):
    return unittest.skipUnless(JDK.version >= version, f"needs JDK {version} or later")


class JvmCase(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="hwagent-test-"))
        self.folder.chmod(0o777)
        self.addCleanup(shutil.rmtree, self.folder)
        self.agent, self.classes = AGENT, JDK.classes

    def share_with_nobody(self):
        """Copies what a run needs to where any user can read it."""
        if run([*NOBODY, JDK.java, "-version"]).status != 0:
            self.skipTest(f"another user cannot run {JDK.java}")
        self.agent = shutil.copy(AGENT, self.folder)
        self.classes = shutil.copytree(JDK.classes, self.folder / "classes")
        subprocess.run(["chmod", "-R", "a+rX", self.folder], check=True)

    def java_agent(self, name):
        """The flag that makes a workload a Java agent."""
        jar = self.folder / f"{name}.jar"
        with zipfile.ZipFile(jar, "w") as archive:
            manifest = f"Premain-Class: {name}\nCan-Redefine-Classes: true\nCan-Retransform-Classes: true\n"
            archive.writestr("META-INF/MANIFEST.MF", manifest)
        return f"-javaagent:{jar}"

    def command(self, options, *program, prefix=()):
        agent = [] if options is None else [f"-agentpath:{self.agent}={options}"]
        native_access = ["--enable-native-access=ALL-UNNAMED"] if JDK.version >= 22 else []
        return [*prefix, JDK.java, *agent, *native_access, "-cp", self.classes, *program]

    def java(self, options, *program, prefix=(), status=0, **more):
        self.result = run(self.command(options, *program, prefix=prefix), **{"cwd": self.folder, **more})
        self.assertEqual(self.result.status, status, self.result.out + self.result.err)
        return self.result

    def profile(self, options, *program, **more):
        self.java(f"{options},file=out.collapsed", *program, **more)
        return Stacks.read(self.folder / "out.collapsed")

    def messages(self):
        return [line for line in self.result.err.splitlines() if line.startswith("hwagent: ")]

    def summary(self):
        return SUMMARY.search(self.result.err)

    def summaries(self):
        return list(SUMMARY.finditer(self.result.err))

    def coverage(self):
        return float(re.search(r"covering ([\d.]+)% of the process's CPU time", self.result.err)[1]) / 100

    def assert_share(self, count, total, truth, slack=0.02):
        """Within five standard deviations of the sampling error, and the slack."""
        self.assertGreater(total, 50)
        self.assertAlmostEqual(count / total, truth, delta=5 * math.sqrt(truth * (1 - truth) / total) + slack)

    def assert_true_amount(self, stacks, name, share=0.1):
        """Within that share of what the program has printed under the name."""
        truth = self.result.figure(name)
        self.assertAlmostEqual(stacks.size(), truth, delta=truth * share, msg=name)

    def assert_nearly_all(self, stacks, wanted, share=0.99):
        self.assertGreater(stacks.size(), 30)
        others = stacks.where(lambda stack: not wanted(stack))
        self.assertLessEqual(others.size(), max(2, stacks.size() * (1 - share)), others.most_common(3))

    def assert_whole(self, stacks, share=0.998):
        self.assert_nearly_all(stacks, lambda stack: not is_broken(stack), share)


def limits(**wanted):
    """A preexec_fn that lowers resource limits, soft and hard."""

    def lower():
        for name, value in wanted.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name.upper()}"), (value, value))

    return lower
