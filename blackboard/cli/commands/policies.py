"""`blackboard policy set`, `list` and `remove`."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from blackboard.cli import arguments, output
from blackboard.cli.decorators import CommandGroup, board_command, json_option

if TYPE_CHECKING:
    from blackboard.client.board import Board
    from blackboard.model.findings import Policy
    from blackboard.model.quality import PolicyPreview

_MAX_CHANGES_SHOWN = 10


policy = CommandGroup("policy", "Set how an attribute's findings are promoted.", default="list")


def _format_policy(policy: Policy) -> str:
    """The fields that differ from the default."""
    fields = policy.model_dump(exclude={"attribute"}, exclude_defaults=True)
    if policy.precision is not None:
        del fields["threshold"]
    return ", ".join(f"{name}={output.value(v)}" for name, v in fields.items()) or "the defaults"


def _print_preview(preview: PolicyPreview, as_json: bool) -> None:
    summary = (
        f"It covers {output.count(preview.topics, 'topic')}, and would promote "
        f"{output.count(len(preview.promoted), 'finding')} and demote {len(preview.demoted):,}. "
        "Nothing was changed."
    )
    output.result(preview, as_json, summary)
    rows = [
        [verb, f.subject, f.attribute, output.value(f.value), output.percent_cell(f.confidence)]
        for verb, changes in (("promote", preview.promoted), ("demote", preview.demoted))
        for f in changes[:_MAX_CHANGES_SHOWN]
    ]
    if rows and not as_json:
        output.table(["would", "subject", "attribute", "value", "confidence"], rows)
        if more := len(preview.promoted) + len(preview.demoted) - len(rows):
            output.line(f"…and {more:,} more, which --json lists.")


@board_command(policy, "set")
@click.argument("attribute", metavar="PATTERN")
@click.option("--many", is_flag=True, help="Values do not compete.")
@click.option(
    "--match",
    metavar="RULE",
    help="When values are one finding: exact, text, number, date, boolean, answer, or a JSON "
    "object of rules by field.",
)
@click.option("--tolerance", metavar="N|N%", help="Numbers this close are one value.")
@click.option("--question", help="The topics' question. {subject} is filled in.")
@click.option("--abstain", multiple=True, metavar="VALUE", help="A value that means no answer.")
@click.option("--choice", "choices", multiple=True, help="An allowed value. May be repeated.")
@arguments.typed_option
@click.option("--half-life", type=arguments.DURATION, help="For what changes over time: 15m, 7d.")
@click.option(
    "--threshold", type=arguments.FRACTION, help="The confidence to promote at. Default: 90%."
)
@click.option(
    "--precision", type=arguments.FRACTION, help="Set the threshold from audits, to be this right."
)
@click.option("--min-voices", type=int, help="The independent voices needed. Default: 2.")
@click.option("--requires", multiple=True, metavar="SOURCE", help="A source that must agree.")
@click.option("--ask", type=int, metavar="N", help="Ask up to N agents when a conflict opens.")
@click.option("--quorum", type=int, metavar="N", help="Promote nothing until N voices answer.")
@click.option("--within", type=arguments.DURATION, help="How long to wait after the first answer.")
@click.option("--judge", "judges", multiple=True, metavar="AGENT", help="Whose verdicts count.")
@click.option("--schema", type=arguments.JSON, help="The JSON Schema that values must fit.")
@click.option("--dry-run", is_flag=True, help="Only show what it would promote and demote.")
@click.option("--no-wake", is_flag=True, help="Wake no agent for the topics that there are.")
@json_option
async def set_policy(
    board: Board,
    attribute: str,
    choices: tuple[str, ...],
    abstain: tuple[str, ...],
    judges: tuple[str, ...],
    match: str | None,
    tolerance: str | None,
    typed: bool,
    dry_run: bool,
    no_wake: bool,
    as_json: bool,
    **fields: Any,
) -> None:
    """Set the policy of an attribute pattern, replacing any earlier one.

    \b
    blackboard policy set depends_on --many
    blackboard policy set 'status*' --half-life 15m --choice up --choice down
    blackboard policy set revenue --match number --tolerance 1% --abstain unknown
    blackboard policy set issue --match '{"kind": "text", "line": 2}' --quorum 3 --within 1m
    """
    fields["choices"] = [arguments.parse_value(choice, typed) for choice in choices] or None
    fields["abstain"] = [arguments.parse_value(value, typed) for value in abstain]
    fields["judges"] = judges or None
    if match is not None:
        fields["match"] = arguments.parse_value(match, match.lstrip().startswith("{"))
    if tolerance is not None:
        with suppress(ValueError):
            fields["tolerance"] = float(tolerance)
        fields.setdefault("tolerance", tolerance)
    given = {name: value for name, value in fields.items() if value is not None}
    if dry_run:
        _print_preview(await board.set_policy(attribute, dry_run=True, **given), as_json)
        return
    stored = await board.set_policy(attribute, dry_run=False, wake=not no_wake, **given)
    output.result(stored, as_json, f"{stored.attribute}: {_format_policy(stored)}")


@board_command(policy, "list")
@json_option
async def list_policies(board: Board, as_json: bool) -> None:
    """List the policies."""
    await output.listing(
        board.policies(),
        {"attribute": lambda each: each.attribute, "policy": _format_policy},
        as_json=as_json,
        empty="No policies: a value is promoted on 2 voices and 90% confidence.",
    )


@board_command(policy, "remove")
@click.argument("attribute", metavar="PATTERN")
async def remove_policy(board: Board, attribute: str) -> None:
    """Remove the policy of exactly this pattern."""
    await board.remove_policy(attribute)
    output.line(f"Removed the policy of {attribute}.")
