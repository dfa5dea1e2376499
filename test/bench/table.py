"""The rows of the table of costs."""

from statistics import median

NONE, FLOOR, OURS, PEER = "no agent", "empty handler", "hwagent", "async-profiler"


def goal_of(ratio, target):
    return "" if target is None else f"{target}" + ("" if ratio <= target else ", missed")


def pair_row(name, runs, figure, target=None):
    """Prints two medians, and the median of the ratios of neighbouring runs."""
    first, second = ([figure(result) for result in results] for results in runs.values())
    ratio = median(b / a for a, b in zip(first, second, strict=True))
    print_row(
        name,
        ["", "", f"{median(first):.1f}, {median(second):.1f}", "", f"{ratio:.2f}", goal_of(ratio, target)],
    )


def print_row(name, cells):
    print(f"| {name:<45} | " + " | ".join(f"{cell:>14}" for cell in cells) + " |", flush=True)


def verdict(added, target):
    ratio = added[OURS] / added[PEER]
    return [f"{ratio:.2f}", goal_of(ratio, target)]


def row(name, runs, figure, target=None):
    """Prints the median without an agent, and what each agent adds to it."""
    base = median(map(figure, runs[NONE])) if runs[NONE] else 0
    added = {who: median(map(figure, runs[who])) - base for who in runs if who != NONE}
    cells = [f"{added[who]:+.1f}" if who in added else "" for who in (FLOOR, OURS, PEER)]
    print_row(name, [f"{base:.1f}", *cells, *verdict(added, target)])
    return added
