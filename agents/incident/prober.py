"""When the team disagrees, tries each part alone. It also records what it ruled out.

Given a lead, it tries that part first, and the others only if that one works.
"""

import sqlite3
from contextlib import closing

from anyio.to_thread import run_sync
from shop_client import COMPONENTS, Shop, ShopError, in_words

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
@prober.on("observation.added", attribute="lead")
async def probe(task: Task) -> None:
    subject = task.event.subject
    leads = [task.event.value] if task.event.attribute == "lead" else []
    faults = {part: await run_sync(fault_of, part) for part in leads}
    if not any(faults.values()):
        faults |= {part: await run_sync(fault_of, part) for part in COMPONENTS if part not in leads}
    broken = [part for part, fault in faults.items() if fault]
    if len(broken) != 1:
        return  # The incident is over, or this test cannot isolate its cause.
    blamed = [finding.value for finding in (await task.board.topic(subject, "root_cause")).findings]
    for part, fault in faults.items():
        if not fault and part in leads + blamed:
            note = "Tried alone, it works."
            await task.board.observe(
                subject, "root_cause", part, confidence=0.95, refutes=True, note=note
            )
    await task.board.observe(
        subject,
        "root_cause",
        f"It is {in_words(broken[0])}.",
        confidence=0.95,
        note=f'Tried alone, it fails: "{faults[broken[0]]}".',
        evidence=[{"tried": part, "error": fault} for part, fault in faults.items()],
    )
