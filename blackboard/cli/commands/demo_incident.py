"""`blackboard demo incident`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from blackboard.cli.commands.demo import demo_command

if TYPE_CHECKING:
    from blackboard.cli.demos.stage import Stage

_PARTS = click.Choice(["database", "fraud-check", "payments"])


@demo_command
@click.option(
    "--fault",
    type=_PARTS,
    default="database",
    show_default=True,
    help="The part to break. The agents are not told.",
)
@click.option("--then", type=_PARTS, help="The part to break the second time. Else the same one.")
async def incident(stage: Stage, fault: str, then: str | None) -> None:
    """A shop breaks. Agents disagree, weigh the evidence, and mend it. (The default.)"""
    from blackboard.cli.demos.incident import play

    await play(stage, fault, then or fault)
