"""Erases from the tracebacks of tasks."""

from functools import partial
from typing import cast

from namespaces.erasure.erasure import Erasure, Private
from namespaces.erasure.subjects import Subject
from namespaces.stores import erasure as task_errors
from namespaces.stores import events, tasks


async def erase_tracebacks(erasure: Erasure) -> None:
    if erasure.searches_board:
        await _search(erasure)
    if not erasure.dry_run:
        await task_errors.erase_tracebacks(erasure.board)


async def _search(erasure: Erasure) -> None:
    redact = partial(_redact, erasure.mentioned)
    async for page in erasure.candidates("task_errors"):
        numbers = [int(number) for number, stored in page.items() if redact(stored) is not None]
        for task in await tasks.fetch(erasure.board, numbers) if numbers else ():
            number = str(task["number"])
            if erasure.selects_owned(task["agent"], await _private(erasure, task)):
                await erasure.replace("task_errors", number, page[number], redact)
                erasure.count("tracebacks", f"traceback of task-{number}")


async def _private(erasure: Erasure, task: tasks.StoredTask) -> Private:
    """A traceback is as private as the task's events and the runs that it has entered."""
    namespaces = list(cast("dict[str, bool]", task.get("private", {})))
    async for event in events.fetch(erasure.board, tasks.seqs_of(task)):
        namespaces += [event.namespace or "", *(event.more("private") or ())]
    return dict.fromkeys(namespaces, ())


def _redact(subject: Subject | None, stored: bytes) -> bytes | None:
    redacted = subject.redact(stored.decode(), is_name=True).encode() if subject else b""
    return None if redacted == stored else redacted
