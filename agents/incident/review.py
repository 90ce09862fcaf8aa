"""Two agents rate the incident once it is over. They count the same, but judge differently.

More evidence would not settle that, so the conflict stays open until a person makes a ruling.
Both then say what should follow, `given` the severity. If it is overturned, so is what they said.
"""

from itertools import groupby

import anyio
from shop_client import Shop

from blackboard import Agent, Task

MAJOR_RUN = 10
MAJOR_LOSS = 1000
FOLLOW_UP = {"minor": "close the ticket", "major": "write a postmortem"}

support = Agent("support")
finance = Agent("finance")


async def longest_run_of_failures(task: Task) -> int:
    """The longest streak of failed orders that had not ended when this incident opened."""
    statuses = task.board.observations(subject=task.event.subject, attribute="status")
    opened = f"{(await anext(statuses)).time.astimezone():%Y-%m-%d %H:%M:%S}"
    lines = (await anyio.Path(Shop().log).read_text()).splitlines()
    runs = [list(run) for failed, run in groupby(lines, lambda line: " ERROR " in line) if failed]
    return max((len(run) for run in runs if run[-1] >= opened), default=0)


@support.on("observation.added", attribute="status", value="healthy")
async def rate_for_customers(task: Task) -> None:
    failed = await longest_run_of_failures(task)
    await task.board.observe(
        task.event.subject,
        "severity",
        "major" if failed >= MAJOR_RUN else "minor",
        confidence=0.8,
        note=f"{failed} customers in a row could not pay. For us, major starts at {MAJOR_RUN}.",
        evidence=["checkout.log"],
    )


@finance.on("observation.added", attribute="status", value="healthy")
async def rate_for_revenue(task: Task) -> None:
    failed = await longest_run_of_failures(task)
    await task.board.observe(
        task.event.subject,
        "severity",
        "major" if failed >= MAJOR_LOSS else "minor",
        confidence=0.8,
        note=f"{failed} orders were lost. For us, major starts at {MAJOR_LOSS:,}.",
        evidence=["checkout.log"],
    )


@support.on("finding.promoted", attribute="severity")
@finance.on("finding.promoted", attribute="severity")
async def follow_up(task: Task) -> None:
    severity = task.event
    await task.board.observe(
        severity.subject,
        "follow_up",
        FOLLOW_UP[severity.value],
        confidence=0.95,
        given=[severity.finding],
    )
