"""`blackboard ask`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from blackboard.cli import arguments, output
from blackboard.cli.decorators import board_command, json_option

if TYPE_CHECKING:
    from blackboard.client.board import Board


@board_command()
@arguments.topic_arguments
@click.option("--question", help="The question in words. Answers to it match in any wording.")
@click.option("--details", help="What else the agents should know.")
@click.option("--budget", type=int, help="Ask at most this many. Default: 5, or the quorum.")
@click.option("--parallel", type=int, default=1, metavar="N", help="Ask N agents at once.")
@click.option("--max-spend", type=float, metavar="USD", help="Spend at most this many dollars.")
@click.option("--timeout", type=arguments.DURATION, help="Stop asking after 90s, 15m.")
@json_option
async def ask(board: Board, subject: str, attribute: str, as_json: bool, **options: Any) -> None:
    """Ask agents for their opinion, in turn, until a value is promoted."""
    topic = await board.ask(subject, attribute, **options)
    output.result(topic, as_json, topic.why)
