"""Acts on a cause once the board has promoted it, never on one agent's observation.

Each incident is one run. It ends when orders succeed again, so only a fix that worked is stored.
"""

from shop_client import Shop

from blackboard import Agent, Event, Task

RUNBOOK = {
    "database": ("end-transactions", "ended the transaction that held the database"),
    "fraud-check": ("restart/fraud-check", "restarted fraud-check"),
    "payments": ("restart/payments", "restarted payments"),
}

fixer = Agent("fixer")


def run_of(event: Event) -> str:
    return f"fix/{event.subject}"


@fixer.on("finding.promoted", attribute="root_cause", run=run_of)
async def fix(task: Task) -> None:
    route, done = RUNBOOK[task.event.value]
    await task.run.action(
        route, lambda key: Shop().call("admin", route), idempotent=True, once_per="run"
    )
    await task.board.observe(
        task.event.subject, "mitigation", done, note=f"The runbook's step for {task.event.value}."
    )


@fixer.on("observation.added", attribute="status", value="healthy", run=run_of)
async def learn(task: Task) -> None:
    subject = task.event.subject
    cause = await task.board.get(subject, "root_cause")
    if cause is None:
        return  # The shop recovered without a fix.
    reports = task.board.observations(subject=subject, source="log-reader")
    symptoms = " ".join([report.note async for report in reports if report.note])
    await task.run.finish({"cause": cause}, lessons=[f"{symptoms} The cause was {cause}."])
