"""`remember`, `recall`, `memories` and `forget`."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from blackboard.cli import output
from blackboard.cli.arguments import DURATION, TIME, at_option
from blackboard.cli.declare import Target, board_command, command, json_option

if TYPE_CHECKING:
    from blackboard.client.board import Board
    from blackboard.model.memories import Hit

_KINDS = click.Choice(["semantic", "episodic", "procedural"])
_FILE_NAME = re.compile(r"\S+\.(?:md|markdown|txt|jsonl|ndjson)(?:\.gz)?", re.IGNORECASE)
_SHOWN_CHARACTERS = 400


@board_command("Memory")
@click.argument("what", nargs=-1, metavar="TEXT | FILE...")
@click.option("--file", "files", multiple=True, metavar="FILE", help="Read this file or folder.")
@click.option("--text", help="Remember this text, even if it is a file's name.")
@click.option("--title", help="What it is about.")
@click.option("--kind", type=_KINDS, help="By default, semantic.")
@click.option("--namespace", help="By default, your own.")
@click.option("--key", help="The same key again replaces the memory.")
@click.option("--if-version", type=int, help="Only if the key is at this version; 0 if unused.")
@click.option("--entity", "entities", multiple=True, help="Something that it names.")
@click.option("--relation", "relations", nargs=3, multiple=True, metavar="A PREDICATE B")
@click.option("--evidence", multiple=True, help="Where it can be checked.")
@click.option("--thread", help="The conversation that it is a turn of.")
@click.option("--observed-at", type=TIME, help="When it happened.")
@click.option("--ttl", type=DURATION, help="Erase it after this long, such as 30d.")
@click.option("--encoding", help="The files' encoding, if it cannot be told.")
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
    """Keep a text, or the passages of Markdown, text and JSON Lines files.

    A folder stands for the files in it, and - for standard input. Each passage cites its file and
    lines. Remembering a file again brings its passages up to date.
    """
    given = {name: value for name, value in options.items() if value not in (None, ())}
    if len(what) == 1 and not files and text is None and not _is_file(what[0]):
        text, what = what[0], ()
    paths = (*what, *files)
    if (text is None) == (not paths) or any(" " in p and not _is_file(p) for p in what):
        raise click.UsageError("Give one text, in quotes, or the names of files.")
    if text is not None:
        memory = await board.remember(text, **given)
        if as_json:
            output.json_line(memory)
        else:
            again = f", version {memory.version}" if memory.version > 1 else ""
            output.line("Remembered ", memory.id, " in ", memory.namespace, again, ".")
        return
    if "key" in given or "if_version" in given:
        raise click.UsageError("--key and --if-version go with one text; a file has many memories.")
    from blackboard.cli.remembering import remember_files

    await remember_files(board, [Path(path) for path in paths], given, encoding, as_json)


def _is_file(word: str) -> bool:
    """A mistyped file name counts as one too, so that it is refused and not remembered."""
    return word == "-" or os.path.exists(word) or bool(_FILE_NAME.fullmatch(word))  # noqa: PTH110


@command("Memory")
@click.argument("query", nargs=-1, required=True)
@click.option("-k", "--k", "k", type=click.IntRange(1, 1000), default=10, help="How many hits.")
@click.option("--mode", type=click.Choice(["auto", "text", "vector", "graph"]), default="auto")
@click.option("--kind", type=_KINDS)
@click.option("--namespace", help="Only here. Findings are in shared.")
@click.option(
    "--file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Search this export instead, with no server.",
)
@at_option
@json_option
async def recall(
    target: Target, query: tuple[str, ...], file: Path | None, as_json: bool, **options: Any
) -> None:
    """Search memories and promoted findings."""
    if file is None:
        async with target.connect() as board:
            return show_hits(await board.recall(" ".join(query), **options), as_json)
    if options["at"] is not None:
        raise click.UsageError("--at needs the board's history: restore the file first.")
    from blackboard.client import archive
    from blackboard.model.operations.recall import Recall
    from blackboard.recall import exported

    request = Recall.of(query=" ".join(query), **options)
    with archive.reading(file) as reader:
        reader.verify()
        return show_hits(await exported.search(reader.recallable(), request), as_json)


def show_hits(hits: list[Hit], as_json: bool) -> None:
    if not hits and not as_json:
        output.notice("Nothing was found.")
    for hit in hits:
        if as_json:
            output.json_line(hit)
            continue
        marks = output.Styled("  contested" if hit.contested else "", "yellow")
        about = output.Styled(f"  {hit.title}" if hit.title else "", "bold")
        output.line(hit.score, about, marks, output.Styled(f"  {hit.id} by {hit.source}", "dim"))
        cut = "…" if len(hit.text) > _SHOWN_CHARACTERS else ""
        output.paragraph(hit.text[:_SHOWN_CHARACTERS] + cut, indent="      ")
        if hit.path:
            hops = [
                f"{hop.title or hop.id} -> {' '.join(filter(None, (hop.relation, hop.entity)))}"
                for hop in hit.path
            ]
            output.line(output.Styled("      via " + "; ".join(hops), "dim"))
        if hit.evidence:
            cited = ", ".join(map(output.value, hit.evidence[:5]))
            output.line(output.Styled(f"      see {cited[:_SHOWN_CHARACTERS]}", "dim"))


@board_command("Memory")
@click.option("--namespace")
@click.option("--kind", type=_KINDS)
@click.option("--key")
@click.option("--history", is_flag=True, help="Also those that were replaced or folded.")
@click.option("--status", is_flag=True, help="Tell instead which embedding model is in use.")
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
            "id": lambda memory: memory.id,
            "namespace": lambda memory: memory.namespace,
            "key": lambda memory: memory.key,
            "kind": lambda memory: memory.kind,
            "replaced by": lambda memory: memory.replaced_by,
            "text": lambda memory: memory.text[:_SHOWN_CHARACTERS],
        },
        as_json=as_json,
        empty="No memories.",
    )


@board_command("Memory")
@click.argument("named", required=False, metavar="[ID]")
@click.option("--id", help="A memory's or an observation's id.")
@click.option("--key", help="The memory under this key, in all its versions.")
@click.option("--subject", help="Its observations, and memories with it as title or entity.")
@click.option("--source", help="All that this source wrote.")
@click.option("--namespace", help="All in this namespace.")
@json_option
async def forget(board: Board, named: str | None, as_json: bool, **filters: Any) -> None:
    """Erase for good the memories and observations that match all the options."""
    if named is not None and filters["id"] is not None:
        raise click.UsageError("Give one id.")
    if named is not None:
        filters["id"] = named
    erased = await board.forget(**filters)
    if as_json:
        output.json_line(erased)
        return
    counts = output.count(erased.memories, "memory", "memories")
    output.line("Forgot ", counts, " and ", output.count(erased.observations, "observation"), ".")
    if erased.blobs:
        output.line("Forgot ", output.count(erased.blobs, "stored blob"), " too.")
    if not erased.rewritten:
        output.notice("Redis's own files keep the bytes until it rewrites them (BGREWRITEAOF).")
