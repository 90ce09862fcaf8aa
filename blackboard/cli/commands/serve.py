"""`blackboard serve`."""

import importlib.util
import sys
from pathlib import Path
from typing import Any

import click

from blackboard.cli import output
from blackboard.cli.decorators import Target, command
from blackboard.cli.startup import importing
from blackboard.model.errors import SetupError
from blackboard.model.local import DEFAULT_HOST, DEFAULT_PORT

_FILE = click.Path(dir_okay=False, path_type=Path)

redis_option = click.option(
    "--redis",
    metavar="URL",
    envvar="BLACKBOARD_REDIS",
    help="An external Redis: redis://, rediss://, unix://, redis+cluster:// or redis+sentinel://. "
    "Default: BLACKBOARD_REDIS, or an embedded one.",
)
redis_file_option = click.option(
    "--redis-file",
    type=_FILE,
    envvar="BLACKBOARD_REDIS_FILE",
    help="A file that holds that URL, so that its password shows nowhere else.",
)
config_option = click.option(
    "--config",
    type=_FILE,
    envvar="BLACKBOARD_CONFIG",
    help="A TOML file of limits and other settings.",
)


def require_server_platform() -> None:
    """Call it before importing the server, which needs modules that Windows lacks."""
    if sys.platform == "win32" or importlib.util.find_spec("resource") is None:
        raise SetupError(
            "The Blackboard server does not run on Windows. Run it in WSL or Docker. Agents and "
            "the other commands work here, with BLACKBOARD_URL and BLACKBOARD_TOKEN."
        )


def redis_url(url: str | None, file: Path | None) -> str | None:
    if file is None:
        return url or None
    if url:
        raise click.UsageError("Give --redis or --redis-file, not both.")
    from blackboard.server.config import read_secret

    return read_secret(file, "Redis file")


@command(shared=("data",))
@click.option("--host", default=DEFAULT_HOST, envvar="BLACKBOARD_LISTEN_HOST", show_default=True)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    envvar="BLACKBOARD_LISTEN_PORT",
    show_default=True,
    help="0 takes any free one.",
)
@redis_option
@redis_file_option
@click.option(
    "--role",
    type=click.Choice(["all", "gateway", "controller"]),
    default="all",
    help="Run one part only. It needs --redis.",
)
@config_option
@click.option(
    "--admin-token-file",
    type=_FILE,
    envvar="BLACKBOARD_ADMIN_TOKEN_FILE",
    help="A file that holds the admin token, for gateways to share. Default: generated.",
)
@click.option(
    "--metrics-token-file",
    type=_FILE,
    envvar="BLACKBOARD_METRICS_TOKEN_FILE",
    help="A file that holds a token for /metrics alone.",
)
@click.option(
    "--tls-cert", type=_FILE, envvar="BLACKBOARD_TLS_CERT", help="Serve TLS with this PEM chain."
)
@click.option(
    "--tls-key", type=_FILE, envvar="BLACKBOARD_TLS_KEY", help="Its key, if in another file."
)
@click.option(
    "--log-format",
    type=click.Choice(["text", "json"]),
    default="text",
    envvar="BLACKBOARD_LOG_FORMAT",
    help="The format of the log on standard error.",
)
def serve(
    target: Target, redis: str | None, redis_file: Path | None, log_format: str, **options: Any
) -> None:
    """Run the server, for all boards, until Ctrl-C or SIGTERM.

    Commands and agents on this machine find it, and its admin token, in the data folder.
    """
    require_server_platform()
    with importing():
        from blackboard._logs import log_as_json
        from blackboard.client.locator import data_folder
        from blackboard.server import daemon

    target.export()
    folder = data_folder()
    if log_format == "json":
        log_as_json()
    else:
        output.log_to_stderr()

    def ready(url: str) -> None:
        announce = daemon.logger.info if log_format == "json" else output.line
        announce(f"Serving at {url}")
        announce(f"The data folder is {folder}")

    daemon.run(daemon.Options(folder, redis=redis_url(redis, redis_file), **options), ready)
