"""`blackboard demo leads`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from blackboard.cli.commands.demo import demo_command

if TYPE_CHECKING:
    from blackboard.cli.demos.stage import Stage


@demo_command
async def leads(stage: Stage) -> None:
    """A mailing is killed mid-send, resumes, and writes to nobody twice."""
    from blackboard.cli.demos.leads import play

    await play(stage)
