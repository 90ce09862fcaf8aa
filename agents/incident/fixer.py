"""Acts on a cause once the board has promoted it, and never on one agent's word."""

from anyio.to_thread import run_sync
from shop_client import Shop

from blackboard import Agent, Task

RUNBOOK = {
    "database": ("end-transactions", "ended the transaction that held the database"),
    "fraud-check": ("restart/fraud-check", "restarted fraud-check"),
    "payments": ("restart/payments", "restarted payments"),
}

fixer = Agent("fixer")


@fixer.on("finding.promoted", attribute="root_cause")
async def fix(task: Task) -> None:
    route, done = RUNBOOK[task.event.value]
    await run_sync(Shop().call, "admin", route)
    await task.board.observe(
        task.event.subject, "mitigation", done, note=f"The runbook's step for {task.event.value}."
    )
