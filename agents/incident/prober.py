"""When the team disagrees, tries each part alone. It also records what it ruled out."""

import sqlite3
from contextlib import closing

from anyio.to_thread import run_sync
from shop_client import PARTS, Shop, ShopError

from blackboard import Agent, Task

prober = Agent("prober")


def fault_of(part: str) -> str | None:
    shop = Shop()
    try:
        if part == "database":
            with closing(sqlite3.connect(shop.database, timeout=1)) as database:
                database.execute("BEGIN IMMEDIATE")
        else:
            shop.call(part, {"payments": "ready", "fraud-check": "score"}[part])
    except (ShopError, sqlite3.OperationalError) as error:
        return str(error)
    return None


@prober.on("conflict.opened", attribute="root_cause")
async def probe(task: Task) -> None:
    subject = task.event.subject
    faults = {part: await run_sync(fault_of, part) for part in PARTS}
    broken = [part for part in PARTS if faults[part]]
    if len(broken) != 1:
        return  # The trouble is over, or this test cannot single out its cause.
    for suspect in (await task.board.topic(subject, "root_cause")).findings:
        if suspect.value in PARTS and suspect.value not in broken:
            note = "Tried alone, it works."
            await task.board.observe(
                subject, "root_cause", suspect.value, confidence=0.95, refutes=True, note=note
            )
    note = f'Tried alone, it fails: "{faults[broken[0]]}".'
    await task.board.observe(subject, "root_cause", broken[0], confidence=0.95, note=note)
