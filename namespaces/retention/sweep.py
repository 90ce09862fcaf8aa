"""One sweep of one board."""

from contextlib import suppress

from pydantic_core import to_json

from blackboard.model.errors import WrongState
from blackboard.model.rights import IMPORT
from blackboard.model.settings import RetentionSettings
from blackboard.model.topics.versions import DIRECTED
from blackboard.model.values import attribute_id, subject_id
from namespaces.board_store import BoardStore
from namespaces.redis.connection import Argument
from namespaces.redis.keys import padded
from namespaces.redis.scripts import Script
from namespaces.retention import holds
from namespaces.retention.horizon import Horizon, advance
from namespaces.stores import observations, topics
from namespaces.stores.leases import micros
from namespaces.stores.observations import StoredObservation

_LOG = Script("retention/log")
_MENTIONS = Script("retention/mentions")
_VERSIONS = Script("retention/versions")
_OBSERVATIONS = Script("retention/observations")
_MARKS = Script("retention/marks")
_QUESTIONS = Script("retention/questions")
_TASKS = Script("retention/tasks")
_BUDGETS = Script("retention/budgets")
_CLAIMS = Script("retention/claims")
_FINISH = Script("retention/finish")

_SLICE = 250


async def sweep_if_due(board: BoardStore, settings: RetentionSettings) -> bool:
    """True if a sweep was due and is complete."""
    if (horizon := await advance(board, settings)) is None:
        return False
    with suppress(WrongState):
        await horizon.run_through(_TASKS, horizon.before)
        done = settings.done_claim_seconds
        done_before = max(horizon.now - micros(done), 1) if done else 0
        await horizon.run_through(_CLAIMS, horizon.before, done_before)
        if horizon.first > 1:
            await _sweep_history(horizon)
        await horizon.run(_FINISH)
        return True
    return False


async def _sweep_history(horizon: Horizon) -> None:
    held = await holds.find(horizon)
    await _trim_log(horizon, held.entries)
    mentioned = await _mentioned(horizon)
    spent = await _spent(horizon) - mentioned
    await _compact_topics(horizon, spent)
    await _drop_observations(horizon, sorted(spent))
    needed = mentioned | held.entries
    async for page in horizon.board.scan("ZSCAN", "directives_by_topic", "*~*"):
        seqs = {member: int(member.partition(b"~")[2], 16) for member in page}
        if old := [m for m, seq in seqs.items() if seq < horizon.first and seq not in needed]:
            await horizon.run(_QUESTIONS, *old)
    async for page in horizon.board.scan("HSCAN", "chain_budgets"):
        if unused := [name for name in page if name.decode() not in held.allowances]:
            await horizon.run(_BUDGETS, *unused)


async def _trim_log(horizon: Horizon, held: set[int]) -> None:
    """Held entries stay one by one, so that one dead task does not keep all that followed it."""
    seqs = await horizon.run(_LOG, 1)
    while seqs:
        seqs = await horizon.run(_LOG, seqs[-1] + 1, *(seq for seq in seqs if seq not in held))


async def _mentioned(horizon: Horizon) -> set[int]:
    """The old records to which the entries that are left point."""
    found: set[int] = set()
    start = 1
    while start:
        start, *seqs = await horizon.board.run(_MENTIONS, start, horizon.first)
        found.update(seqs)
    return found


async def _spent(horizon: Horizon) -> set[int]:
    """The observations that had ended, or had been superseded, at the horizon."""
    spent: set[int] = set()
    for command, key in (("HSCAN", "observation_ends"), ("ZSCAN", "superseded")):
        async for page in horizon.board.scan(command, key):
            ends = page.items()
            spent.update(int(seq) for seq, end in ends if float(end.split()[-1]) < horizon.first)
    return spent


async def _compact_topics(horizon: Horizon, spent: set[int]) -> None:
    """Also takes out of `spent` the observations that still spell a finding's value."""
    after: str | None = ""
    while after is not None:
        versions, after = await topics.scan(horizon.board, after, at=horizon.first - 1)
        arguments: list[Argument] = []
        for id, version in versions.items():
            spent.difference_update(row.ref for row in version.rows)
            is_empty = not version.rows and not version.flags & DIRECTED
            if is_empty or version.number - version.depth > 1:
                arguments += id, int(is_empty)
        while arguments:
            del arguments[: 2 * await horizon.run(_VERSIONS, *arguments)]


async def _drop_observations(horizon: Horizon, seqs: list[int]) -> None:
    had_imports, done = False, 0
    while done < len(seqs):
        some, looked = await observations.fetch_some(horizon.board, seqs[done : done + _SLICE])
        rows = {stored.seq: _row(stored) for stored in some}
        had_imports |= any(stored.namespace == IMPORT for stored in some)
        # One that was forgotten has no record, but may still be listed as superseded.
        wanted = [rows.get(seq, (seq, "", "")) for seq in seqs[done : done + looked]]
        await horizon.run(_OBSERVATIONS, to_json(wanted))
        done += looked
    if had_imports:
        await horizon.run_through(_MARKS)


def _row(stored: StoredObservation) -> tuple[int, str, str]:
    member = subject_id(stored.subject) + padded(stored.seq) + attribute_id(stored.attribute)
    return stored.seq, member, stored.mark or ""
