"""Two agents rate the incident once it is over. Both count right, and they judge differently.

More evidence would not settle that, so the conflict stays open until a person makes a ruling.
"""

import anyio
from shop_client import Shop

from blackboard import Agent, Task

MAJOR_RUN = 10
MAJOR_LOSS = 1000

support = Agent("support")
finance = Agent("finance")


async def longest_run_of_failures() -> int:
    log = await anyio.Path(Shop().log).read_text()
    marks = "".join("x" if " ERROR " in line else " " for line in log.splitlines())
    return max(map(len, marks.split()), default=0)


@support.on("observation.added", attribute="status", value="healthy")
async def rate_for_customers(task: Task) -> None:
    failed = await longest_run_of_failures()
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
    failed = await longest_run_of_failures()
    await task.board.observe(
        task.event.subject,
        "severity",
        "major" if failed >= MAJOR_LOSS else "minor",
        confidence=0.8,
        note=f"{failed} orders were lost. For us, major starts at {MAJOR_LOSS:,}.",
        evidence=["checkout.log"],
    )
