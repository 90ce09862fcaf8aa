"""A board on which every page has something to show. The story is invented."""

import random
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from blackboard import ActionFailed, ActionUnknown, Agent, connect
from tests.waits import eventually, listed

TOPIC = ("checkout", "root_cause")
INCIDENT = {"subject": "checkout/inc-42", "attribute": "root_cause"}
RUN = "notices/inc-42"
WORDED = {"subject": "checkout/inc-42", "attribute": "owner"}
LISTED = {"subject": "checkout/inc-42", "attribute": "affected_regions"}
FIELD = {"subject": "invoice/881", "attribute": "invoice.total"}
TEAMS = ["billing", "login", "network"]


async def disagree(team, first="dns", second="disk", subject="checkout"):
    observed = await team["a"].observe(subject, "root_cause", first, confidence=0.8)
    await team["b"].observe(subject, "root_cause", second, confidence=0.7)
    return observed


@asynccontextmanager
async def sample_board(board, options):
    """Fills the board, and keeps its agents running for the length of the block."""
    async with AsyncExitStack() as stack:
        sources = {}

        async def source(name):
            if name not in sources:
                sources[name] = await stack.enter_async_context(connect(name=name, **options))
            return sources[name]

        for agent in _agents(options):
            await stack.enter_async_context(agent.running())
        await _other_topics(board, source)
        await _model_answers(board, source)
        await audited_tickets(board, source)
        await _memories(await source("scribe"))
        await (await source("pager")).observe("checkout/inc-42", "customer_notice", "due")
        await (await source("pager")).observe("search/inc-40", "plan", "reindex, draft 0")
        await eventually(lambda: listed(board.approvals()))
        await eventually(lambda: listed(board.tasks(state="parked")))
        await eventually(lambda: listed(board.tasks(state="dead")))
        await board.settle(120)
        await _incident(source)
        await board.settle(120)
        yield


async def _incident(source):
    async def observe(name, value, confidence, note, **more):
        client = await source(name)
        return await client.observe(
            **INCIDENT, value=value, confidence=confidence, note=note, **more
        )

    dns, pool = "DNS timeouts", "Database pool exhausted"
    first = await observe(
        "dns-probe",
        dns,
        0.85,
        "Lookups for payments.internal time out from 3 of 4 zones since 02:14.",
        evidence=["https://grafana.example/d/dns-latency"],
    )
    slow_log = {"origin": "postgres slow log"}
    await observe(
        "db-watch",
        pool,
        0.7,
        "200 of 200 connections in use, 340 requests waiting.",
        evidence=["https://grafana.example/d/pg-pool"],
        **slow_log,
    )
    await observe("release-bot", "Bad deploy", 0.6, "Release 2026.52.1 went out at 02:05.")
    await observe("summarizer", dns, 0.9, "The probe points to DNS.", cites=[first.id])
    await observe("log-reader", pool, 0.65, "Queries wait 4 s for a connection.", **slow_log)
    await observe(
        "canary",
        "Bad deploy",
        0.9,
        "The previous release fails in the same way.",
        refutes=True,
        evidence=["canary run 8841: 61% errors on both"],
    )


async def _other_topics(board, source):
    limits = {"service": "payments", "replicas": 6, "pool": {"size": 200, "timeout_s": 5}}
    impact = "About {} of card payments in {} have failed since 02:14 UTC."
    observations = [
        ("payments/config", "desired_state", "db-watch", limits),
        ("payments/config", "desired_state", "release-bot", {**limits, "replicas": 12}),
        ("checkout/inc-42", "impact", "log-reader", impact.format("12%", "the EU")),
        ("checkout/inc-42", "impact", "summarizer", impact.format("40%", "all regions")),
        ("search/inc-40", "root_cause", "log-reader", "Disk full on the index node"),
        ("search/inc-40", "root_cause", "canary", "The index node's disk is full"),
        ("login/inc-38", "severity", "canary", "SEV-2"),
        ("login/inc-38", "severity", "summarizer", "SEV-3"),
        ("mail/inc-37", "root_cause", "canary", "Expired certificate"),
        ("mail/inc-37", "root_cause", "dns-probe", "Expired certificate"),
        ("cdn/inc-35", "root_cause", "dns-probe", "Origin unreachable"),
        ("cdn/inc-35", "root_cause", "release-bot", "Cache purge"),
    ]
    for subject, attribute, name, value in observations:
        await (await source(name)).observe(subject, attribute, value, confidence=0.8)
    reason = "The provider confirmed an outage at the origin."
    await board.make_ruling("cdn/inc-35", "root_cause", "Origin unreachable", reason=reason)


async def _model_answers(board, source):
    large, medium, small, tiny = [
        await source(name) for name in ("large", "medium", "small", "tiny")
    ]
    question = "Who is on call for checkout?"
    await large.observe(**WORDED, value="Maya Okafor", question=question, confidence=0.7)
    await medium.observe(**WORDED, value="Maya Okafor is on call for checkout.", confidence=0.6)
    await small.observe(**WORDED, value="Tom Lindqvist", confidence=0.9)
    await tiny.abstain(**WORDED, note="The rota is not in my context.")
    for model, regions in [(large, "eu us"), (medium, "eu us apac"), (small, "eu")]:
        await model.observe_set(**LISTED, items=regions.split())
    for model, total in [(large, 1200), (small, 7200)]:
        await model.observe_fields("invoice/881", "invoice", {"total": total, "due": "2026-03-05"})
    await board.settle(120)
    (cause,) = (await board.topic("mail/inc-37", "root_cause")).promoted
    await large.observe("mail/inc-37", "fix", "Renew the certificate", given=[cause.id])


async def tickets(source, count=60):
    """Three models of falling skill route tickets. Returns the right team of each."""
    rng = random.Random(1)
    truth = {f"ticket-{number}": rng.choice(TEAMS) for number in range(count)}
    for name, skill in {"large": 0.85, "medium": 0.7, "small": 0.4}.items():
        said = {t: team if rng.random() < skill else rng.choice(TEAMS) for t, team in truth.items()}
        rows = [{"subject": t, "attribute": "team", "value": team} for t, team in said.items()]
        await (await source(name)).observe_many(rows)
    return truth


async def audited_tickets(board, source):
    truth = await tickets(source)
    for topic in (await board.audit("team", 40))[:-2]:
        await board.label(topic.subject, "team", truth[topic.subject])


async def _memories(scribe):
    await scribe.remember(
        "Checkout calls the payment gateway for each order, and retries twice.",
        title="Checkout",
        entities=["Payment gateway"],
    )
    await scribe.remember(
        "It resolves payments.internal through CoreDNS, with a cache of 5 s.",
        title="Payment gateway",
        evidence=["https://wiki.example/payments"],
    )
    await scribe.remember(
        "Restart CoreDNS one zone at a time, and wait for lookups to fall under 20 ms.",
        title="When lookups time out",
        kind="procedural",
        key="runbook/dns",
    )


def _agents(options):
    planner, critic, notifier, prober = (
        Agent(name, max_spend="5/day", **options)
        for name in ("planner", "critic", "notifier", "prober")
    )
    ticketer = Agent("ticketer", attempts=1, **options)

    @critic.on("observation.added", attribute="plan")
    async def review(task):
        await task.board.observe(task.event.subject, "review", f"objection {task.event.seq}")

    @planner.on("observation.added", attribute="review")
    async def revise(task):
        await task.spend(usd=0.62, tokens=9000)
        await task.board.observe(task.event.subject, "plan", f"reindex, draft {task.event.seq}")

    @ticketer.on("finding.promoted", subject="mail/*")
    async def file_ticket(task):
        raise ConnectionError("the ticket system answered 503")

    @prober.answers("root_cause")
    async def opinion(task):
        await task.board.observe(**INCIDENT, value="DNS timeouts", confidence=0.9)

    notifier.on("observation.added", attribute="customer_notice", run=lambda _: RUN)(notify)
    return planner, critic, notifier, prober, ticketer


async def notify(task):
    run = task.run
    shops = [{"mail": f"ops@shop{n}.example", "failed": n % 4} for n in range(12)]
    await run.records.add(shops, id=lambda shop: shop["mail"])
    if run.last is None:
        await run.checkpoint(stage="assess", goal="Tell the shops that lost payments")
        async for record in run.records.pending("assess"):
            await record.done("affected" if record.data["failed"] else "unaffected")
        await run.checkpoint(stage="send", decisions={"tone": "plain", "credit": "ask first"})
    async for record in run.records.pending("send", where={"assess": "affected"}):
        with suppress(ActionUnknown):
            try:
                await run.action(f"notice:{record.id}", _sender(record.id), to=record.id)
                await record.done("sent")
            except ActionFailed as error:
                await record.fail(str(error))
    await run.approval("Credit the shops?", {"shops": 9, "each": "€25", "total": "€225"})


def _sender(address):
    async def send(key):
        if "shop5." in address:
            raise ActionFailed("550 no such mailbox")
        if "shop7." in address:
            raise ConnectionResetError("the connection closed before the server replied")
        return {"message_id": key[:12]}

    return send
