"""`blackboard doctor`."""

from pathlib import Path

import click

from blackboard.cli import output
from blackboard.cli.commands.serve import (
    config_option,
    redis_file_option,
    redis_option,
    redis_url,
    require_server_platform,
)
from blackboard.cli.decorators import AS_OPERATOR, Target, command, json_option
from blackboard.model.errors import SetupError


@command(shared=AS_OPERATOR)
@redis_option
@redis_file_option
@config_option
@click.option("--all", "every_board", is_flag=True, help="List every board, however many.")
@json_option
async def doctor(
    target: Target,
    redis: str | None,
    redis_file: Path | None,
    config: Path | None,
    every_board: bool,
    as_json: bool,
) -> None:
    """Check a set-up, and say what to fix.

    Give it the --config and --redis that `serve` gets. It changes nothing, and exits with 1 if
    it finds a problem. Without --board it checks every board, and sums up if there are many.
    """
    require_server_platform()
    from blackboard.cli.diagnostics import diagnose

    target.export()
    problems = 0
    async for check in diagnose(config, redis_url(redis, redis_file), target.board, every_board):
        problems += check.state == "problem"
        output.result(check._asdict(), as_json, f"{check.state:<8} {check.about}: {check.message}")
    if problems:
        raise SetupError(f"Found {output.count(problems, 'problem')}.")
