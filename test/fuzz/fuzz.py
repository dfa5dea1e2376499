"""Runs libFuzzer on each target for FUZZ_SECONDS, one on each core. A finding is left in test/fuzz/found."""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor

from support.jdk import BUILD, ROOT, SAME_LAYOUT, run

from .seeds import HERE, TARGETS, write_seeds

SECONDS = int(os.environ.get("FUZZ_SECONDS", "600"))


def fuzz(target):
    corpus = BUILD / "fuzz" / "corpus" / target
    write_seeds(target, corpus)
    flags = [f"-max_total_time={SECONDS}", "-timeout=10", "-use_value_profile=1", "-print_final_stats=1"]
    command = [
        *SAME_LAYOUT,
        BUILD / "fuzz" / target,
        *flags,
        f"-artifact_prefix={HERE}/found/{target}-",
        corpus,
    ]
    result = run(command, timeout=SECONDS + 120, cwd=ROOT)
    if result.status == 0:
        runs, edges = re.search(r"#(\d+)\s+DONE\s+cov: (\d+)", result.err).groups()
        print(f"{target}: no finding in {int(runs):,} runs, which reached {edges} edges", flush=True)
    else:
        print(
            f"{target}:",
            *[line for line in result.err.splitlines() if line[:1] != "#"][-60:],
            sep="\n",
            flush=True,
        )
    return result.status == 0


def main():
    (HERE / "found").mkdir(exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(fuzz, sys.argv[1:] or TARGETS))) else 1


if __name__ == "__main__":
    sys.exit(main())
