"""Replays a panel's recorded answers through `ask`, and prints accuracy against cost.

    uv run python -m benchmarks.asking FOLDER [--rounds 4]

FOLDER has `observations.csv` (source, subject, value, confidence) and `truth.csv`. Each run starts
on an empty board, which is never told a right answer. Prices are spread evenly on a log scale from
1 to 30: in a random order, or rising with each source's accuracy. Each round has its own order of
questions and of random prices.
"""

import argparse
import csv
import secrets
from collections import Counter
from contextlib import AsyncExitStack
from pathlib import Path
from random import Random
from statistics import mean

import anyio

from benchmarks.common import fresh_daemon
from blackboard import Agent

PRICE_SPREAD = 30
LIMITS = (5, 10, 20)


class Panel:
    def __init__(self, folder):
        with (folder / "truth.csv").open() as file:
            self.truth = {row["subject"]: row["value"] for row in csv.DictReader(file)}
        with (folder / "observations.csv").open() as file:
            self.rows = {(row["source"], row["subject"]): row for row in csv.DictReader(file)}
        self.sources = sorted({source for source, _ in self.rows})
        self.right = Counter(
            source
            for (source, subject), row in self.rows.items()
            if row["value"] == self.truth.get(subject)
        )

    def prices(self, scheme, seed):
        order = Random(seed).sample(self.sources, len(self.sources))
        if scheme == "rising":
            order.sort(key=self.right.__getitem__)
        return {name: PRICE_SPREAD ** (at / (len(order) - 1)) for at, name in enumerate(order)}


async def replay(daemon, panel, seed, prices=None, **limits):
    """Returns the shares of right leaders and right promotions, and how often each was asked."""
    name, asked = secrets.token_hex(6), Counter()

    def agent_for(source):
        agent = Agent(source, board=name, url=daemon.url, token=daemon.token)

        @agent.answers("answer", cost=prices and prices[source])
        async def answer(task):
            asked[source] += 1
            if prices:
                await task.spend(usd=prices[source])
            if (row := panel.rows.get((source, task.event.subject))) is None:
                await task.board.abstain(task.event.subject, "answer")
            else:
                stated = float(row["confidence"]) if row.get("confidence") else None
                await task.board.observe(row["subject"], "answer", row["value"], confidence=stated)

        return agent

    right = promoted = 0
    async with daemon.connect(name) as board, AsyncExitStack() as stack:
        for source in panel.sources:
            await stack.enter_async_context(agent_for(source).running())
        if limits.get("parallel"):
            await board.set_policy("answer", quorum=limits["parallel"])
        for subject in Random(seed).sample(sorted(panel.truth), len(panel.truth)):
            findings = (await board.ask(subject, "answer", **limits)).findings
            if findings and findings[0].value == panel.truth[subject]:
                right += 1
                promoted += findings[0].status == "promoted"
    return right / len(panel.truth), promoted / len(panel.truth), asked


async def main(folder, rounds):
    panel, seeds = Panel(folder), range(rounds)
    count = len(panel.truth)

    def report(scheme, method, results):
        costs = [
            sum(price * asked[name] for name, price in panel.prices(scheme, seed).items()) / count
            for seed, (_, _, asked) in zip(seeds, results, strict=True)
        ]
        right, promoted = (mean(result[at] for result in results) for at in (0, 1))
        print(
            f"| {scheme} | {method} | {right:.1%} | {promoted:.1%} | {mean(costs):.1f} |",
            flush=True,
        )

    async def by_cost(scheme, **limits):
        return [await replay(daemon, panel, s, panel.prices(scheme, s), **limits) for s in seeds]

    print("| Prices | Asked | Best value right | Promoted and right | Cost of a question |")
    print("|---|---|---|---|---|")
    with fresh_daemon() as daemon:
        ((best, hits),) = panel.right.most_common(1)
        baselines = {
            "all": [await replay(daemon, panel, 0, parallel=len(panel.sources))] * rounds,
            "the best alone, known in hindsight": [(hits / count, 0, Counter({best: count}))]
            * rounds,
            "by reliability": [await replay(daemon, panel, seed) for seed in seeds],
        }
        for scheme in ("random", "rising"):
            for method, results in baselines.items():
                report(scheme, method, results)
            report(scheme, "by worth for cost", await by_cost(scheme))
        for limit in reversed(LIMITS):
            method = f"by worth for cost, `max_spend={limit}`"
            report("random", method, await by_cost("random", max_spend=limit))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=4)
    options = parser.parse_args()
    anyio.run(main, options.folder, options.rounds)
