"""`demo leads`: runs the workflow of `agents/leads`, acts as its operator, and kills it once."""

import os
import signal
from collections import Counter
from datetime import UTC, datetime

import anyio

from blackboard.cli import output
from blackboard.cli.demos.mail_server import MailServer
from blackboard.cli.demos.stage import Demo, DemoFailed, DemoProcess
from blackboard.cli.output import Styled
from blackboard.model.events import Event
from blackboard.model.scopes import background

RUN = "leads/autumn"
FIRST_PASS = 62
KILL_AT_MESSAGE = 7
REGULATED = ("insurance", "health")
OPTED_OUT = "maplebrook.example"


async def run(demo: Demo) -> None:
    demo.console_page = f"run?id={RUN}"
    printer = demo.printer
    if [run async for run in demo.board.runs(id=RUN)]:
        raise DemoFailed(f'This board has the run "{RUN}" already. Give another --board.')
    printer.heading("A mailing to made-up companies")
    printer.legend(
        {
            "outreach": "a worker: source, qualify, prepare, approve, send",
            "operator": "the person who approves its drafts, played by the demo",
            "mail": "a mail API on this machine, which does not detect duplicates",
        }
    )
    printer.restart_clock()
    with MailServer() as mail:
        async with background() as tasks:
            tasks.start_soon(_follow_events, demo)
            printer.heading(f"First pass: {FIRST_PASS} companies, and a crash")
            await _crash(demo, mail)
            await _expect_exit(0, await _start(demo, mail, "--limit", str(FIRST_PASS)))
            await _report(demo)

            printer.heading("Second pass: the rest")
            await demo.board.suppress(OPTED_OUT, reason="asked not to be written to")
            printer.log("operator", f"Suppresses {OPTED_OUT}, who asked not to be written to.")
            await _wait_for_retry_times(demo)
            await _expect_exit(0, await _start(demo, mail))
            await _report(demo)
            await _compare(demo, mail)
    demo.suggestions += [f"runs {what} {RUN}" for what in ("report", "ledger", "records")]


async def _start(demo: Demo, mail: MailServer, *options: str) -> DemoProcess:
    worker = await demo.start_script("leads/workflow.py", "--mail-port", str(mail.port), *options)
    worker.may_exit = True
    demo.printer.log("outreach", worker.first_line)
    return worker


async def _wait_for_retry_times(demo: Demo) -> None:
    async for action in demo.board.actions(RUN, "failed"):
        if action.retry_at is not None:
            await anyio.sleep(max(0, (action.retry_at - datetime.now(UTC)).total_seconds()))


async def _expect_exit(expected: int, worker: DemoProcess) -> None:
    if (status := await worker.process.wait()) != expected:
        stderr = await anyio.Path(worker.log).read_text(errors="replace")
        raise DemoFailed(f"The worker ended with {status}.\n{stderr}")


async def _crash(demo: Demo, mail: MailServer) -> None:
    """Kills the worker at the worst moment: after a delivery, before the worker knows of it."""
    worker = await _start(demo, mail, "--limit", str(FIRST_PASS))

    def kill_worker() -> None:
        if len(mail.delivered) == KILL_AT_MESSAGE:
            os.kill(worker.process.pid, signal.SIGKILL)

    mail.on_delivery = kill_worker
    await _expect_exit(-signal.SIGKILL, worker)
    demo.printer.log("mail", f"Delivers message {KILL_AT_MESSAGE}, to {mail.delivered[-1]['to']}.")
    demo.printer.log("demo", Styled("kill -9", "bold red"), ", before the worker gets the reply.")
    while (await demo.board.run_summary(RUN)).held:  # noqa: ASYNC110
        await anyio.sleep(0.05)


async def _follow_events(demo: Demo) -> None:
    log = demo.printer.log
    types = ("approval.requested", "action.unknown", "action.resolved")
    async for event in demo.board.subscribe(*types, subject=RUN, after="oldest"):
        if event.type == "approval.requested":
            await _approve(demo, event)
        elif event.type == "action.unknown":
            log("board", f"{event.name} is ", output.state("unknown"), ". It is not resent.")
        elif event.state == "succeeded":
            log("outreach", f"Finds {event.name} among the sent mail, and records its receipt.")


async def _approve(demo: Demo, request: Event) -> None:
    drafts = request.details
    excluded = [id for id, draft in drafts.items() if draft["sector"] in REGULATED]
    demo.printer.log("outreach", f"Has {len(drafts)} drafts, and waits for approval.")
    demo.printer.log(
        "operator",
        f"Approves {len(drafts) - len(excluded)}, and holds back {len(excluded)} ",
        f"in {' and '.join(REGULATED)}.",
    )
    await demo.board.decide(RUN, request.name, approved=True, value=excluded, digest=request.digest)


async def _report(demo: Demo) -> None:
    async for action in demo.board.actions(RUN, "failed"):
        then = "It will be tried again." if action.retry_at else "That is final."
        demo.printer.log("mail", f"{action.status_code} for {action.to}: {action.error}. {then}")
    _, summary, *rest = (await demo.board.report(RUN)).lines()
    demo.printer.text()
    demo.printer.command(summary)
    for line in rest:
        demo.printer.text("  ", line)


async def _compare(demo: Demo, mail: MailServer) -> None:
    received = Counter(message["to"] for message in mail.delivered)
    twice = sum(count > 1 for count in received.values())
    ledger = {action.to async for action in demo.board.actions(RUN, "succeeded")}
    demo.printer.heading("The mailbox")
    demo.printer.text(
        f"{received.total()} messages for {len(received)} people, and {len(ledger)} receipts in ",
        f"the ledger. {twice or 'Nobody'} got two messages.",
    )
    if twice or ledger != set(received):
        raise DemoFailed("The mailbox and the ledger disagree.")
