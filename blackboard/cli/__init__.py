"""The `blackboard` command line.

To add a command, add a module to `commands/`. Nothing else needs an edit:

    from __future__ import annotations

    from typing import TYPE_CHECKING

    import click

    from blackboard.cli import output
    from blackboard.cli.declare import board_command, json_option

    if TYPE_CHECKING:
        from blackboard.client.board import Board

    @board_command("Read")
    @click.option("--subject", help="Only subjects that match this pattern.")
    @json_option
    async def conflicts(board: Board, subject: str | None, as_json: bool) -> None:
        '''List the topics whose findings exclude each other.'''
        await output.listing(
            board.conflicts(subject=subject),
            {"subject": lambda topic: topic.subject, "why": lambda topic: topic.why},
            as_json=as_json,
            empty="No conflicts.",
        )

- `declare` has the decorators. `board_command` adds `--board`, `--url`, `--token`, `--data` and
  `--name`, connects, and runs the async body. `command` is for a body that connects by itself, or
  not at all. `group` holds subcommands, and may have a default one.
- `arguments` has types for durations, confidences, moments and values.
- `output` prints listings, single records and JSON Lines, and `progress` draws a bar. Print users'
  text only through them: they keep control characters and markup from the terminal.
- `files.text` decodes a text file however it was saved.
- To refuse, raise a `BlackboardError`. It becomes one message on standard error, and status 1.

`--help` loads every command module. So a module imports the client, pydantic, rich and anyio inside
its functions only; the modules named above are safe to import at the top.
"""
