"""OTLP files, as the OpenTelemetry Collector's own package reads them."""

import functools
import json
import shutil
import socket
import subprocess
from pathlib import Path

from jvm.tool import ToolCase
from support.jdk import BUILD, run
from support.stacks import Stacks

PACKAGE = "go.opentelemetry.io/collector/pdata/pprofile@v0.167.0"


@functools.cache
def reader():
    folder = BUILD / "interop" / "otlp"
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(__file__).with_name("otlp") / "main.go", folder)
    (folder / "go.mod").write_text("module reader\n\ngo 1.27\n")
    for words in (["get", PACKAGE], ["mod", "tidy"], ["vet"], ["build", "-buildvcs=false"]):
        subprocess.run(["go", *words], cwd=folder, check=True, capture_output=True)
    return folder / "reader"


class Otlp(ToolCase):
    def read(self, name):
        result = run([reader(), self.folder / name])
        self.assertEqual(result.status, 0, result.err)
        report = json.loads(result.out)
        metrics = {
            kind: Stacks({tuple(stack.split(";")): weight for stack, weight in stacks.items()})
            for kind, stacks in report["metrics"].items()
        }
        return report["resource"], metrics

    def test_every_metric_with_its_stacks_lines_threads_and_labels(self):
        style = "threads,lines,dot,total,file=%e.collapsed,file=out.otlp"
        self.java(f"event=cpu,interval=1ms,wall,lock,alloc=8k,{style}", "Waits", 500, "locks", "busy")
        resource, metrics = self.read("out.otlp")
        self.assertEqual(
            list(metrics), ["alloc/bytes", "cpu/nanoseconds", "lock/nanoseconds", "wall/nanoseconds"]
        )
        for kind, stacks in metrics.items():
            self.assertGreater(stacks.size(), 0)
            self.assertEqual(stacks, self.stacks(f"{kind.partition('/')[0]}.collapsed"), kind)
        self.assertEqual((resource["service.name"], resource["host.name"]), ("Waits", socket.gethostname()))

    def test_a_large_converted_file_whose_dictionary_comes_in_parts(self):
        lines = (
            f"{';'.join(f'f{stack % (depth + 2)}' for depth in range(60))};g{stack} {stack + 1}\n"
            for stack in range(20000)
        )
        (self.folder / "in.collapsed").write_text("".join(lines))
        self.tool("convert", "--title", "shop", "in.collapsed", "out.otlp")
        resource, metrics = self.read("out.otlp")
        self.assertEqual(
            Stacks(metrics["samples/count"].by(lambda stack: stack[1:])), self.stacks("in.collapsed")
        )
        self.assertEqual(resource, {"service.name": "shop"})
        self.refused("diff", "diff", "in.collapsed", "in.collapsed", "diff.otlp")
