"""How often corroboration is right, through a real server, beside other ways to aggregate.

    uv run --group bench python -m benchmarks.accuracy FOLDER [--clones SET] [--ask SET]

FOLDER has a folder for each set, with `observations.csv` (source, subject, value and perhaps
confidence) and `truth.csv` (subject, value). Each set is imported to a fresh board with the
default settings. The server never sees the truth.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from random import Random
from statistics import fmean

import anyio

from benchmarks import accuracy_peers as peers
from benchmarks.accuracy_questions import BUDGET, replay
from benchmarks.common import fresh_daemon

CLONES = 10
HEADINGS = [
    "Last write",
    "Majority",
    "Dawid-Skene",
    "Blackboard",
    "Promotions right",
    "Topics promoted",
]


async def best_findings(daemon, name):
    async with daemon.connect(name) as board:
        return [finding async for finding in board.findings(best=True)]


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    # The server folds case and space, so the other methods get the same help.
    return [row | {"value": fold(row["value"])} for row in rows]


def fold(value):
    return " ".join(str(value).casefold().split())


def share_right(best, truth):
    """A tie counts as a fair draw among its values."""
    if best is None:
        return None
    return fmean(
        (value in best[s]) / len(best[s]) if s in best else 0 for s, value in truth.items()
    )


def measure(daemon, board, rows, truth):
    """The figures under `HEADINGS`, and each topic's best confidence and whether it was right."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "observations.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        command = [sys.executable, "-m", "blackboard", "import", path, "--board", board]
        subprocess.run(command, env=daemon.env, stdout=subprocess.DEVNULL, check=True)
    best = [each for each in anyio.run(best_findings, daemon, board) if each.subject in truth]
    right = {each.subject: fold(each.value) == truth[each.subject] for each in best}
    promoted = [right[each.subject] for each in best if each.status == "promoted"]
    others = (peers.last_write, peers.majority, peers.dawid_skene)
    figures = [
        *(share_right(method(rows), truth) for method in others),
        sum(right.values()) / len(truth),
        fmean(promoted) if promoted else None,
        len(promoted) / len(truth),
    ]
    return figures, [(each.confidence, right[each.subject]) for each in best]


def with_clones(rows, truth, *, declared):
    """Adds exact copies of the least accurate among the sources that answer often."""
    results = defaultdict(list)
    for row in rows:
        if row["subject"] in truth:
            results[row["source"]].append(row["value"] == truth[row["subject"]])
    often = max(map(len, results.values())) / 2
    worst = min((s for s in results if len(results[s]) > often), key=lambda s: fmean(results[s]))
    rows = [row | {"group": worst if declared and row["source"] == worst else ""} for row in rows]
    originals = [row for row in rows if row["source"] == worst]
    rows += [row | {"source": f"clone-{n}"} for n in range(CLONES) for row in originals]
    Random(0).shuffle(rows)
    return rows


def load(folder):
    truth = {row["subject"]: row["value"] for row in read(folder / "truth.csv")}
    return read(folder / "observations.csv"), truth


def show(name, figures):
    cells = ["" if figure is None else f"{100 * figure:.1f}" for figure in figures]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def means(table):
    """Accuracy is averaged only for a method that ran on every set, so that means compare."""
    *accuracies, right, promoted = zip(*table, strict=True)
    right = [share for share in right if share is not None]
    return [
        *(None if None in column else fmean(column) for column in accuracies),
        fmean(right) if right else None,
        fmean(promoted),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="SET", help="measure these sets alone")
    parser.add_argument(
        "--clones", nargs="+", metavar="SET", default=[], help="add clones to these"
    )
    parser.add_argument("--ask", nargs="+", metavar="SET", default=[], help="replay through ask")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="save the calibration plot")
    options = parser.parse_args()
    sets = {path.parent.name: path.parent for path in sorted(options.folder.glob("*/truth.csv"))}
    if not sets:
        parser.error(f"{options.folder} has no folder with a truth.csv in it")
    if unknown := {*(options.only or ()), *options.clones, *options.ask} - sets.keys():
        parser.error(f"no set is named {min(unknown)}; there are {', '.join(sets)}")

    print(f"| Set | {' | '.join(HEADINGS)} |\n|---|{'--:|' * len(HEADINGS)}")
    table, leaders = [], []
    with fresh_daemon() as daemon:
        for index, name in enumerate(options.only or sets):
            figures, topics = measure(daemon, f"set-{index}", *load(sets[name]))
            table.append(figures)
            leaders.append(topics)
            show(name, figures)
        show("**mean**", means(table))
        closed = [figures for figures in table if figures[2] is not None]
        if 0 < len(closed) < len(table):
            show(f"mean of the {len(closed)} with fixed choices", means(closed))
        for index, name in enumerate(options.clones):
            rows, truth = load(sets[name])
            for kind in ("undeclared", "grouped"):
                cloned = with_clones(rows, truth, declared=kind == "grouped")
                figures, _ = measure(daemon, f"{kind}-{index}", cloned, truth)
                show(f"{name}, {CLONES} {kind} clones", figures)
        for index, name in enumerate(options.ask):
            rows, truth = load(sets[name])
            best, calls = anyio.run(replay, daemon, f"ask-{index}", rows, list(truth))
            print(
                f"\n{name} through ask, budget {BUDGET}: {100 * share_right(best, truth):.1f}% "
                f"right with {calls / len(truth):.2f} calls a topic"
            )
    if options.plot:
        from benchmarks import accuracy_plot

        accuracy_plot.draw(leaders, options.plot)


if __name__ == "__main__":
    main()
