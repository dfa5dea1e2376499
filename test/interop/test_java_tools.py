"""The jar with JMH and with Maven."""

import json
import os
import re
from pathlib import Path

from jvm.case import JDK, needs_perf
from jvm.tool import ToolCase
from support import maven
from support.jdk import BUILD, JAR, ROOT, run

JMH = [
    "org.openjdk.jmh:jmh-core:1.37",
    "org.openjdk.jmh:jmh-generator-annprocess:1.37",
    "net.sf.jopt-simple:jopt-simple:5.0.4",
    "org.apache.commons:commons-math3:3.6.1",
]


@needs_perf
class Jmh(ToolCase):
    def jmh(self, profiler, *flags, **more):
        self.classes = ":".join(map(str, [self.folder / "classes", JAR, *map(maven.fetch, JMH)]))
        (self.folder / "classes").mkdir()
        processor = ["-processor", "org.openjdk.jmh.generators.BenchmarkProcessor"]
        source = Path(__file__).with_name("Bench.java")
        built = run(
            [
                JDK.home / "bin" / "javac",
                "-cp",
                self.classes,
                *processor,
                "-d",
                self.folder / "classes",
                source,
            ]
        )
        self.assertEqual(built.status, 0, built.err)
        times = [
            "-wi",
            1,
            "-i",
            2,
            "-w",
            "300ms",
            "-r",
            "300ms",
            "-foe",
            "true",
            "-rf",
            "json",
            "-rff",
            "out.json",
        ]
        return self.java(None, "org.openjdk.jmh.Main", "-prof", profiler, *times, *flags, **more)

    def test_a_graph_of_the_measured_iterations_and_counters_for_each_operation(self):
        self.jmh("hwagent", "-f", 1)
        for result in json.loads((self.folder / "out.json").read_text()):
            pages = int(result["params"]["pages"])
            (faults,) = (
                metric for name, metric in result["secondaryMetrics"].items() if "page-faults" in name
            )
            self.assertAlmostEqual(faults["score"], pages * 1.1, delta=pages * 0.2)
            (page,) = (self.folder / "hwagent").glob(f"sample.Bench.faults-*-{pages}.html")
            self.tool("convert", page.with_suffix(".pb.gz"), f"{pages}.collapsed")
            self.assertGreater(self.stacks(f"{pages}.collapsed").having("sample/Bench.measured").size(), 0)
            self.assertEqual(self.stacks(f"{pages}.collapsed").having("sample/Bench.warming").size(), 0)

    def test_options_and_forks(self):
        self.jmh("hwagent:dir=a b;wall=1ms;count=minor-faults", "-f", 2, "-p", "pages=10")
        self.assertEqual(len(list((self.folder / "a b").glob("*.html"))), 2)
        self.assertIn("wall every 1 ms", self.result.out)
        self.assertEqual(set(re.findall(r"faults:([\w-]+)", self.result.out)), {"minor-faults"})


class Maven(ToolCase):
    def test_the_jar_is_installed_with_its_pom_sources_and_javadoc(self):
        extras = [f"{BUILD}/hwagent{ending}" for ending in ("-sources.jar", "-javadoc.jar")]
        install = ["install-maven", f"MAVEN_FLAGS=-DlocalRepositoryPath={self.folder}"]
        for targets, environment in ((extras, os.environ), (install, maven.environment())):
            own = {name: value for name, value in environment.items() if not name.startswith("MAKE")}
            result = run(["make", "-C", ROOT, f"BUILD={BUILD}", *targets], env=own)
            self.assertEqual(result.status, 0, result.out + result.err)
        (jar,) = self.folder.glob("hwagent/hwagent/*/hwagent-*[0-9].jar")
        self.assertEqual(jar.read_bytes(), JAR.read_bytes())
        self.assertIn("<optional>true", jar.with_suffix(".pom").read_text())
        self.assertEqual(
            len(list(jar.parent.glob("*-sources.jar")) + list(jar.parent.glob("*-javadoc.jar"))), 2
        )
