"""The story of `demo leads`. The work is in `agents/leads`; this plays the people and the crash."""

from datetime import UTC, datetime

import anyio

from blackboard.cli import output
from blackboard.cli.demos.post_office import PostOffice, open_post_office
from blackboard.cli.demos.stage import Actor, DemoFailed, Stage
from blackboard.cli.output import Styled
from blackboard.model.events import Event
from blackboard.model.scopes import background

RUN = "leads/autumn"
FIRST_PASS = 62
FATAL_MESSAGE = 7
REGULATED = ("insurance", "health")
OPTED_OUT = "maplebrook.example"


async def play(stage: Stage) -> None:
    narrator = stage.narrator
    if [run async for run in stage.board.runs(id=RUN)]:
        raise DemoFailed(f'This board has the run "{RUN}" already. Give another --board.')
    narrator.chapter("A mailing to made-up companies")
    narrator.cast(
        {
            "outreach": "a worker: source, qualify, prepare, approve, send",
            "operator": "the person who approves its drafts, played by the demo",
            "smtp": "a real mail server on this machine, which does not notice repeats",
        }
    )
    narrator.restart_clock()
    async with open_post_office(stage.folder / "mail") as office, background() as tasks:
        tasks.start_soon(_follow, stage)
        narrator.chapter(f"First pass: {FIRST_PASS} companies, and a crash")
        await _crash(stage, office)
        await _work(stage, office, "--most", str(FIRST_PASS))
        await _report(stage)

        narrator.chapter("Second pass: the rest")
        await stage.board.suppress(OPTED_OUT, reason="asked not to be written to")
        narrator.say("operator", f"Suppresses {OPTED_OUT}, who asked not to be written to.")
        async for action in stage.board.actions(RUN, "failed"):
            if action.retry_at is not None:
                await anyio.sleep(max(0, (action.retry_at - datetime.now(UTC)).total_seconds()))
        await _work(stage, office)
        await _report(stage)
        await _compare(stage, office)
    stage.suggestions += [f"runs {what} {RUN}" for what in ("report", "ledger", "records")]


async def _start(stage: Stage, office: PostOffice, *options: str) -> Actor:
    where = ("--smtp-port", str(office.port), "--sent-folder", office.folder)
    worker = await stage.start_script("leads/workflow.py", *where, *options)
    worker.may_end = True
    stage.narrator.say("outreach", worker.first_line)
    return worker


async def _work(stage: Stage, office: PostOffice, *options: str) -> None:
    await _ends_with(0, await _start(stage, office, *options))


async def _ends_with(expected: int, worker: Actor) -> None:
    if (status := await worker.process.wait()) != expected:
        said = await anyio.Path(worker.log).read_text(errors="replace")
        raise DemoFailed(f"The worker ended with {status}.\n{said}")


async def _crash(stage: Stage, office: PostOffice) -> None:
    worker = await _start(stage, office, "--most", str(FIRST_PASS))

    def kill_at_the_worst_moment(recipient: str) -> None:
        if office.messages_by_recipient().total() == FATAL_MESSAGE:
            worker.process.kill()
            stage.narrator.say("smtp", f"Delivers message {FATAL_MESSAGE}, to {recipient}.")
            stage.narrator.say(
                "demo", Styled("kill -9", "bold red"), ", before the worker hears so."
            )

    office.on_delivery = kill_at_the_worst_moment
    await _ends_with(-9, worker)
    while (await stage.board.run_summary(RUN)).held:  # noqa: ASYNC110
        await anyio.sleep(0.05)


async def _follow(stage: Stage) -> None:
    say = stage.narrator.say
    types = ("approval.requested", "action.unknown", "action.resolved")
    async for event in stage.board.subscribe(*types, subject=RUN, after=0):
        if event.type == "approval.requested":
            await _approve(stage, event)
        elif event.type == "action.unknown":
            say(
                "board",
                f"{event.name} is ",
                output.state("unknown"),
                ". It is not sent on a guess.",
            )
        elif event.state == "succeeded":
            say("outreach", f"Finds {event.name} among the sent mail, and records its receipt.")


async def _approve(stage: Stage, asked: Event) -> None:
    drafts = asked.details
    left_out = [id for id, draft in drafts.items() if draft["sector"] in REGULATED]
    stage.narrator.say("outreach", f"Has {len(drafts)} drafts, and waits for approval.")
    stage.narrator.say(
        "operator",
        f"Approves {len(drafts) - len(left_out)}, and holds back {len(left_out)} ",
        f"in {' and '.join(REGULATED)}.",
    )
    await stage.board.decide(RUN, asked.name, approved=True, value=left_out, digest=asked.digest)


async def _report(stage: Stage) -> None:
    async for action in stage.board.actions(RUN, "failed"):
        then = "It will be tried again." if action.retry_at else "That is final."
        stage.narrator.say("smtp", f"{action.status_code} for {action.to}: {action.error}. {then}")
    _, summary, *rest = (await stage.board.report(RUN)).lines()
    stage.narrator.text()
    stage.narrator.command(summary)
    for line in rest:
        stage.narrator.text("  ", line)


async def _compare(stage: Stage, office: PostOffice) -> None:
    received = office.messages_by_recipient()
    twice = sum(count > 1 for count in received.values())
    ledger = {action.to async for action in stage.board.actions(RUN, "succeeded")}
    stage.narrator.chapter("The mailbox")
    stage.narrator.text(
        f"{received.total()} messages for {len(received)} people, and {len(ledger)} receipts in ",
        f"the ledger. {twice or 'Nobody'} got two messages.",
    )
    if twice or ledger != set(received):
        raise DemoFailed("The mailbox and the ledger disagree.")
