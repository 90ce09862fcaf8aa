"""What labels teach and audits certify, through a real server.

    uv run python -m benchmarks.quality FOLDER [--only SET...]

FOLDER is as for `benchmarks.accuracy`. Each set is imported once, labelled, and then audited with
its labels removed. Only topics without a label are scored. The certificate gets one real trial,
and a hundred that replay the server's confidences through the same test.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from random import Random
from statistics import fmean

from benchmarks import accuracy
from benchmarks.accuracy_offline import AUDITS, LABELS, MIN_KNOWN, PRECISION, audit_trials, heading
from benchmarks.common import fresh_daemon
from blackboard.sync import connect
from controller.corroboration.core.quality import Outcome

_SETTLE_SECONDS = 1800
HEADINGS = [
    "Majority",
    "No labels",
    f"{LABELS} labels",
    "Replays that fail",
    "Replays promote",
    "Real trial promotes",
    "Of those, right",
]


def rows_of(truth, subjects):
    return [{"subject": subject, "value": truth[subject]} for subject in subjects]


def outcomes(board, truth):
    """The server's best finding of each known topic, for `audit_trials`."""
    found = {subject: Outcome(value) for subject, value in truth.items()}
    for best in board.findings(best=True):
        if best.subject in truth:
            confidence = best.confidence if best.voices > 1 else None
            found[best.subject] = Outcome(
                truth[best.subject], accuracy.fold(best.value), confidence
            )
    return found


def real_trial(board, truth):
    """The shares promoted and right under a certificate. Topics with no known value are skipped."""
    board.set_policy("value", precision=PRECISION)
    audited = []
    while len(audited) < AUDITS and (drawn := board.audit("value", AUDITS)):
        audited += [topic.subject for topic in drawn if topic.subject in truth]
    del audited[AUDITS:]
    board.label_many(rows_of(truth, audited))
    board.settle(_SETTLE_SECONDS)
    scores = board.evaluate(rows_of(truth, truth.keys() - audited))
    return [scores.promoted, scores.promotions_right]


def measure(board, truth):
    """The figures under `HEADINGS`."""
    taught = Random(0).sample(sorted(truth), min(LABELS, len(truth) // 2))
    others = rows_of(truth, sorted(truth.keys() - taught))
    before, replays = board.evaluate(others), audit_trials(outcomes(board, truth))
    board.label_many(rows_of(truth, taught))
    board.settle(_SETTLE_SECONDS)
    after = board.evaluate(others)
    real = [None, None]
    if replays:
        for subject in taught:
            board.unlabel(subject, "value")
        board.settle(_SETTLE_SECONDS)
        real = real_trial(board, truth)
    return [before.majority, before.right, after.right, *(replays or [None, None]), *real]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="SET", help="measure these sets alone")
    options = parser.parse_args()
    sets = {path.parent.name: path.parent for path in sorted(options.folder.glob("*/truth.csv"))}
    if not sets:
        parser.error(f"{options.folder} has no folder with a truth.csv in it")
    if unknown := set(options.only or ()) - sets.keys():
        parser.error(f"no set is named {min(unknown)}; there are {', '.join(sets)}")

    heading(*HEADINGS)
    table, large = [], []
    with fresh_daemon() as daemon:
        for name in options.only or sets:
            path = sets[name] / "observations.csv"
            command = [sys.executable, "-m", "blackboard", "import", path, "--board", name]
            subprocess.run(command, env=daemon.env, stdout=subprocess.DEVNULL, check=True)
            truth = {r["subject"]: r["value"] for r in accuracy.read(sets[name] / "truth.csv")}
            with connect(name, url=daemon.url, token=daemon.token) as board:
                table.append(measure(board, truth))
                board.delete()
            accuracy.show(name, table[-1])
            if len(truth) >= MIN_KNOWN and table[-1][4] is not None:
                large.append(table[-1])
    accuracy.show("**mean**", [*(fmean(row[at] for row in table) for at in range(3)), *[None] * 4])
    if large:
        promoted = [fmean(row[at] for row in large) for at in (4, 5)]
        accuracy.show(f"**mean of those with {MIN_KNOWN} known**", [*[None] * 4, *promoted, None])


if __name__ == "__main__":
    main()
