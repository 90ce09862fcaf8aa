"""`blackboard remember` and `memories`."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from blackboard.cli import output
from blackboard.cli.arguments import DURATION, MEMORY_KIND, TIME, at_option, given_option
from blackboard.cli.decorators import board_command, json_option

if TYPE_CHECKING:
    from blackboard.client.board import Board

_FILE_NAME = re.compile(r"\S+\.(?:md|markdown|txt|jsonl|ndjson)(?:\.gz)?", re.IGNORECASE)
MAX_CHARS_SHOWN = 400


@board_command()
@click.argument("what", nargs=-1, metavar="TEXT | FILE...")
@click.option("--file", "files", multiple=True, metavar="FILE", help="Read this file or folder.")
@click.option("--text", help="Remember this text, even if it is a file's name.")
@click.option("--title", help="What it is about.")
@click.option("--kind", type=MEMORY_KIND, help="Default: semantic.")
@click.option("--namespace", help="Default: your own.")
@click.option("--key", help="The same key again replaces the memory.")
@click.option("--if-version", type=int, help="Only if the key is at this version; 0 if unused.")
@click.option("--entity", "entities", multiple=True, help="An entity that it mentions.")
@click.option("--relation", "relations", nargs=3, multiple=True, metavar="A PREDICATE B")
@click.option("--evidence", multiple=True, help="Where it can be checked.")
@given_option
@click.option("--thread", help="The conversation that it belongs to.")
@click.option("--observed-at", type=TIME, help="When it happened.")
@click.option("--ttl", type=DURATION, help="Erase it after this long, such as 30d.")
@click.option("--encoding", help="The files' encoding. Default: detected.")
@json_option
async def remember(
    board: Board,
    what: tuple[str, ...],
    files: tuple[str, ...],
    text: str | None,
    encoding: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Store a text, or the passages of Markdown, text and JSON Lines files.

    A folder means the files in it, and - means standard input. Each passage cites its file and
    lines. Remembering a file again updates its passages.
    """
    fields = {name: value for name, value in options.items() if value not in (None, ())}
    if len(what) == 1 and not files and text is None and not _is_file(what[0]):
        text, what = what[0], ()
    paths = (*what, *files)
    if (text is None) == (not paths) or any(" " in p and not _is_file(p) for p in what):
        raise click.UsageError("Give one text, in quotes, or the names of files.")
    if text is not None:
        memory = await board.remember(text, **fields)
        version = f", version {memory.version}" if memory.version > 1 else ""
        output.result(memory, as_json, f"Remembered {memory.id} in {memory.namespace}{version}.")
        return
    if "key" in fields or "if_version" in fields:
        raise click.UsageError("--key and --if-version go with one text; a file has many memories.")
    from blackboard.cli.memory_sync import sync_files

    await sync_files(board, [Path(path) for path in paths], fields, encoding, as_json)


def _is_file(word: str) -> bool:
    """A mistyped file name counts as one too, so that it is rejected and not remembered."""
    return word == "-" or os.path.exists(word) or bool(_FILE_NAME.fullmatch(word))  # noqa: PTH110


@board_command()
@click.option("--namespace")
@click.option("--kind", type=MEMORY_KIND)
@click.option("--key")
@click.option("--history", is_flag=True, help="Also those that were replaced or summarised.")
@click.option("--status", is_flag=True, help="Show the embedding model in use instead.")
@at_option
@json_option
async def memories(board: Board, status: bool, as_json: bool, **filters: Any) -> None:
    """List memories, oldest first."""
    if status:
        state = await board.memory_status()
        (output.json_line if as_json else output.fields)(dict(state))
        return
    await output.listing(
        board.memories(**filters),
        {
            **output.attributes("id", "namespace", "key", "kind"),
            "replaced by": lambda memory: memory.replaced_by,
            "text": lambda memory: memory.text[:MAX_CHARS_SHOWN],
        },
        as_json=as_json,
        empty="No memories.",
    )
