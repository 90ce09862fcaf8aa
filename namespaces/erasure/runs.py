"""Erases from runs. Fields and indexes are hashes and stay, so that nothing is sent again.

A run whose id has the subject, or that the forgotten source owns, is reduced to a cancelled header.
In any other run the subject is replaced. Every field is searched unless it is listed here as not
being content, so a new field needs no change. An item whose value would be replayed gets the flag
`erased`, and replaying it is an error.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic_core import from_json, to_json

from namespaces.erasure.erasure import Erasure, Private, fingerprint
from namespaces.erasure.subjects import ERASED, Subject
from namespaces.redis.keys import starting_with
from namespaces.redis.scripts import Script
from namespaces.stores.memories import StoredMemory
from namespaces.stores.runs.decoding import Stored
from namespaces.stores.runs.items import KEY_CHARS, OUTCOME, name_key

_ERASE_RUN = Script("erasure/erase_run")
_CHANGE_HEADER = Script("erasure/change_run_header")
_REPLACE_ITEM = Script("erasure/replace_run_item")

_LESSON_KEY = re.compile(r"run/.+/lesson/([1-9][0-9]*)", re.DOTALL)

_WITHOUT_CONTENT = frozenset("antS")
"""Kinds of item that hold numbers, or the names that the code gives to its stages."""
_WRITTEN_BY_LUA = frozenset("xpwgh")
_NOT_CONTENT = frozenset({
    "arguments", "attempt", "by", "copied", "deadline", "decided", "digest", "due", "ended",
    "event", "expires", "keep_micros", "key", "mark", "members", "owner", "private", "queue",
    "recipient", "requested", "retry_at", "seed", "settled_by", "source", "started", "state",
    "task", "time", "token", "unready", "updated", "waiters",
})  # fmt: skip
"""Of what Lua writes: states, hashes, times and the names of sources."""
_VALUES = frozenset({
    "constraints", "data", "decisions", "details", "fields", "goal", "hidden", "lessons",
    "outcome", "pending", "plan", "records", "result", "state", "to", "value", "was",
})  # fmt: skip
"""Users' values. Any other field is read as a name, which `-` and `_` divide into words."""
_JSON_IN_A_STRING = frozenset({"content", "details", "hidden", "result", "status_code", "value"})
_REPLAYED = {"x": ("result", "hidden"), "p": ("value",), "w": ("value",), "g": ("value",)}


async def erase_runs(erasure: Erasure) -> None:
    if not erasure.searches_board:
        return
    subject = erasure.mentioned
    async for page in erasure.candidates("runs"):
        for run in map(from_json, page.values()):
            if _selects(erasure, run):
                await _erase_header(erasure, run, subject)
    if subject is None:
        return
    async for page in erasure.candidates("run_items"):
        for field, stored in page.items():
            kind = field[KEY_CHARS]
            if kind in _WITHOUT_CONTENT or _redact_item(subject, kind, from_json(stored)) is None:
                continue
            run = await _header(erasure, field[:KEY_CHARS])
            if run and _selects(erasure, run) and not subject.is_in(run["id"], is_name=True):
                await _erase_from_item(erasure, run, field, subject)


async def erase_lesson(erasure: Erasure, memory: StoredMemory) -> None:
    """A run keeps the lessons that it remembered, so they go from there too."""
    if not (match := _LESSON_KEY.fullmatch(memory.body.get("key", ""))):
        return
    run = await _header(erasure, name_key(memory.body.get("title", "")))
    if run is None or not erasure.may_erase(*_owner(run)):
        return
    index = int(match[1]) - 1

    def without_lesson(outcome: Stored) -> Stored | None:
        lessons = list(outcome["lessons"])
        if index >= len(lessons) or lessons[index] == ERASED:
            return None
        lessons[index] = ERASED
        return outcome | {"lessons": lessons}

    await _change_item(erasure, run, run["key"] + OUTCOME, without_lesson)


def _owner(run: Stored) -> tuple[str, Private | None]:
    return run.get("owner") or run["source"], run.get("private")


def _selects(erasure: Erasure, run: Stored) -> bool:
    is_old = int(run["started"]) <= erasure.until
    return is_old and not run.get("erased") and erasure.selects_owned(*_owner(run))


async def _header(erasure: Erasure, key: str) -> Stored | None:
    stored = await erasure.board.read("HGET", "runs", key)
    return from_json(stored) if stored else None


def _name(run: Stored) -> str:
    return f'run "{run["id"]}"'


async def _erase_header(erasure: Erasure, run: Stored, subject: Subject | None) -> None:
    redacted = _redact_object(subject, run, by_lua=True) if subject else run
    changes = {name: value for name, value in redacted.items() if value != run[name]}
    is_whole = subject is None or changes.pop("id", None) is not None
    if "root" in changes:
        # Idempotency keys derive from it, so the forks of two erased runs must not share it.
        changes["root"] = name_key(run["root"])
    if changes or is_whole:
        erasure.count("runs", _name(run))
    if changes:
        await erasure.run(_CHANGE_HEADER, run["key"], to_json(changes))
    if is_whole:
        erasure.note(f"{_name(run)} is erased whole")
        while await erasure.run(_ERASE_RUN, run["key"], erasure.header["source"]):
            await erasure.report_progress()


async def _erase_from_item(erasure: Erasure, run: Stored, field: str, subject: Subject) -> None:
    key, kind, rest = field[:KEY_CHARS], field[KEY_CHARS], field[KEY_CHARS + 1 :]
    if kind in "rAe":
        number = rest[:12]
        record, aliases, content = [
            from_json(stored or b"{}")
            for stored in await erasure.board.read(
                "HMGET", "run_items", f"{key}r{number}", f"{key}A{number}", field
            )
        ]
        if subject.is_in([record.get("id"), *aliases]):
            await _erase_record(erasure, run, number, subject)
            return
        if kind == "e" and subject.is_in(content.get("result")):
            await _change_item(erasure, run, f"{key}r{number}", _flagged)
    if kind == "c" and int(rest, 16) == run["version"] and not run.get("sealed"):
        erasure.note(f"{_name(run)} cannot go on: its last checkpoint changes")
    await _change_item(erasure, run, field, partial(_redact_item, subject, kind))


async def _erase_record(erasure: Erasure, run: Stored, number: str, subject: Subject) -> None:
    """All of a record that is named after the subject is about it. Its names change last."""
    key = run["key"]
    stages = await erasure.board.read("ZRANGEBYLEX", "run_index", *starting_with(f"{key}e{number}"))
    for field in stages:
        await _change_item(
            erasure,
            run,
            field.decode(),
            lambda old: old | {"result": None, "evidence": [], "error": old["error"] and ERASED},
        )
    await _change_item(
        erasure,
        run,
        f"{key}r{number}",
        lambda old: {"id": subject.redact(old["id"]), "data": None, "erased": True},
    )
    await _change_item(
        erasure,
        run,
        f"{key}A{number}",
        lambda old: {f"{ERASED} {n}": hash for n, hash in enumerate(old.values(), 1)},
    )


async def _change_item(
    erasure: Erasure, run: Stored, field: str, change: Callable[[Any], Any]
) -> None:
    """`change` returns the new item, or None to keep it. It is called again after a conflict."""
    while stored := await erasure.board.read("HGET", "run_items", field):
        if (new := change(from_json(stored))) is None:
            return
        erasure.count("runs", _name(run))
        arguments = field, fingerprint(stored), to_json(new), erasure.header["source"]
        if await erasure.run(_REPLACE_ITEM, *arguments) != 0:
            return


def _flagged(item: Stored) -> Stored:
    return item | {"erased": True}


def _redact_item(subject: Subject, kind: str, item: Any) -> Any:
    """Returns None if the item does not have the subject."""
    if kind == "A":
        return item if subject.is_in(list(item)) else None
    if kind == "o":
        stages = {name: _redact_object(subject, r, by_lua=True) for name, r in item.items()}
        return None if stages == item else stages
    if isinstance(item, list):
        parts = [_redact_item(subject, kind, part) or part for part in item]
        return None if parts == item else parts
    if not isinstance(item, dict):
        return None
    new = _redact_object(subject, item, by_lua=kind in _WRITTEN_BY_LUA)
    if new == item:
        return None
    if kind == "s" and new["name"] != item["name"]:
        new |= {"result": None, "hidden": None}
    is_replayed = kind in "sr" or any(new.get(n) != item.get(n) for n in _REPLAYED.get(kind, ()))
    return _flagged(new) if is_replayed else new


def _redact_object(subject: Subject, item: Stored, *, by_lua: bool) -> Stored:
    """Keeps the names of its fields, and the numbers that are not users' values."""

    def redact(name: str, value: Any) -> Any:
        if name == "types" or (by_lua and name in _NOT_CONTENT):
            return value
        if name in ("history", "revisions") and isinstance(value, list):
            return [_redact_object(subject, part, by_lua=by_lua) for part in value]
        if by_lua and name in _JSON_IN_A_STRING and isinstance(value, str):
            old = from_json(value)
            is_object = name == "content"
            new = _redact_object(subject, old, by_lua=False) if is_object else subject.redact(old)
            return value if new == old else to_json(new).decode()
        if name in _VALUES or (name == "id" and "data" in item):
            return subject.redact(value)
        return value if isinstance(value, int) else subject.redact(value, is_name=True)

    return {name: redact(name, value) for name, value in item.items()}
