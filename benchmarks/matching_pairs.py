"""Measures the match rules without a server: false matches, and CPU time in the worst cases too.

    python -m benchmarks.matching_pairs [FOLDER]

With a folder of sets of wordings, it also times their values.
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from itertools import combinations
from pathlib import Path
from time import process_time

from benchmarks.matching_pairs_files import DIFFERENT, RULES, read_pairs
from controller.corroboration.core.matching import MAX_CHARS, Grouping, Matcher

QUESTIONS = ("Who wrote it?", "How many are left?", "What is the cause?", "Is it safe?")
AWKWARD = {
    "prose": "It was written by Ann Lee in 1990, and 12 are left. ",
    "one-letter words": "a ",
    "names": "Ann, ",
    "numbers": "1 ",
    "one numeral": "9",
    "dotted numeral": "1.",
    "number words": "one hundred and ",
    "combining marks": "\u0301\u0316",
    "expanding letters": "\ufdfa",
    "quotation marks": '"A ',
    "spaces": " ",
    "emphasis": " *a",
}
CROWDS = {
    "text": lambda n: f"Cause number {n}.",
    "number": lambda n: f"${n * 37},000",
    "answer": lambda n: f"It was written by Author{n} Smith in {1000 + n}.",
}


def milliseconds(work: Callable[[], object]) -> float:
    start = process_time()
    work()
    return (process_time() - start) * 1000


def report_pairs() -> None:
    for name in DIFFERENT:
        pairs = read_pairs(name)
        print(f"{name}: {sum(pair.is_ever_joined() for pair in pairs)} of {len(pairs)} joined")
    pairs = read_pairs("same")
    print(f"same: {sum(pair.is_joined(pair.section) for pair in pairs)} of {len(pairs)} joined")


def report_cost(name: str, topics: Iterable[tuple[str | None, list[str]]]) -> None:
    reading = comparing = values = pairs = 0.0
    for question, texts in topics:
        start = process_time()
        matcher = Matcher("answer", question=question)
        forms = [matcher.parse(text) for text in texts]
        read = process_time()
        pairs += len([matcher.compare(*pair) for pair in combinations(forms, 2)])
        comparing += process_time() - read
        reading += read - start
        values += len(texts)
    print(f"{name}: {reading / values * 1e6:.0f} µs a value, {comparing / pairs * 1e6:.0f} a pair")


def read_topics(path: Path) -> list[tuple[str | None, list[str]]]:
    topics = defaultdict(list)
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            topics[row["subject"], row["question"]].append(row["value"])
    return [(question, texts) for (_, question), texts in topics.items()]


def report_long_values() -> None:
    matchers = [Matcher(rule, question=question) for rule in RULES for question in QUESTIONS]
    for size in (MAX_CHARS, 2**20):
        times = {}
        for name, piece in AWKWARD.items():
            value = "x" + (piece * size)[: size - 2] + "x"
            times[name] = max(milliseconds(partial(m.parse, value, "key")) for m in matchers)
        worst = max(times, key=times.__getitem__)
        print(f"{size:,} characters: prose {times['prose']:.1f} ms, {worst} {times[worst]:.1f} ms")


def report_many_values() -> None:
    for rule, value in CROWDS.items():
        matcher = Matcher(rule, question=QUESTIONS[0], tolerance="1%")
        forms = [matcher.parse(value(n)) for n in range(1001)]
        forms.sort(key=lambda form: form.rank, reverse=True)  # The last one is compared.
        grouping = Grouping(matcher)
        first = milliseconds(partial(grouping.group, forms[:-1]))
        again = milliseconds(partial(grouping.group, forms))
        print(f"1,000 values, {rule}: grouped in {first:.1f} ms, one more in {again:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    folder = parser.parse_args().folder
    report_pairs()
    report_cost(
        "pairs", ((pair.question, [pair.first, pair.second]) for pair in read_pairs("same"))
    )
    for path in sorted(folder.glob("*/observations.csv")) if folder else ():
        report_cost(path.parent.name, read_topics(path))
    report_long_values()
    report_many_values()


if __name__ == "__main__":
    main()
