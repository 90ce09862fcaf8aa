"""The last part of `demo incident`: a ruling is overturned, and what rested on it goes too."""

from blackboard.cli.demos.stage import Demo, DemoFailed
from blackboard.cli.output import Styled
from blackboard.model.events import Event

_TIMEOUT = 60
_RULINGS = (
    ("minor", "It was over in seconds."),
    ("major", "On second thought: it is the second outage today."),
)


async def run(demo: Demo, subject: str) -> None:
    """Plays the person who rules on the incident's severity, and then changes their mind."""
    board = demo.board
    demo.printer.restart_clock()
    demo.printer.heading("A conclusion falls with its premise")
    plans = []
    async with board.subscribe() as events:
        for severity, reason in _RULINGS:
            ruling = await board.make_ruling(subject, "severity", severity, reason=reason)
            verdict = Styled(severity, "bold")
            demo.printer.log("demo", f"rules that {subject} was ", verdict, detail=reason)
            await board.settle(_TIMEOUT)
            printed, last = ruling.seq, (await board.summary()).seq
            while printed < last:
                event = await anext(events)
                if event.attribute == "follow_up":
                    await _print_event(demo, event)
                printed = max(printed, event.seq)
            plans.append(await board.get(subject, "follow_up"))
            demo.printer.text()
    if None in plans or len(set(plans)) < len(plans):
        why = (await board.topic(subject, "follow_up")).why
        raise DemoFailed(f"The team did not agree on a new follow-up. {why}")


async def _print_event(demo: Demo, event: Event) -> None:
    if event.type == "observation.added":
        proposal = Styled(event.value, "bold")
        demo.printer.log(str(event.source), "proposes to ", proposal, ", given that severity")
    elif event.type.startswith("finding."):
        why = (await demo.board.topic(str(event.subject), "follow_up", at=event.seq)).why
        is_promoted = event.type == "finding.promoted"
        verb, style = ("promotes", "bold green") if is_promoted else ("demotes", "yellow")
        demo.printer.log("board", Styled(f'{verb} "{event.value}"', style), detail=why)
