"""Sound inputs for each fuzz target to start from, and the inputs that once found something."""

import gzip
import re
import struct
import subprocess
import tempfile
from pathlib import Path

from support.jdk import BUILD, ROOT

HERE = Path(__file__).parent
TARGETS = sorted(path.name.removesuffix("_fuzz.c") for path in HERE.glob("*_fuzz.c"))
PLUGIN = BUILD / "test" / "libplugin_a.so"


def quoted_in(test):
    return [
        text.encode() for text in re.findall(r'"([^"\\\n]+)"', (ROOT / "test" / "unit" / test).read_text())
    ]


def unwind_tables():
    with tempfile.NamedTemporaryFile() as out:
        subprocess.run(["objcopy", "-O", "binary", "-j", ".eh_frame*", PLUGIN, out.name], check=True)
        return Path(out.name).read_bytes()


def seeds(target):
    sample = struct.pack("<IHH9Q", 9, 0, 80, 1, 1, 5, 5, 7, 3, 2**64 - 128, 2**63, 2**63)
    return {
        "options": lambda: quoted_in("recording/options_test.c"),
        "event": lambda: quoted_in("event/event_test.c"),
        "elf": lambda: [PLUGIN.read_bytes()],
        "cfi": lambda: [unwind_tables()],
        "perf_ring": lambda: [struct.pack("<3Q", 0, 0, 160) + 2 * sample],
        "collapsed": lambda: [
            b"[main tid=1];[a=b];p/A.f(I)V:12_[j];lib`a::b;sys_[k] 42\r\n# note\na;[lost] 0.5\n"
        ],
        "pprof": lambda: [
            gzip.decompress(path.read_bytes()) for path in (ROOT / "test/files/released").glob("*.pb.gz")
        ],
        "unwind": lambda: [bytes(range(start, 256)) for start in range(0, 256, 16)],
    }[target]()


def write_seeds(target, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(target)):
        (folder / f"seed-{number}").write_bytes(seed)


def findings(target):
    return sorted((HERE / "found").glob(f"{target}-*"))
