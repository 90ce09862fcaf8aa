"""Checks a suspected cause: traces a payment, and blames the part that took longest."""

from anyio.to_thread import run_sync
from shop_client import Shop, in_words

from blackboard import Agent, Task

tracer = Agent("tracer")


@tracer.on("observation.added", attribute="root_cause", source="chat-bot")
@tracer.on("observation.added", attribute="root_cause", source="prober")
async def trace(task: Task) -> None:
    topic = await task.board.topic(task.event.subject, "root_cause")
    sources = {obs.source for finding in topic.findings for obs in finding.observations}
    if topic.promoted or tracer.name in sources or task.event.refutes:
        return
    traced = await run_sync(Shop().call, "payments", "charge")
    if not traced["error"]:
        return
    spans: dict[str, float] = traced["spans"]
    slowest = max(spans, key=spans.__getitem__)
    times = ", ".join(f"{part} {seconds * 1000:,.0f} ms" for part, seconds in spans.items())
    await task.board.observe(
        task.event.subject,
        "root_cause",
        f"The cause is {in_words(slowest)}.",
        confidence=0.9 * spans[slowest] / sum(spans.values()),
        note=f"A traced payment spent: {times}.",
        evidence=[spans],
        origin="trace",
    )
