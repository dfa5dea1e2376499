"""Boots an aarch64 Linux whose PMU is emulated, and runs a shell command in the test folder there.

Usage: guest.py COMMAND  It exits with the command's status.

The guest has Debian 12's kernel, 6.1, and no disk or network. Its memory holds Debian's Python, its JDK
of the version in JAVA_HOME, this checkout's tests, and what was built for it. Its clock follows its
instructions, two nanoseconds each, so the host's load does not show in it.
"""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from support.jdk import BUILD, ROOT, Jdk

from .debian import Suite

GUEST = BUILD / "guest"
OLDEST = "bookworm"
SUITES = {8: "sid", 11: "sid", 17: OLDEST, 21: "trixie", 25: "trixie"}
TOOLS = ["busybox-static", "dash", "coreutils", "python3", "binutils", "libcmocka0", "libstdc++6", "zlib1g"]
UNUSED = ["usr/share/doc", "usr/share/man", "usr/share/locale", "usr/lib/*/gconv", "usr/lib/jvm/*/jmods"]
# It passes for a Cortex-A57 too, whose events libpfm4 knows.
SIGNING_CPU = "max,pauth-impdef=on,sve=off,midr=0x411fd070"
SECONDS_ALLOWED = 1200

INIT = """#!/busybox sh
/busybox --install -s /tools
export PATH=/usr/bin:/tools HOME=/tmp LANG=C.UTF-8 BUILD=/checkout/build JAVA_HOME={home} IN_GUEST=1
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t tracefs tracefs /sys/kernel/tracing
echo 1 > /proc/sys/kernel/perf_user_access
echo 2 > /proc/sys/kernel/perf_event_paranoid
echo 0 > /proc/sys/kernel/perf_cpu_time_max_percent
cd /checkout/test
sh -c {command}
echo "guest status $?"
poweroff -f
"""


def archive(folder, file):
    subprocess.run("find . | cpio --quiet -o -H newc -R 0:0", shell=True, check=True, cwd=folder, stdout=file)


def kernel():
    image = GUEST / "vmlinuz"
    if not image.exists():
        suite = Suite(OLDEST)
        with tempfile.TemporaryDirectory() as folder:
            suite.unpack(suite.dependencies("linux-image-cloud-arm64"), Path(folder))
            shutil.move(next(Path(folder).glob("boot/vmlinuz-*")), image)
    return image


def system(version):
    """An archive of the JDK and the tools."""
    image = GUEST / f"system-{version}.cpio"
    if image.exists():
        return image
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        root.chmod(0o755)
        for folder in ("usr/bin", "usr/sbin", "usr/lib", "proc", "sys", "dev", "tmp", "tools"):
            (root / folder).mkdir(parents=True)
        (root / "tmp").chmod(0o1777)
        for folder in ("bin", "sbin", "lib"):
            (root / folder).symlink_to(f"usr/{folder}")
        suite = Suite(SUITES[version])
        jdk = [f"openjdk-{version}-{part}-headless" for part in ("jre", "jdk")]
        suite.unpack(suite.closure(TOOLS) + jdk, root)
        (root / "usr/bin/busybox").rename(root / "busybox")
        for pattern in UNUSED:
            for path in root.glob(pattern):
                shutil.rmtree(path)
        with open(image.with_suffix(".part"), "wb") as file:
            archive(root, file)
    return image.with_suffix(".part").rename(image)


def add_checkout(root, jdk, command):
    build = root / "checkout/build"
    shutil.copytree(ROOT / "test", root / "checkout/test")
    shutil.copytree(GUEST / "build/test", build / "test")
    for name in ("libhwagent.so", "hwagent"):
        shutil.copy(GUEST / "build" / name, build)
    shutil.copytree(jdk.classes, build / f"classes/{jdk.version}")
    home = f"/usr/lib/jvm/java-{jdk.version}-openjdk-arm64"
    (root / "init").write_text(INIT.format(home=home, command=shlex.quote(command)))
    (root / "init").chmod(0o755)
    root.chmod(0o755)


def main(command):
    jdk = Jdk()
    version = jdk.version
    if version not in SUITES:
        return f"Debian has no JDK {version} for the guest: set JAVA_HOME to one of {list(SUITES)}."
    with tempfile.TemporaryDirectory() as root, tempfile.NamedTemporaryFile() as memory:
        add_checkout(Path(root), jdk, command)
        with open(system(version), "rb") as file:
            shutil.copyfileobj(file, memory)
        memory.flush()
        archive(root, memory)
        qemu = [
            "timeout",
            "--foreground",
            str(SECONDS_ALLOWED),
            "qemu-system-aarch64",
            "-M",
            "virt",
            "-m",
            "3G",
        ]
        qemu += ["-cpu", SIGNING_CPU if SUITES[version] != OLDEST else "cortex-a57,pmu=on"]
        qemu += ["-icount", "shift=1,sleep=off", "-nic", "none", "-no-reboot"]
        qemu += ["-display", "none", "-monitor", "none", "-serial", "stdio"]
        qemu += ["-kernel", kernel(), "-initrd", memory.name, "-append", "console=ttyAMA0 quiet panic=-1"]
        status = "The guest ended before its command did."
        with subprocess.Popen(
            qemu, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, errors="replace"
        ) as guest:
            for line in guest.stdout:
                if ending := re.fullmatch(r"guest status (\d+)\n", line):
                    status = int(ending[1])
                elif isinstance(status, str):
                    print(line, end="", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
