"""`blackboard ruling`, `policy`, `merge`, `unmerge` and `ask`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from blackboard.cli import arguments, output
from blackboard.cli.declare import board_command, group, json_option

if TYPE_CHECKING:
    from blackboard.client.board import Board
    from blackboard.model.findings import Policy, Topic

F = TypeVar("F", bound=Callable[..., Any])


def _on_topic(body: F) -> F:
    return click.argument("subject")(click.argument("attribute")(body))


def _tell(topic: Topic, as_json: bool) -> None:
    if as_json:
        output.json_line(topic)
    else:
        output.line(topic.why)


@board_command("Write")
@_on_topic
@click.argument("value", required=False)
@arguments.typed_option
@click.option("--reason", help="Why. A ruling needs one.")
@click.option("--withdraw", is_flag=True, help="Leave the topic to its evidence again.")
@click.option("--if-version", type=int, help="Refuse if the topic has changed since this version.")
@json_option
async def ruling(
    board: Board,
    subject: str,
    attribute: str,
    value: str | None,
    typed: bool,
    reason: str | None,
    withdraw: bool,
    if_version: int | None,
    as_json: bool,
) -> None:
    """Decide a topic, whatever its evidence, or withdraw that decision.

    \b
    blackboard ruling checkout/inc-42 root_cause dns --reason "Seen in the resolver's log"
    blackboard ruling checkout/inc-42 root_cause --withdraw
    """
    if withdraw:
        if value is not None or if_version is not None:
            raise click.UsageError("--withdraw takes no VALUE and no --if-version.")
        await board.withdraw_ruling(subject, attribute, reason=reason)
    elif value is None or reason is None:
        raise click.UsageError("Give a VALUE and --reason, or --withdraw.")
    else:
        ruled = arguments.read_value(value, typed)
        made = await board.make_ruling(
            subject, attribute, ruled, reason=reason, if_version=if_version
        )
        if as_json:
            output.json_line(made)
            return
    _tell(await board.topic(subject, attribute), as_json)


@board_command("Write")
@_on_topic
@click.argument("values", metavar="VALUE...", nargs=-1, required=True)
@click.option("--into", help="The wording to show. Else the first VALUE.")
@arguments.typed_option
@json_option
async def merge(
    board: Board,
    subject: str,
    attribute: str,
    values: tuple[str, ...],
    into: str | None,
    typed: bool,
    as_json: bool,
) -> None:
    """Count several wordings on a topic as one value."""
    read = [arguments.read_value(value, typed) for value in values]
    shown = read[0] if into is None else arguments.read_value(into, typed)
    _tell(await board.merge(subject, attribute, read, into=shown), as_json)


@board_command("Write")
@_on_topic
@click.argument("values", metavar="[VALUE]...", nargs=-1)
@arguments.typed_option
@json_option
async def unmerge(
    board: Board, subject: str, attribute: str, values: tuple[str, ...], typed: bool, as_json: bool
) -> None:
    """Part merged wordings again: these, or all on the topic."""
    read = [arguments.read_value(value, typed) for value in values]
    _tell(await board.unmerge(subject, attribute, read), as_json)


@board_command("Write")
@_on_topic
@click.option("--details", help="What the agents should know, such as the question in full.")
@click.option("--budget", type=int, default=5, show_default=True, help="The most agents to ask.")
@click.option("--timeout", type=arguments.DURATION, help="Stop asking after 90s, 15m.")
@json_option
async def ask(board: Board, subject: str, attribute: str, as_json: bool, **terms: Any) -> None:
    """Ask agents for their opinion, one at a time, until a value is promoted."""
    topic = await board.ask(subject, attribute, **terms)
    _tell(topic, as_json)
    if not topic.findings:
        output.notice("No agent answered. `blackboard agents` shows which are running.")


policy = group("Administer", "policy", "Set how attributes are weighed.", default="list")


def _terms(policy: Policy) -> str:
    """The fields that differ from the default."""
    fields = policy.model_dump(exclude={"attribute"}, exclude_defaults=True)
    return ", ".join(f"{name}={output.value(v)}" for name, v in fields.items()) or "the defaults"


@board_command(policy, "set")
@click.argument("attribute", metavar="PATTERN")
@click.option("--many", is_flag=True, help="Values do not compete.")
@click.option("--tolerance", type=float, help="Numbers this close are one value.")
@click.option("--choice", "choices", multiple=True, help="An allowed value. May be repeated.")
@arguments.typed_option
@click.option("--half-life", type=arguments.DURATION, help="For what changes over time: 15m, 7d.")
@click.option("--threshold", type=arguments.SHARE, help="The confidence to promote at. Else 90%.")
@click.option("--min-voices", type=int, help="The independent voices needed. Else 2.")
@click.option("--requires", multiple=True, metavar="SOURCE", help="A source that must agree.")
@click.option("--ask", type=int, metavar="N", help="Ask up to N agents when a conflict opens.")
@json_option
async def set_policy(
    board: Board, attribute: str, choices: tuple[str, ...], typed: bool, as_json: bool, **more: Any
) -> None:
    """Set the policy of an attribute pattern, replacing its last.

    \b
    blackboard policy set depends_on --many
    blackboard policy set 'status*' --half-life 15m --choice up --choice down
    """
    more["choices"] = [arguments.read_value(choice, typed) for choice in choices] or None
    made = await board.set_policy(attribute, **{k: v for k, v in more.items() if v is not None})
    if as_json:
        output.json_line(made)
    else:
        output.line(f"{made.attribute}: {_terms(made)}")


@board_command(policy, "list")
@json_option
async def list_policies(board: Board, as_json: bool) -> None:
    """List the policies."""
    await output.listing(
        board.policies(),
        {"attribute": lambda each: each.attribute, "policy": _terms},
        as_json=as_json,
        empty="No policies: a value is promoted on 2 voices and 90% confidence.",
    )


@board_command(policy, "remove")
@click.argument("attribute", metavar="PATTERN")
async def remove_policy(board: Board, attribute: str) -> None:
    """Remove the policy of exactly this pattern."""
    await board.remove_policy(attribute)
    output.line(f"Removed the policy of {attribute}.")
