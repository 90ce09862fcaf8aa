"""Fuzzes each parser for a bounded time, for a crash or for time that grows faster than its input.

    python -m benchmarks.parsers [--seconds 2] [--seed 0] [NAME...]

It repeats a few pieces to two lengths, and compares their CPU times. A find makes it exit with 1.
"""

import argparse
import sys
import time
from random import Random

from tests.parsers import PARSERS, run

SHORT, LONG = 4000, 32_000
MAX_GROWTH = 3
"""How much more a character of the long input may cost. Quadratic time makes it 8."""
MIN_SECONDS = 0.02


def seconds(parser, template, text):
    started = time.process_time()
    run(parser, template, text)
    return time.process_time() - started


def fuzz(parser, random, limit):
    """Returns how many inputs it tried, the longest time, and what it found."""
    tried, longest, found, end = 0, 0, [], time.process_time() + limit
    while time.process_time() < end and not found:
        template, tried = random.choice(parser.templates), tried + 1
        start, unit, last = (
            "".join(random.choices(parser.pieces, k=random.randint(low, 3))) for low in (0, 1, 0)
        )
        tiny, short, long = (start + unit * max(n // len(unit), 1) + last for n in (1, SHORT, LONG))
        try:
            run(parser, template, tiny)
            if (took := seconds(parser, template, long)) > MIN_SECONDS:
                took = min(took, seconds(parser, template, long))
                if took > max(
                    MIN_SECONDS, MAX_GROWTH * LONG / SHORT * seconds(parser, template, short)
                ):
                    found.append(f"{took:.2f} s")
            longest = max(longest, took)
        except Exception as error:
            found.append(f"{error!r:.100}")
        found = [
            f"{each} for {start!r} + {unit!r} * n + {last!r} in {template!r}" for each in found
        ]
    return tried, longest, found


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("names", nargs="*", metavar="NAME", help=", ".join(PARSERS))
    options.add_argument("--seconds", type=float, default=2)
    options.add_argument("--seed", type=int, default=0)
    given, has_failed = options.parse_args(), False
    print(f"| Parser | Inputs | Longest, at {LONG:,} characters | Found |\n|---|---|---|---|")
    for name in given.names or PARSERS:
        tried, longest, found = fuzz(PARSERS[name], Random(given.seed), given.seconds)
        print(
            f"| {name} | {tried:,} | {1000 * longest:.0f} ms | {''.join(found) or 'nothing'} |",
            flush=True,
        )
        has_failed |= bool(found)
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
