"""Many machines: Spark's executors each write a profile, and the tool merges them."""

import os
import socket
import subprocess
from pathlib import Path

from jvm.case import JDK
from jvm.tool import ToolCase, processes, wait_for
from support import maven
from support.jdk import BUILD, run

POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>x</groupId><artifactId>x</artifactId><version>1</version>
<dependencies><dependency><groupId>org.apache.spark</groupId><artifactId>spark-core_2.13</artifactId>
<version>4.3.0</version></dependency></dependencies></project>"""


def spark_home():
    home = BUILD / "interop" / "spark"
    if not (home / "RELEASE").exists():
        home.mkdir(parents=True, exist_ok=True)
        (home / "pom.xml").write_text(POM)
        command = ["mvn", "-q", "-B", "dependency:copy-dependencies", "-DoutputDirectory=jars"]
        subprocess.run(command, cwd=home, check=True, env=maven.environment())
        (home / "RELEASE").touch()
    return home


class Spark(ToolCase):
    def test_the_executors_of_a_local_cluster_become_one_graph(self):
        if JDK.version < 17:
            self.skipTest("Spark 4 needs JDK 17 or later")
        home = spark_home()
        self.classes = f"{self.folder}:{home}/jars/*"
        built = run(
            [
                JDK.home / "bin" / "javac",
                "-cp",
                self.classes,
                "-d",
                self.folder,
                Path(__file__).with_name("Job.java"),
            ]
        )
        self.assertEqual(built.status, 0, built.err)
        agent = f"-agentpath:{self.agent}=file={self.folder}/executor-%h-%p.pb.gz"
        settings = {
            "master": "local-cluster[2,1,512]",
            "executor.memory": "512m",
            "executor.extraJavaOptions": agent,
            "executor.extraClassPath": self.folder,
            "scheduler.minRegisteredResourcesRatio": 1,
            "cores.max": 2,
            "driver.host": "127.0.0.1",
            "ui.enabled": "false",
            "local.dir": self.folder,
        }
        flags = [f"-Dspark.{name}={value}" for name, value in settings.items()]
        flags.append("--add-opens=java.base/sun.nio.ch=ALL-UNNAMED")
        local = {
            "SPARK_HOME": str(home),
            "SPARK_SCALA_VERSION": "2.13",
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
        }
        self.java(None, *flags, "Job", env={**os.environ, **local, "JAVA_HOME": str(JDK.home)})
        wait_for(lambda: not processes(lambda words: agent in words))

        files = sorted(self.folder.glob(f"executor-{socket.gethostname()}-*.pb.gz"))
        self.assertEqual(len(files), 2)
        self.tool("convert", *files, "-f", "all.html", "-f", "all.pb.gz", "-f", "all.collapsed")
        parts = []
        for file in files:
            self.tool("convert", file, "-f", "one.collapsed")
            parts.append(self.stacks("one.collapsed").having("Job.burn").size())
        self.assertGreater(min(parts), 5)
        self.assertEqual(self.stacks("all.collapsed").having("Job.burn").size(), sum(parts))
        tags = run(["go", "tool", "pprof", "-tags", self.folder / "all.pb.gz"]).out
        for file in files:
            self.assertIn(
                f"{socket.gethostname()}:{file.name.removesuffix('.pb.gz').rpartition('-')[2]}", tags
            )
