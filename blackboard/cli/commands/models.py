"""`blackboard model`."""

from typing import Any

import click

from blackboard.cli import output
from blackboard.cli.decorators import AS_OPERATOR, Target, command


@command(shared=AS_OPERATOR)
@click.argument("model", metavar="NAME")
@click.option("--base-url", metavar="URL", help="Default: OPENAI_BASE_URL, or OpenAI's.")
@click.option("--attribute", default="*", metavar="PATTERN", help="What it answers. Default: all.")
@click.option("--name", metavar="AGENT", help="The agent's name. Default: the model's.")
@click.option("--judge", is_flag=True, help="Judge whether wordings mean the same; do not answer.")
@click.option("--instructions", default="", help="Added to the system prompt.")
@click.option("--concurrency", type=int, default=4, show_default=True, help="Calls at once.")
@click.option("--input-price", type=float, metavar="USD", help="For a million tokens of prompt.")
@click.option("--output-price", type=float, metavar="USD", help="For a million tokens of reply.")
@click.option("--max-spend", metavar="LIMIT", help="Such as 20/day, in dollars. Needs the prices.")
def model(target: Target, judge: bool, **options: Any) -> None:
    """Answer questions with a model at an OpenAI-compatible endpoint.

    The key comes from OPENAI_API_KEY. A local server needs none.

    \b
    blackboard model gpt-4o-mini --input-price 0.15 --output-price 0.6 --max-spend 5/day
    blackboard model qwen3 --base-url http://127.0.0.1:11434/v1
    """
    import anyio

    from blackboard.client.agents.agent import serve
    from blackboard.integrations.openai import ModelAgent, ModelJudge

    target.export()
    agent = (ModelJudge if judge else ModelAgent)(**options)
    output.log_to_stderr()

    def ready() -> None:
        output.line(f'Running "{agent.name}" on the board "{target.board or agent.board}".')

    anyio.run(serve, [agent], ready, target.board)
