"""`blackboard run`."""

import click

from blackboard.cli import output
from blackboard.cli.declare import AS_OPERATOR, Target, command


@command("Start", shared=AS_OPERATOR)
@click.argument("places", metavar="FILE_OR_MODULE...", nargs=-1, required=True)
@click.option("--agent", "names", multiple=True, metavar="NAME", help="Run only this one of them.")
def run(target: Target, places: tuple[str, ...], names: tuple[str, ...]) -> None:
    """Run the agents that a Python file or module defines.

    Ctrl-C or SIGTERM lets the tasks in hand finish, or hands them back. --board moves every agent
    to that board.
    """
    import anyio

    from blackboard.cli.loading import agents_in
    from blackboard.client.agents.agent import serve

    target.export()
    agents = agents_in(places, names)
    output.log_to_stderr()

    def ready() -> None:
        for agent in agents:
            output.line(f'Running "{agent.name}" on the board "{target.board or agent.board}".')

    anyio.run(serve, agents, ready, target.board)
