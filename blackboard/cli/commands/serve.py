"""`blackboard serve`."""

from pathlib import Path
from typing import Literal

import click

from blackboard.cli import output
from blackboard.cli.declare import Target, command
from blackboard.model.local import DEFAULT_HOST, DEFAULT_PORT


@command("Start", shared=("data",))
@click.option("--host", default=DEFAULT_HOST, envvar="BLACKBOARD_LISTEN_HOST", show_default=True)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    envvar="BLACKBOARD_LISTEN_PORT",
    show_default=True,
    help="0 takes any free one.",
)
@click.option(
    "--redis",
    metavar="URL",
    envvar="BLACKBOARD_REDIS",
    help="An outside Redis: redis://, rediss://, unix://, redis+cluster:// or redis+sentinel://. "
    "Else BLACKBOARD_REDIS, else an embedded one.",
)
@click.option(
    "--role",
    type=click.Choice(["all", "gateway", "controller"]),
    default="all",
    help="Run one part only. It needs --redis.",
)
@click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    envvar="BLACKBOARD_CONFIG",
    help="A TOML file of limits and other settings.",
)
def serve(
    target: Target,
    host: str,
    port: int,
    redis: str | None,
    role: Literal["all", "gateway", "controller"],
    config: Path | None,
) -> None:
    """Run the server, for all boards, until Ctrl-C or SIGTERM.

    Commands and agents on this machine find it, and its admin token, in the data folder.
    """
    from blackboard.client.locate import data_folder
    from blackboard.server import daemon

    target.export()
    output.log_to_stderr()
    folder = data_folder()

    def ready(url: str) -> None:
        output.line(f"Serving at {url}")
        output.line(f"The data folder is {folder}")

    daemon.run(daemon.Options(folder, host, port, redis, role, config), ready)
