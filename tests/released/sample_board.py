"""A board with every kind of record, and what each read of it returns.

To keep what a release stores, run this file with that release installed:

    python tests/released/sample_board.py tests/released/format-N

It uses only the public API, so that every release can run it.
"""

import asyncio
import json
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from pydantic_core import to_jsonable_python

from blackboard import Agent, Blobs, connect

BOARD = "shop"
CENTURY = 100 * 365 * 86400
# Nothing may age out, however long after the release a test opens the files.
CONFIG = f"retention.seconds = {CENTURY}\nruns.keep_steps_seconds = {CENTURY}\n"


def cashier(server, effects):
    """An agent whose runs reserve stock, wait for an approval, and then pay."""
    agent = Agent("cashier", board=BOARD, **server)

    def effect(name):
        def send(key):
            effects.append((name, key))
            return f"{name} done"

        return send

    def price():
        effects.append(("price", None))
        return 40

    @agent.on("finding.promoted", attribute="parcel", run=lambda event: event.subject)
    async def refund(task):
        run = task.run
        amount = await run.step("price", price)
        await run.action("reserve", effect("reserve"))
        await run.approval("refund?", {"amount": amount})
        await run.action("pay", effect("pay"))
        await run.finish("refunded", lessons=[f"{task.event.subject} was refunded"])

    return agent


async def fill(server):
    """Returns the effects that the cashier sent."""
    effects = []
    async with (
        connect(BOARD, **server) as operator,
        connect(BOARD, name="tracker", **server) as tracker,
        connect(BOARD, name="depot", **server) as depot,
        connect(BOARD, name="intern", **server) as intern,
        cashier(server, effects).running(),
    ):
        await operator.set_policy("tags", many=True)
        for source in (tracker, depot):
            for order in ("order/1", "order/2"):
                await source.observe(order, "parcel", "lost", confidence=0.9, note="Scanned")
            await source.observe("order/1", "tags", {"größe": [1, 2.5, None]}, evidence=["scan"])
        await tracker.observe("order/3", "cause", "dns", origin="status page")
        await depot.observe("order/3", "cause", "disk")
        await intern.retract((await intern.observe("order/3", "cause", "a guess")).id)
        await tracker.observe("order/4", "cause", "DNS timed out")
        await depot.observe("order/4", "cause", "the lookup failed")
        await intern.observe("order/4", "cause", "disk", refutes=True)
        await tracker.observe("order/5", "cause", "rain")
        await depot.observe("order/5", "cause", "snow")
        await intern.observe("ann@example.com", "address", "1 Main Street")
        await operator.settle()
        await operator.merge("order/4", "cause", ["DNS timed out", "the lookup failed"], into="dns")
        await operator.make_ruling("order/5", "cause", "snow", reason="Seen outside")
        await operator.decide("order/1", "refund?", approved=True, reason="Lost twice")
        await operator.forget(subject="ann@example.com")
        await operator.suppress("bob@example.com", reason="Unsubscribed")

        for port in (8080, 9090):
            await depot.remember(f"The resolver listens on port {port}", key="port")
        memory = await depot.remember("Drain the pool before a restart", kind="procedural")
        await tracker.feedback(memory.id, helpful=True, query="restart")
        await Blobs(depot, "depot").put({"label": bytes(range(256))})
        await (await depot.claim("shelf/7")).done({"counted": 12})
        async with depot.run("stocktake") as run:
            await run.checkpoint(stage="counting", state={"shelf": 7})
            await run.records.add([{"shelf": "7"}, {"shelf": "8"}], id=lambda row: row["shelf"])
        await operator.create_token("auditor", role="viewer")
        await operator.settle()
    return effects


async def read_all(server):
    """The answer of each read, as JSON."""

    async def listed(items):
        return [item async for item in items]

    async with connect(BOARD, **server) as board, connect(BOARD, name="depot", **server) as depot:
        await board.settle(tasks=False)
        findings, runs = await listed(board.findings()), await listed(board.runs())
        topics = sorted({(finding.subject, finding.attribute) for finding in findings})
        last, events = (await board.summary()).seq, []
        async with board.subscribe(after=0) as subscription:
            while not events or events[-1].seq < last:
                events.append(await anext(subscription))
        reads = {
            "findings": findings,
            "runs": runs,
            "events": [event.model_dump(exclude={"cursor"}) for event in events],
            "observations": await listed(board.observations(ended=True)),
            "topics": [await board.topic(*topic) for topic in topics],
            "trends": [await board.trends(*topic) for topic in topics],
            "memories": await listed(board.memories(history=True)),
            "recalled": [hit.text for hit in await board.recall("restart the pool", k=1)],
            "blobs": [list(blob) for blob in (await Blobs(depot, "depot").get("label")).values()],
            "checkpoints": await listed(board.checkpoints("stocktake")),
            "records": await listed(board.records("stocktake")),
        }
        for name in ("sources", "policies", "conflicts", "agents", "tasks", "claims", "actions",
                     "approvals", "suppressions"):  # fmt: skip
            reads[name] = await listed(getattr(board, name)())
    return to_jsonable_python(reads)


def write_files(target):
    target.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        data, config = Path(scratch, "data"), Path(scratch, "config.toml")
        config.write_text(CONFIG)
        serve = ["serve", "--data", data, "--config", config, "--port", "0"]
        with subprocess.Popen([sys.executable, "-P", "-m", "blackboard", *serve]) as daemon:
            try:
                while not (data / "address").exists():
                    assert daemon.poll() is None
                    time.sleep(0.05)
                url, token = ((data / n).read_text().strip() for n in ("address", "admin.token"))
                asyncio.run(_write_reads_and_export({"url": url, "token": token}, target))
            finally:
                daemon.terminate()
        with tarfile.open(target / "data.tar.gz", "w:gz") as archive:
            # The other files hold local paths and process ids, and each start writes them again.
            for name in ("appendonlydir", "admin.token"):
                archive.add(data / name, name)


async def _write_reads_and_export(server, target):
    expected = {"effects": await fill(server), "reads": await read_all(server)}
    (target / "expected.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")
    async with connect(BOARD, **server) as board:
        await board.export(target / "export.sqlite")


if __name__ == "__main__":
    write_files(Path(sys.argv[1]))
