"""Fails if a folder of src includes another that is not in a lower layer. Usage: check_layers.py SRC"""

import re
import sys
from pathlib import Path

LAYERS: list[list[str]] = [
    ["arch"],
    ["base"],
    ["os", "profile"],
    ["native", "hotspot", "format", "viewer", "channel"],
    ["event", "import"],
    ["perf", "unwind"],
    ["sampler"],
    ["java"],
    ["watch"],
    ["engine"],
    ["recording", "attach", "counting"],
    ["agent", "cli"],
]
LAYER_OF: dict[str, int] = {folder: number for number, folders in enumerate(LAYERS) for folder in folders}


def faults(source: Path) -> list[str]:
    found = []
    for path in sorted(source.rglob("*.[ch]")):
        own = path.relative_to(source).parts[0]
        if own not in LAYER_OF:
            found.append(f"{path}: {own} is in no layer")
            continue
        for other in re.findall(r'^#include "([^/"]+)/', path.read_text(), re.MULTILINE):
            if other != own and LAYER_OF.get(other, len(LAYERS)) >= LAYER_OF[own]:
                found.append(f"{path}: {own} may not include {other}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
