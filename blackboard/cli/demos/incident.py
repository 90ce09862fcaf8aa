"""The incident demo. It breaks the shop, and from then on only reports the board's events."""

import json

import anyio

from blackboard.cli import output
from blackboard.cli.demos.stage import DemoFailed, Stage
from blackboard.cli.output import Styled
from blackboard.model.events import Event
from blackboard.model.findings import Topic

_PATIENCE = 120

_TEAM = {
    "monitor": "places orders, and opens an incident when they fail",
    "log-reader": "blames what the log complains of",
    "chat-bot": "repeats what it hears",
    "tracer": "traces a payment",
    "prober": "tries each part alone",
    "profiler": "samples the shop's threads",
    "fixer": "acts, but only on a cause that the board has promoted",
    "writer": "drafts a notice for customers",
    "editor": "reviews the notice",
    "support": "rates the incident afterwards, for customers",
    "finance": "rates it too, for revenue",
}
_FILES = ("log_reader", "chat_bot", "tracer", "prober", "profiler", "fixer", "notice", "review")
_FAULTS = {
    "database": "starts a migration that locks the database, and never ends",
    "fraud-check": "has fraud-check reload its rules, and hang while it holds their lock",
    "payments": "leaks every worker of the payments service",
}


async def play(stage: Stage, fault: str) -> None:
    narrator = stage.narrator
    narrator.chapter("Blackboard: an incident team")
    narrator.text("A small shop runs on this machine, and customers are placing orders:")
    narrator.text()
    narrator.text(Styled("    checkout ──► payments ──► fraud-check, database", "bold"))
    narrator.text()
    narrator.text("These agents watch over it. They never call each other: they share a board.")
    narrator.text()
    narrator.cast(_TEAM)
    narrator.text()
    stage.environment["SHOP_FOLDER"] = str(stage.folder / "shop")
    async with anyio.create_task_group() as starting:
        starting.start_soon(stage.start_agents, *(f"incident/{name}.py" for name in _FILES))
        shop = await stage.start_script("incident/shop.py", stage.folder / "shop")
        await stage.start_script("incident/monitor.py")
    narrator.text(
        Styled(f"All are up, in separate processes. The console is at {stage.url}", "dim")
    )
    subject = await Incident(stage, json.loads(shop.first_line)["admin"]).run(fault)
    stage.suggestions += [
        f"topic {subject} root_cause",
        "conflicts",
        "tasks --state parked",
        "status",
        "watch --after 0",
    ]


class Incident:
    """One outage, from the fault until orders succeed and the team is at rest."""

    def __init__(self, stage: Stage, admin_port: int) -> None:
        self._board = stage.board
        self._narrator = stage.narrator
        self._admin_port = admin_port
        self._opening: Event | None = None
        self._recovery: Event | None = None
        self._chapters: set[str] = set()

    async def run(self, fault: str) -> str:
        """Tells the story, and returns the incident's subject."""
        self._narrator.restart_clock()
        self._chapter("The shop breaks")
        async with self._board.subscribe() as events:
            await self._break(fault)
            self._narrator.say("demo", _FAULTS[fault], detail="No agent is told.")
            with anyio.move_on_after(_PATIENCE):
                while self._recovery is None:
                    await self._tell(await anext(events))
            if self._opening is None or self._recovery is None:
                raise DemoFailed(await self._where_it_stopped())
            await self._board.settle(_PATIENCE)
            told, last = self._recovery.seq, (await self._board.summary()).seq
            while told < last:
                event = await anext(events)
                await self._tell(event)
                told = event.seq
        await self._sum_up(self._opening, self._recovery, fault)
        return str(self._opening.subject)

    async def _break(self, fault: str) -> None:
        async with await anyio.connect_tcp("127.0.0.1", self._admin_port) as shop:
            await shop.send(f"POST /break/{fault} HTTP/1.0\r\n\r\n".encode())
            await shop.receive()

    def _chapter(self, title: str) -> None:
        if title not in self._chapters:
            self._chapters.add(title)
            self._narrator.chapter(title)

    async def _tell(self, event: Event) -> None:
        say = self._narrator.say
        match event.type, event.attribute:
            case "observation.added", "status":
                self._tell_status(event)
            case "observation.added", "root_cause":
                await self._tell_suspicion(event)
            case "observation.added", "mitigation":
                say(str(event.source), Styled(event.value, "green"), detail=event.note)
            case "observation.added", "severity":
                self._chapter("What evidence cannot settle is left to a person")
                say(str(event.source), "rates it ", Styled(event.value, "bold"), detail=event.note)
            case "conflict.opened", "severity":
                why = (await self._board.topic(str(event.subject), "severity")).why
                say("board", Styled("opens a conflict", "yellow"), detail=why)
            case "observation.added", _:
                say(str(event.source), Styled(f'"{event.value}"', "italic"))
            case "conflict.opened", _:
                detail = "Both values are kept. The conflict wakes whoever asked to hear of one."
                say("board", Styled("opens a conflict", "yellow"), detail=detail)
                self._narrator.text()
            case "finding.promoted", "root_cause":
                self._chapter("The board promotes a cause, and that wakes the others")
                why = (await self._causes(event.subject, event.seq)).why
                say("board", Styled(f"promotes {event.value}", "bold green"), detail=why)
            case "finding.demoted", _:
                say("board", Styled(f"demotes {event.value}", "yellow"))
            case "task.parked", _:
                self._tell_loop(event)
            case "task.dead", _:
                error = (await self._board.task(str(event.id))).error
                raise DemoFailed(f"A task of {event.agent} failed for good.\n{error}")

    def _tell_status(self, event: Event) -> None:
        if event.value == "failing":
            self._opening = event
            words = Styled("checkout is failing", "bold red"), f", and that opens {event.subject}"
        else:
            self._recovery = event
            words = Styled("checkout is healthy again", "bold green"), ""
        self._narrator.say("monitor", *words, detail=event.note)

    async def _tell_suspicion(self, event: Event) -> None:
        topic = await self._causes(event.subject, event.seq)
        if event.cites:
            self._chapter("An echo is not evidence")
        elif len(topic.findings) > 1 or "An echo is not evidence" in self._chapters:
            self._chapter("Others measure for themselves")
        else:
            self._chapter("A first suspect")
        verb = "rules out" if event.refutes else "also blames" if event.cites else "blames"
        sure = Styled(f"  {output.percent(event.confidence or 0)} sure", "dim")
        value = Styled(event.value, "bold")
        self._narrator.say(str(event.source), f"{verb} ", value, sure, detail=event.note)
        self._show_standing(topic)
        if event.cites:
            leader = topic.findings[0]
            counted = (
                f"counts {output.count(leader.voices, 'voice')} "
                f"in {output.count(leader.observations_for, 'observation')}"
            )
            self._narrator.say("board", counted, detail=topic.why)
        self._narrator.text()

    def _show_standing(self, topic: Topic) -> None:
        for finding in topic.findings:
            status = output.state(finding.status)
            self._narrator.aside(
                f"{output.value(finding.value):<12}",
                output.bar(finding.confidence, status.style or "yellow", width=20),
                f" {output.percent(finding.confidence):>4}  ",
                f"{output.count(finding.voices, 'voice'):<9} ",
                status,
            )

    def _tell_loop(self, event: Event) -> None:
        self._narrator.say(
            "board",
            Styled("stops a loop: ", "bold yellow"),
            " → ".join(event.cycle),
            detail="That chain of tasks is parked for a person to look at. The rest goes on.",
        )

    async def _causes(self, subject: str | None, at: int | None = None) -> Topic:
        return await self._board.topic(str(subject), "root_cause", at=at)

    async def _where_it_stopped(self) -> str:
        if self._opening is None:
            return f"The monitor saw no failure in {_PATIENCE} s."
        why = (await self._causes(self._opening.subject)).why
        return f"The shop was not mended in {_PATIENCE} s. {why}"

    async def _sum_up(self, opening: Event, recovery: Event, fault: str) -> None:
        topic = await self._causes(opening.subject)
        seconds = (recovery.time - opening.time).total_seconds()
        found = " and ".join(output.value(finding.value) for finding in topic.promoted)
        self._chapter("What happened")
        self._narrator.text(
            f"The fault was in {fault}. The team found ",
            Styled(found or "no cause", "bold"),
            f", and the shop was mended {seconds:.1f} s after the alarm.",
        )
        loops = [task async for task in self._board.tasks("parked") if task.cycle]
        for task in loops[-1:]:
            self._narrator.text(
                f"The board parked {task.id}: "
                f"{' and '.join(sorted(set(task.cycle)))} would have woken each other for ever."
            )
