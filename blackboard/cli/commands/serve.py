"""`blackboard serve`."""

from pathlib import Path
from typing import Literal

import click

from blackboard.cli.declare import Target, command
from blackboard.model.local import DEFAULT_HOST, DEFAULT_PORT


@command("Start", shared=("data",))
@click.option("--host", default=DEFAULT_HOST, show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    help="0 takes any free port.",
)
@click.option("--redis", metavar="URL", help="An outside Redis, in place of the embedded one.")
@click.option("--role", type=click.Choice(["all", "gateway", "controller"]), default="all")
@click.option("--config", type=click.Path(dir_okay=False, path_type=Path), help="A TOML file.")
def serve(
    target: Target,
    host: str,
    port: int,
    redis: str | None,
    role: Literal["all", "gateway", "controller"],
    config: Path | None,
) -> None:
    """Run the daemon, until SIGTERM or Ctrl-C."""
    import logging

    from blackboard.client.locate import data_folder
    from blackboard.server import daemon

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    target.export()
    options = daemon.Options(data_folder(), host, port, redis, role, config)
    daemon.run(options, lambda url: click.echo(f"Blackboard is serving at {url}"))
