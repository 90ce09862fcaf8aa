"""How well sets of items are corroborated, through a real server, beside simple votes.

    uv run python -m benchmarks.sets FOLDER...

A folder has `reports.jsonl` (source, subject, items) and `truth.jsonl` (subject, items). It is
imported to a fresh board with the default settings. The server never sees the truth.
"""

import argparse
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import anyio

from benchmarks.common import fresh_daemon
from blackboard.model.values import value_key


def read(path):
    with path.open(encoding="utf-8-sig") as file:
        return [json.loads(line) for line in file if line.strip()]


def pairs(rows):
    return [(row["subject"], key) for row in rows for key in set(map(value_key, row["items"]))]


async def findings_of(daemon, name):
    async with daemon.connect(name) as board:
        return [finding async for finding in board.findings()]


def methods(daemon, board, folder):
    """What each method accepts, as pairs of a subject and an item's key."""
    path = folder / "reports.jsonl"
    command = [sys.executable, "-m", "blackboard", "import", path, "--board", board]
    subprocess.run(command, env=daemon.env, stdout=subprocess.DEVNULL, check=True)
    found = {(f.subject, value_key(f.value)): f for f in anyio.run(findings_of, daemon, board)}
    reports = list({(row["source"], row["subject"]): row for row in read(path)}.values())
    votes, looked = Counter(pairs(reports)), Counter(row["subject"] for row in reports)
    return {
        "Any two sources": {item for item, count in votes.items() if count >= 2},
        "Majority": {item for item, count in votes.items() if count > looked[item[0]] / 2},
        "Blackboard, promoted": {item for item, f in found.items() if f.status == "promoted"},
        "Blackboard, confidence over 50%": {
            item for item, f in found.items() if f.confidence > 0.5
        },
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    folders = parser.parse_args().folders
    print("| Set | Method | Right | Found | F1 |\n|---|---|---|---|---|")
    with fresh_daemon() as daemon:
        for number, folder in enumerate(folders):
            known = read(folder / "truth.jsonl")
            truth, subjects = set(pairs(known)), {row["subject"] for row in known}
            for method, accepted in methods(daemon, f"sets-{number}", folder).items():
                count, right = sum(item[0] in subjects for item in accepted), len(accepted & truth)
                shares = right / max(count, 1), right / len(truth), 2 * right / (count + len(truth))
                print(f"| {folder.name} | {method} |", *(f"{share:.1%} |" for share in shares))


if __name__ == "__main__":
    main()
