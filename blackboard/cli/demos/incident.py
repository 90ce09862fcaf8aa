"""The incident demo. It breaks the shop, twice, and otherwise only reports the board's events."""

import json
from dataclasses import dataclass

import anyio

from blackboard.cli import output
from blackboard.cli.demos.narrator import Narrator
from blackboard.cli.demos.stage import DemoFailed, Stage
from blackboard.cli.output import Styled
from blackboard.model.events import Event
from blackboard.model.findings import Topic

_PATIENCE = 120

_TEAM = {
    "monitor": "places orders, and opens an incident when they fail",
    "log-reader": "blames what the log complains of, unless it recalls better",
    "chat-bot": "repeats what it hears",
    "tracer": "traces a payment",
    "prober": "tries each part alone",
    "profiler": "samples the shop's threads",
    "fixer": "acts, but only on a cause that the board has promoted, and keeps the lesson",
    "writer": "drafts a notice for customers",
    "editor": "reviews the notice",
    "support": "rates the incident afterwards, for customers",
    "finance": "rates it too, for revenue",
}
_FILES = ("log_reader", "chat_bot", "tracer", "prober", "profiler", "fixer", "notice", "review")
_TOLD_ONCE = ("notice", "review", "severity")
_FAULTS = {
    "database": "starts a migration that locks the database, and never ends",
    "fraud-check": "has fraud-check reload its rules, and hang while it holds their lock",
    "payments": "leaks every worker of the payments service",
}


_MEASURES = (
    "",
    "observations about the cause",
    "parts probed",
    "from the alarm to the promotion",
    "from the alarm to healthy orders",
)


@dataclass(frozen=True)
class Effort:
    """What an incident took, by the board's events and its clock."""

    subject: str
    observations: int
    probes: int
    seconds_to_promotion: float | None
    seconds_to_recovery: float

    def figures(self) -> tuple[str, ...]:
        promotion = self.seconds_to_promotion
        return (
            self.subject,
            str(self.observations),
            str(self.probes),
            "none" if promotion is None else f"{promotion:.1f} s",
            f"{self.seconds_to_recovery:.1f} s",
        )


async def play(stage: Stage, fault: str, then: str) -> None:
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
        # The server's first recall starts its index, which must not count against incident one.
        starting.start_soon(stage.board.recall, "checkout")
        shop = await stage.start_script("incident/shop.py", stage.folder / "shop")
        await stage.start_script("incident/monitor.py")
    narrator.text(
        Styled(f"All are up, in separate processes. The console is at {stage.url}", "dim")
    )
    admin_port = json.loads(shop.first_line)["admin"]
    first = await Incident(stage, admin_port).run(fault)
    second = await Incident(stage, admin_port, again=True).run(then)
    _compare(narrator, first, second)
    stage.suggestions += [
        f"topic {first.subject} root_cause",
        "recall payments errors",
        "conflicts",
        "tasks --state parked",
        "status",
        "watch --after 0",
    ]


def _compare(narrator: Narrator, first: Effort, second: Effort) -> None:
    narrator.chapter("The two incidents, measured")
    for label, *figures in zip(_MEASURES, first.figures(), second.figures(), strict=True):
        narrator.text(f"{label:<36}", *(f"{figure:>18}" for figure in figures))


class Incident:
    """One outage, from the fault until orders succeed and the team is at rest."""

    def __init__(self, stage: Stage, admin_port: int, *, again: bool = False) -> None:
        self._again = again
        self._board = stage.board
        self._narrator = stage.narrator
        self._admin_port = admin_port
        self._opening: Event | None = None
        self._recovery: Event | None = None
        self._promotion: Event | None = None
        self._said: list[Event] = []
        self._chapters: set[str] = set()

    async def run(self, fault: str) -> Effort:
        """Breaks the shop, and tells the story."""
        self._narrator.restart_clock()
        self._chapter("The shop breaks again" if self._again else "The shop breaks")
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
        effort = self._effort(self._opening, self._recovery)
        await self._sum_up(effort, fault)
        return effort

    def _effort(self, opening: Event, recovery: Event) -> Effort:
        promoted = self._promotion.time - opening.time if self._promotion else None
        return Effort(
            subject=str(opening.subject),
            observations=len(self._said),
            probes=sum(len(said.evidence) for said in self._said if said.source == "prober"),
            seconds_to_promotion=promoted.total_seconds() if promoted else None,
            seconds_to_recovery=(recovery.time - opening.time).total_seconds(),
        )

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
        if self._again and (event.attribute in _TOLD_ONCE or event.type == "task.parked"):
            return
        match event.type, event.attribute:
            case "observation.added", "status":
                self._tell_status(event)
            case "observation.added", "root_cause":
                self._said.append(event)
                await self._tell_suspicion(event)
            case "observation.added", "lead":
                self._said.append(event)
                self._tell_lead(event)
            case "memory.added", _ if event.kind == "procedural":
                say(str(event.source), "ends its run with a lesson", detail=event.text)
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
                self._promotion = self._promotion or event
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

    def _tell_lead(self, event: Event) -> None:
        self._chapter("The team has seen this before")
        lesson = f"It recalls: {event.evidence[0]}"
        lead = Styled(event.value, "bold")
        self._narrator.say(str(event.source), "points to ", lead, detail=lesson)
        self._narrator.aside(Styled("That is a lead, and no voice: somebody has to look.", "dim"))

    async def _tell_suspicion(self, event: Event) -> None:
        topic = await self._causes(event.subject, event.seq)
        if event.cites:
            self._chapter("An echo is not evidence")
        elif len(self._said) > 1:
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

    async def _sum_up(self, effort: Effort, fault: str) -> None:
        topic = await self._causes(effort.subject)
        found = " and ".join(output.value(finding.value) for finding in topic.promoted)
        self._chapter("What happened")
        self._narrator.text(
            f"The fault was in {fault}. The team found ",
            Styled(found or "no cause", "bold"),
            f", and the shop was mended {effort.seconds_to_recovery:.1f} s after the alarm.",
        )
        if self._again:
            return
        loops = [task async for task in self._board.tasks("parked") if task.cycle]
        for task in loops[-1:]:
            self._narrator.text(
                f"The board parked {task.id}: "
                f"{' and '.join(sorted(set(task.cycle)))} would have woken each other for ever."
            )
