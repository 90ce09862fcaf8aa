"""`blackboard doctor`."""

from __future__ import annotations

from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING

from blackboard.cli import output
from blackboard.cli.commands.serve import config_option, redis_file_option, redis_option, redis_url
from blackboard.cli.declare import AS_OPERATOR, Target, command, json_option

if TYPE_CHECKING:
    from blackboard.cli.checks import Check


@command("Administer", shared=AS_OPERATOR)
@redis_option
@redis_file_option
@config_option
@json_option
async def doctor(
    target: Target, redis: str | None, redis_file: Path | None, config: Path | None, as_json: bool
) -> None:
    """Check a set-up, and say what to mend.

    Give it the --config and --redis that `serve` gets. It changes nothing, and exits with 1 if
    it finds a problem. Without --board it looks at every board.
    """
    from blackboard.cli import checks
    from blackboard.model.errors import SetupError

    target.export()

    async def findings() -> AsyncIterator[Check]:
        async for check in checks.of_this_machine(config, redis_url(redis, redis_file)):
            yield check
        async for check in checks.of_the_server(target.board):
            yield check

    problems = 0
    async for check in findings():
        problems += check.state == "problem"
        if as_json:
            output.json_line(check)
        else:
            output.line(f"{check.state:<8} {check.about}: {check.message}")
    if problems:
        raise SetupError(f"Found {output.count(problems, 'problem')}.")
