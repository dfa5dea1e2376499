"""Both are made from a clone, which is then deleted, and used from where they were not put."""

import os
import re
import shutil
import tarfile
import tempfile
import unittest
from pathlib import Path

from jvm.case import JDK, NO_PERF
from jvm.namespaces import mounted, needs_namespaces
from jvm.tool import LONG, ToolCase
from support.jdk import ROOT, run

# A make that runs the tests must not pass its folders on.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not re.match("BUILD$|MAKE|MFLAGS", name)}
TOP = Path(tempfile.mkdtemp(prefix="hwagent install "))
INSTALLED, UNPACKED = TOP / "installed", TOP / "unpacked"


def output_of(*command, **more):
    result = run(command, **{"env": ENVIRONMENT, "timeout": 900, **more})
    if result.status != 0:
        raise AssertionError(f"{command}: {result.out[-2000:]}{result.err[-2000:]}")
    return result.out


def setUpModule():
    unittest.addModuleCleanup(shutil.rmtree, TOP)
    with tempfile.TemporaryDirectory() as folder:
        origin, clone = Path(folder, "origin"), Path(folder, "clone")
        shutil.copytree(ROOT, origin, ignore=shutil.ignore_patterns("build", ".git"))
        git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for words in (["init"], ["add", "."], ["commit", "-m", "All"], ["clone", origin.as_uri(), clone]):
            output_of(*git, *words)
        output_of(
            "make", f"-j{os.cpu_count()}", "install", "PREFIX=/opt/hwagent", f"DESTDIR={TOP}/stage", cwd=clone
        )
        (TOP / "stage/opt/hwagent").rename(INSTALLED)
        output_of("make", "dist", cwd=clone)
        with tarfile.open(next(clone.glob("build/hwagent-*.tar.gz"))) as archive:
            archive.extractall(TOP)
        next(TOP.glob("hwagent-*")).rename(UNPACKED)


class Installed(ToolCase):
    prefix = INSTALLED

    def setUp(self):
        super().setUp()
        self.agent, self.tool_path = self.prefix / "lib/libhwagent.so", self.prefix / "bin/hwagent"

    def test_the_main_job_and_an_attach(self):
        self.java("event=cycles", "Busy", 300)
        self.assertEqual(len(list(self.folder.glob("hwagent-*.html"))), 1)
        self.assert_busy(self.sample(self.busy().pid))
        jvm = self.launch(None, "Waits", LONG, "locks")
        self.assertTrue(
            self.sample(jvm.pid, "-e", "lock").having("java/util/concurrent/locks/LockSupport.park")
        )

    def test_a_c_program_builds_with_pkg_config(self):
        source = self.folder / "status.c"
        source.write_text(
            '#include <hwagent.h>\nint main(void) { return !hwagent_event_check("no-such"); }\n'
        )
        script = 'eval cc status.c "$(pkg-config --cflags --libs hwagent)" && LD_LIBRARY_PATH=$0 ./a.out'
        environment = {**ENVIRONMENT, "PKG_CONFIG_PATH": str(self.prefix / "lib/pkgconfig")}
        output_of("sh", "-c", script, self.prefix / "lib", cwd=self.folder, env=environment)

    def test_only_the_entry_points_are_exported(self):
        declared = re.findall(r"\b(hwagent_\w+)\(", (self.prefix / "include/hwagent.h").read_text())
        entries = {"Agent_OnLoad", "Agent_OnAttach", "Java_hwagent_Native_bind", "hwagent_version", *declared}
        exported = output_of("nm", "-D", "--defined-only", "-j", self.agent).split()
        self.assertEqual(set(exported), entries - {"hwagent_alarm_callback"})


class Unpacked(Installed):
    prefix = UNPACKED

    def test_it_has_the_notices_of_what_is_linked_in(self):
        for name in ("libiberty", "libpfm4", "zlib1g"):
            self.assertIn("Copyright", (self.prefix / "share/doc/hwagent/notices" / name).read_text())

    def test_no_symbol_is_newer_than_glibc_2_17(self):
        shutil.unpack_archive(self.prefix / "share/java/hwagent.jar", self.folder, "zip")
        for program in (self.agent, self.tool_path, next(self.folder.rglob("libhwagent.so"))):
            versions = re.findall(r"GLIBC_2\.(\d+)", output_of("objdump", "-T", program))
            self.assertLessEqual(max(map(int, versions)), 17)
            headers = output_of("objdump", "-p", program)
            self.assertNotRegex(headers, "RPATH|RUNPATH")
            needed = re.findall(r"NEEDED\s+(\S+)", headers)
            self.assertEqual(
                [name for name in needed if not re.match(r"(libc|libdl|libpthread)\.|ld-", name)], []
            )

    @needs_namespaces
    def test_it_runs_on_glibc_2_17(self):
        old = Path(output_of(ROOT / "tools/get-sysroot").strip(), "lib64")
        loader = re.search(r"interpreter: (\S+)]", output_of("readelf", "-l", JDK.java))[1]
        on_old = mounted(f"mount --bind {old}/ld-2.17.so {loader}; export LD_LIBRARY_PATH={old}")
        if (trial := run([*on_old, JDK.java, "-version"])).status != 0:
            self.skipTest(f"this JDK does not run on glibc 2.17: {trial.err}")
        stacks = self.profile("interval=1ms,lib", "Busy", 300, prefix=[*NO_PERF, *on_old])
        self.assert_busy(stacks)
        jvm = self.busy(prefix=on_old)
        self.assertIn("libc-2.17.so", Path(f"/proc/{jvm.jvm}/maps").read_text())
        self.assert_busy(self.sample(jvm.jvm, "-e", "cpu", "-e", "wall", "-e", "lock"))
        self.assert_whole(self.stacks("out.wall.collapsed"), 0.9)
        self.assertIn("Events that this CPU's vendor", self.tool("list", prefix=on_old).out)
        self.assertNotIn("cannot be loaded", self.result.out)
