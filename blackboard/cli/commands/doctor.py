"""`blackboard doctor`."""

from __future__ import annotations

from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING

from blackboard.cli import output
from blackboard.cli.commands.serve import config_option, redis_file_option, redis_option, redis_url
from blackboard.cli.decorators import OPERATOR_OPTIONS, ConnectionOptions, command, json_option

if TYPE_CHECKING:
    from blackboard.cli.diagnostics import Diagnostic


@command(shared=OPERATOR_OPTIONS)
@redis_option
@redis_file_option
@config_option
@json_option
async def doctor(
    target: ConnectionOptions,
    redis: str | None,
    redis_file: Path | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Check a set-up, and say what to fix.

    Give it the --config and --redis that `serve` gets. It changes nothing, and exits with 1 if
    it finds a problem. Without --board it checks every board.
    """
    from blackboard.cli import diagnostics
    from blackboard.model.errors import SetupError

    target.export()

    async def run_checks() -> AsyncIterator[Diagnostic]:
        async for check in diagnostics.check_machine(config, redis_url(redis, redis_file)):
            yield check
        async for check in diagnostics.check_server(target.board):
            yield check

    problems = 0
    async for check in run_checks():
        problems += check.state == "problem"
        output.result(check, as_json, f"{check.state:<8} {check.about}: {check.message}")
    if problems:
        raise SetupError(f"Found {output.count(problems, 'problem')}.")
