"""How runs are stored.

`runs` maps a run's key, a hash of its id, to its header. Everything else is an item: a field of
`run_items`, which `run_index` lists in order. A field is the run's key, a letter, and:

    c  version        [version, time, seq, known, records, facts]     a checkpoint
    s  name           [version before it, {name, result, arguments, types, hidden?}]  a step
    r  number         {id, data}                                      a record
    a  name           its number, by id or alias; `a@` by the hash of an alias as an address
    A  number         {alias: hash}
    o  number         {stage: {outcome, attempts, time, version, retry_at}}
    e  number, stage  {result, evidence, error}
    S                 [{name, where}]                                 the stages, in order
    x  number         an action, with its attempts;  n  name: its number
    p  name, digest   an approval
    w  name, turn     a wait or a sleep;  g  name, number: a signal not yet taken
    h  digest         a handoff;  t  interval: a rate limit's last use;  z: the outcome and lessons

An approval, a wait or a handoff of any but the first event to store it has the event's hash at the
end of its field; see `lua/lib/run_identity.lua`.

Names are hashed. `run_states` lists actions and approvals by state, across runs. Where Lua has to
change an item, users' values are JSON inside a string, so that cjson never reads them.
"""

from hashlib import sha1
from typing import Any, Literal

from pydantic_core import from_json, to_json

from blackboard.model.errors import InvalidInput
from namespaces.board_store import PAGE_BYTES, BoardStore
from namespaces.redis.keys import starting_with
from namespaces.redis.scripts import Script
from namespaces.stores.writes import WriteHeader, encoded

KEY_CHARS = 20
ACTION, APPROVAL, OUTCOME = "x", "p", "z"

_READ = Script("runs/read_items")


def name_key(name: str) -> str:
    """The same as Lua's `name_key`."""
    return sha1(name.encode(), usedforsecurity=False).hexdigest()[:KEY_CHARS]


async def run_script(
    board: BoardStore, script: Script, header: WriteHeader, content: bytes = b"", /, **request: Any
) -> Any:
    """Runs a script of `lua/runs`. Fields that are None are left out: cjson's null is truthy."""
    given = {name: value for name, value in request.items() if value is not None}
    return await board.run(script, encoded(header), to_json(given), content)


async def item(board: BoardStore, field: str) -> Any:
    stored = await board.read("HGET", "run_items", field)
    return stored and from_json(stored)


async def page(
    board: BoardStore,
    index: Literal["items", "states"],
    prefix: str,
    after: str | None,
    limit: int,
    *,
    backwards: bool = False,
) -> tuple[list[Any], str | None]:
    """Returns a page of the items whose index members start with `prefix`, and the next `after`."""
    start, end = starting_with(prefix)
    if backwards:
        start, end = end, start
    if after is not None:
        if not after.startswith(prefix):
            raise InvalidInput("page must be one that this listing gave.", field="page")
        start = b"(" + after.encode()
    last, *items = await board.run(_READ, index, start, end, limit, PAGE_BYTES, int(backwards))
    return from_json(b"[" + b",".join(items) + b"]"), last.decode() or None


async def count_in_state(board: BoardStore, kind: str, state: str, key: str = "") -> int:
    count: int = await board.read("ZLEXCOUNT", "run_states", *starting_with(f"{kind}{state} {key}"))
    return count
