"""How well answers in models' own words are corroborated, through a real server.

    uv run python -m benchmarks.wordings FOLDER [--only SET ...]

FOLDER has a folder for each set, with `observations.csv` (source, subject, value, question) and
`judged.csv` (subject, value, right), which says of each distinct value whether it is right. Each
set is imported to a fresh board with the default settings, once with its questions and once with
match="exact". The server never sees the judgements.
"""

import argparse
import csv
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import anyio

from benchmarks.common import fresh_daemon

HEADINGS = ["Match", "Topics promoted", "Promotions right", "Leader right", "Best source"]


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


async def leaders(daemon, name, path, match):
    async with daemon.connect(name) as board:
        if match:
            await board.set_policy("*", match=match)
        command = [sys.executable, "-m", "blackboard", "import", path, "--board", name]
        await anyio.run_process(command, env=daemon.env, stdout=subprocess.DEVNULL, stderr=None)
        await board.settle(600)
        return [finding async for finding in board.findings(best=True)]


def measure(daemon, board, folder, match):
    """Shares of the judged topics. A promotion is right if the wording that it shows is."""
    judged = read(folder / "judged.csv")
    right = {(row["subject"], row["value"].strip()): row["right"] == "1" for row in judged}
    subjects = {subject for subject, _ in right}
    found = anyio.run(leaders, daemon, board, folder / "observations.csv", match)
    results = [
        (each.status, right.get((each.subject, str(each.value).strip()), False))
        for each in found
        if each.subject in subjects
    ]
    promoted = [is_right for status, is_right in results if status == "promoted"]
    by_source = defaultdict(int)
    for row in read(folder / "observations.csv"):
        by_source[row["source"]] += right.get((row["subject"], row["value"].strip()), False)
    return [
        len(promoted) / len(subjects),
        fmean(promoted) if promoted else None,
        sum(is_right for _, is_right in results) / len(subjects),
        max(by_source.values()) / len(subjects),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="SET", help="measure these sets alone")
    options = parser.parse_args()
    sets = {path.parent.name: path.parent for path in sorted(options.folder.glob("*/judged.csv"))}
    if not sets:
        parser.error(f"{options.folder} has no folder with a judged.csv in it")
    if unknown := set(options.only or ()) - sets.keys():
        parser.error(f"no set is named {min(unknown)}; there are {', '.join(sets)}")

    print(f"| Set | {' | '.join(HEADINGS)} |\n|---|---|{'--:|' * (len(HEADINGS) - 1)}")
    with fresh_daemon() as daemon:
        for index, name in enumerate(options.only or sets):
            for match in (None, "exact"):
                figures = measure(daemon, f"set-{index}-{match}".lower(), sets[name], match)
                cells = ["" if figure is None else f"{100 * figure:.1f}" for figure in figures]
                print(f"| {name} | {match or 'by question'} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
