"""`demo incident`: breaks the shop twice, prints the board's events, and overturns a ruling."""

import json
from dataclasses import dataclass

import anyio

from blackboard.cli import output
from blackboard.cli.demos import overturning
from blackboard.cli.demos.printer import DemoPrinter
from blackboard.cli.demos.stage import Demo, DemoFailed
from blackboard.cli.output import Styled
from blackboard.model.events import Event
from blackboard.model.findings import Topic

_INCIDENT_TIMEOUT = 120

_TEAM = {
    "monitor": "places orders, and opens an incident when they fail",
    "log-reader": "blames the part that the log names, unless a memory says otherwise",
    "chat-bot": "repeats what it hears",
    "tracer": "traces a payment",
    "prober": "tries each part alone",
    "profiler": "samples the shop's threads",
    "fixer": "acts, but only on a cause that the board has promoted, and stores what it learned",
    "writer": "drafts a notice for customers",
    "editor": "reviews the notice",
    "support": "rates the incident afterwards, for customers",
    "finance": "rates it too, for revenue",
}
_FILES = ("log_reader", "chat_bot", "tracer", "prober", "profiler", "fixer", "notice", "review")
_SHOWN_ONCE = ("notice", "review", "severity", "follow_up")
_QUESTION = "Which part of the shop is causing the failures?"
_FAULTS = {
    "database": "starts a migration that locks the database, and never ends",
    "fraud-check": "has fraud-check reload its rules, and hang while it holds their lock",
    "payments": "leaks every worker of the payments service",
}
_STAT_LABELS = (
    "",
    "observations about the cause",
    "parts probed",
    "from the alarm to the promotion",
    "from the alarm to healthy orders",
)


@dataclass(frozen=True)
class IncidentStats:
    """The work and time that an incident took, from the board's events and clock."""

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


async def run(demo: Demo, fault: str, then: str) -> None:
    printer = demo.printer
    printer.heading("Blackboard: an incident team")
    printer.text("A small shop runs on this machine, and customers are placing orders:")
    printer.text()
    printer.text(Styled("    checkout ──► payments ──► fraud-check, database", "bold"))
    printer.text()
    printer.text("These agents monitor it. They never call each other: they share a board.")
    printer.text()
    printer.legend(_TEAM)
    printer.text()
    # The agents answer in their own words, and the board finds the part that each one names.
    await demo.board.set_policy("root_cause", question=_QUESTION, choices=list(_FAULTS))
    demo.environment["SHOP_FOLDER"] = str(demo.folder / "shop")
    async with anyio.create_task_group() as starting:
        for name in _FILES:
            starting.start_soon(demo.start_agents, f"incident/{name}.py")
        # The server's first recall starts its index, which must not count against incident one.
        starting.start_soon(demo.board.recall, "checkout")
        shop = await demo.start_script("incident/shop.py", demo.folder / "shop")
        await demo.start_script("incident/monitor.py")
    printer.text(Styled(f"All are up, in separate processes. The console is at {demo.url}", "dim"))
    admin_port = json.loads(shop.first_line)["admin"]
    first = await Incident(demo, admin_port).run(fault)
    second = await Incident(demo, admin_port, is_second=True).run(then)
    await overturning.run(demo, second.subject)
    _compare(printer, first, second)
    demo.suggestions += [
        f"topic {first.subject} root_cause",
        "recall payments errors",
        "conflicts",
        "tasks --state parked",
        "status",
        "watch --after oldest",
    ]


def _compare(printer: DemoPrinter, first: IncidentStats, second: IncidentStats) -> None:
    printer.heading("The two incidents, measured")
    for label, *figures in zip(_STAT_LABELS, first.figures(), second.figures(), strict=True):
        printer.text(f"{label:<36}", *(f"{figure:>18}" for figure in figures))


class Incident:
    """One outage, from the fault until orders succeed and no task is left."""

    def __init__(self, demo: Demo, admin_port: int, *, is_second: bool = False) -> None:
        self._is_second = is_second
        self._board = demo.board
        self._printer = demo.printer
        self._admin_port = admin_port
        self._opening: Event | None = None
        self._recovery: Event | None = None
        self._promotion: Event | None = None
        self._cause_observations: list[Event] = []
        self._headings: set[str] = set()

    async def run(self, fault: str) -> IncidentStats:
        """Breaks the shop, and prints the events until it is fixed."""
        self._printer.restart_clock()
        self._heading("The shop breaks again" if self._is_second else "The shop breaks")
        async with self._board.subscribe() as events:
            await self._break(fault)
            self._printer.log("demo", _FAULTS[fault], detail="No agent is told.")
            with anyio.move_on_after(_INCIDENT_TIMEOUT):
                while self._recovery is None:
                    await self._print_event(await anext(events))
            if self._opening is None or self._recovery is None:
                raise DemoFailed(await self._timeout_message())
            await self._board.settle(_INCIDENT_TIMEOUT)
            printed, last = self._recovery.seq, (await self._board.summary()).seq
            while printed < last:
                event = await anext(events)
                await self._print_event(event)
                printed = event.seq
        stats = self._stats(self._opening, self._recovery)
        await self._print_summary(stats, fault)
        return stats

    def _stats(self, opening: Event, recovery: Event) -> IncidentStats:
        promoted = self._promotion.time - opening.time if self._promotion else None
        return IncidentStats(
            subject=str(opening.subject),
            observations=len(self._cause_observations),
            probes=sum(len(e.evidence) for e in self._cause_observations if e.source == "prober"),
            seconds_to_promotion=promoted.total_seconds() if promoted else None,
            seconds_to_recovery=(recovery.time - opening.time).total_seconds(),
        )

    async def _break(self, fault: str) -> None:
        async with await anyio.connect_tcp("127.0.0.1", self._admin_port) as shop:
            await shop.send(f"POST /break/{fault} HTTP/1.0\r\n\r\n".encode())
            await shop.receive()

    def _heading(self, title: str) -> None:
        if title not in self._headings:
            self._headings.add(title)
            self._printer.heading(title)

    async def _print_event(self, event: Event) -> None:
        log = self._printer.log
        if self._is_second and (event.attribute in _SHOWN_ONCE or event.type == "task.parked"):
            return
        match event.type, event.attribute:
            case "observation.added", "status":
                self._print_status(event)
            case "observation.added", "root_cause":
                self._cause_observations.append(event)
                await self._print_cause(event)
            case "observation.added", "lead":
                self._cause_observations.append(event)
                self._print_lead(event)
            case "memory.added", _ if event.kind == "procedural":
                log(str(event.source), "ends its run with a lesson", detail=event.text)
            case "observation.added", "mitigation":
                log(str(event.source), Styled(event.value, "green"), detail=event.note)
            case "observation.added", "severity":
                self._heading("What evidence cannot settle is left to a person")
                log(str(event.source), "rates it ", Styled(event.value, "bold"), detail=event.note)
            case "conflict.opened", "severity":
                why = (await self._board.topic(str(event.subject), "severity")).why
                log("board", Styled("opens a conflict", "yellow"), detail=why)
            case "observation.added", _:
                log(str(event.source), Styled(f'"{event.value}"', "italic"))
            case "conflict.opened", _:
                detail = "Both values are kept. The conflict wakes the agents that subscribe to it."
                log("board", Styled("opens a conflict", "yellow"), detail=detail)
                self._printer.text()
            case "finding.promoted", "root_cause":
                self._promotion = self._promotion or event
                self._heading("The board promotes a cause, and that wakes the others")
                why = (await self._causes(event.subject, event.seq)).why
                log("board", Styled(f"promotes {event.value}", "bold green"), detail=why)
            case "finding.demoted", _:
                log("board", Styled(f"demotes {event.value}", "yellow"))
            case "task.parked", _:
                self._print_loop(event)
            case "task.dead", _:
                error = (await self._board.task(str(event.id))).error
                raise DemoFailed(f"A task of {event.agent} failed for good.\n{error}")

    def _print_status(self, event: Event) -> None:
        if event.value == "failing":
            self._opening = event
            parts = Styled("checkout is failing", "bold red"), f", and that opens {event.subject}"
        else:
            self._recovery = event
            parts = Styled("checkout is healthy again", "bold green"), ""
        self._printer.log("monitor", *parts, detail=event.note)

    def _print_lead(self, event: Event) -> None:
        self._heading("The team has seen this before")
        lesson = f"It recalls: {event.evidence[0]}"
        lead = Styled(event.value, "bold")
        self._printer.log(str(event.source), "points to ", lead, detail=lesson)
        self._printer.detail(Styled("A lead is not evidence: another agent must check it.", "dim"))

    async def _print_cause(self, event: Event) -> None:
        topic = await self._causes(event.subject, event.seq)
        if event.cites:
            self._heading("An echo is not evidence")
        elif len(self._cause_observations) > 1:
            self._heading("Others measure for themselves")
        else:
            self._heading("A first suspect")
        verb = "rules out" if event.refutes else "also blames" if event.cites else "blames"
        sure = Styled(f"  {output.percent(event.confidence or 0)} sure", "dim")
        named = (f.value for f in topic.findings if event.id in {o.id for o in f.observations})
        part = next(named, event.value)
        words = Styled("" if part == event.value else f'  "{event.value}"', "italic")
        self._printer.log(
            str(event.source), f"{verb} ", Styled(part, "bold"), words, sure, detail=event.note
        )
        self._print_findings(topic)
        if event.cites:
            leader = topic.findings[0]
            counted = (
                f"counts {output.count(leader.voices, 'voice')} "
                f"in {output.count(leader.observations_for, 'observation')}"
            )
            self._printer.log("board", counted, detail=topic.why)
        self._printer.text()

    def _print_findings(self, topic: Topic) -> None:
        for finding in topic.findings:
            status = output.state(finding.status)
            self._printer.detail(
                f"{output.value(finding.value):<12}",
                output.bar(finding.confidence, status.style or "yellow", width=20),
                f" {output.percent(finding.confidence):>4}  ",
                f"{output.count(finding.voices, 'voice'):<9} ",
                status,
            )

    def _print_loop(self, event: Event) -> None:
        self._printer.log(
            "board",
            Styled("stops a loop: ", "bold yellow"),
            " → ".join(event.cycle),
            detail="That chain of tasks is parked for a person to look at. The rest goes on.",
        )

    async def _causes(self, subject: str | None, at: int | None = None) -> Topic:
        return await self._board.topic(str(subject), "root_cause", at=at)

    async def _timeout_message(self) -> str:
        if self._opening is None:
            return f"The monitor saw no failure in {_INCIDENT_TIMEOUT} s."
        why = (await self._causes(self._opening.subject)).why
        return f"The shop was not fixed in {_INCIDENT_TIMEOUT} s. {why}"

    async def _print_summary(self, stats: IncidentStats, fault: str) -> None:
        topic = await self._causes(stats.subject)
        found = " and ".join(output.value(finding.value) for finding in topic.promoted)
        self._heading("What happened")
        self._printer.text(
            f"The fault was in {fault}. The team found ",
            Styled(found or "no cause", "bold"),
            f", and the shop was fixed {stats.seconds_to_recovery:.1f} s after the alarm.",
        )
        if self._is_second:
            return
        loops = [task async for task in self._board.tasks("parked") if task.cycle]
        for task in loops[-1:]:
            self._printer.text(
                f"The board parked {task.id}: "
                f"{' and '.join(sorted(set(task.cycle)))} would have woken each other for ever."
            )
