"""One sweep of one board."""

from contextlib import suppress

from pydantic_core import to_json

from blackboard.model.errors import WrongState
from blackboard.model.rights import IMPORT
from blackboard.model.settings import RetentionSettings
from blackboard.model.topics.items import record_seq
from blackboard.model.topics.versions import HAS_COMMANDS
from blackboard.model.values import attribute_id, subject_id
from namespaces.board_store import BoardStore
from namespaces.redis.connection import Argument
from namespaces.redis.keys import padded
from namespaces.redis.scripts import Script
from namespaces.retention import in_use
from namespaces.retention.cutoff import Cutoff, advance
from namespaces.stores import names, observations, spending, topics
from namespaces.stores.leases import micros
from namespaces.stores.observations import StoredObservation

_LOG = Script("retention/trim_log")
_REFERENCED = Script("retention/list_referenced")
_VERSIONS = Script("retention/compact_versions")
_OBSERVATIONS = Script("retention/delete_observations")
_DEDUP_KEYS = Script("retention/delete_dedup_keys")
_QUESTIONS = Script("retention/delete_questions")
_TASKS = Script("retention/delete_tasks")
_BUDGETS = Script("retention/delete_budgets")
_CLAIMS = Script("retention/delete_claims")
_CLAIM_EVENTS = Script("retention/delete_claim_events")
_DEMOTIONS = Script("retention/delete_demotions")
_FINISH = Script("retention/finish_sweep")

_BATCH_SIZE = 250


async def sweep_if_due(board: BoardStore, settings: RetentionSettings) -> bool:
    """Returns True if a sweep was due and has completed."""
    if (cutoff := await advance(board, settings)) is None:
        return False
    with suppress(WrongState):
        await cutoff.run_scan(_TASKS, cutoff.before)
        done = settings.done_claim_seconds
        done_before = max(cutoff.now - micros(done), 1) if done else 0
        await cutoff.run_scan(_CLAIMS, cutoff.before, done_before)
        if cutoff.first > 1:
            await _sweep_history(cutoff)
            await cutoff.run_scan(_CLAIM_EVENTS)
        await cutoff.run(_FINISH)
        return True
    return False


async def _sweep_history(cutoff: Cutoff) -> None:
    needed = await in_use.find(cutoff)
    await _trim_log(cutoff, needed.entries)
    referenced = await _referenced_records(cutoff)
    obsolete = await _obsolete_observations(cutoff) - referenced
    questions = await _compact_topics(cutoff, obsolete)
    await _delete_observations(cutoff, sorted(obsolete - questions))
    kept = referenced | needed.entries | questions
    async for page in cutoff.board.scan("ZSCAN", "directives_by_topic", "*~*"):
        seqs = {member: int(member.partition(b"~")[2], 16) for member in page}
        if old := [m for m, seq in seqs.items() if seq < cutoff.first and seq not in kept]:
            await cutoff.run(_QUESTIONS, *old)
    async for page in cutoff.board.scan("HSCAN", "chain_budgets"):
        if unused := [name for name in page if name.decode().lstrip("$") not in needed.budgets]:
            await cutoff.run(_BUDGETS, *unused)
    while await cutoff.run(_DEMOTIONS):
        pass
    await _delete_totals(cutoff)
    await names.drop_unused(cutoff.board)


async def _delete_totals(cutoff: Cutoff) -> None:
    """Deletes what old chains and deleted runs have cost. Agents and attributes keep theirs."""
    board = cutoff.board
    chains = await spending.names(board, "chain")
    await spending.delete(board, "chain", [root for root in chains if int(root) < cutoff.first])
    runs = await spending.names(board, "run")
    gone = [key for key in runs if not await board.read("HEXISTS", "runs", key)]
    await spending.delete(board, "run", gone)


async def _trim_log(cutoff: Cutoff, needed: set[int]) -> None:
    """Keeps the `needed` entries one by one, so that a dead task does not keep all later ones."""
    seqs = await cutoff.run(_LOG, 1)
    while seqs:
        seqs = await cutoff.run(_LOG, seqs[-1] + 1, *(seq for seq in seqs if seq not in needed))


async def _referenced_records(cutoff: Cutoff) -> set[int]:
    """The records from before the cutoff that the remaining log entries refer to."""
    found: set[int] = set()
    start = 1
    while start:
        start, *seqs = await cutoff.board.run(_REFERENCED, start, cutoff.first)
        found.update(seqs)
    return found


async def _obsolete_observations(cutoff: Cutoff) -> set[int]:
    """The observations that had ended, or had been superseded, at the cutoff."""
    obsolete: set[int] = set()
    for command, key in (("HSCAN", "observation_ends"), ("ZSCAN", "superseded")):
        async for page in cutoff.board.scan(command, key):
            ends = page.items()
            obsolete.update(int(seq) for seq, end in ends if float(end.split()[-1]) < cutoff.first)
    return obsolete


async def _compact_topics(cutoff: Cutoff, obsolete: set[int]) -> set[int]:
    """Also removes from `obsolete` the observations that hold the text of a finding's value.

    Returns the records that hold the questions of the topics that stay.
    """
    questions: set[int] = set()
    after: str | None = ""
    while after is not None:
        versions, after = await topics.scan(cutoff.board, after, at=cutoff.first - 1)
        arguments: list[Argument] = []
        for id, version in versions.items():
            obsolete.difference_update(record_seq(row.ref) for row in version.rows)
            obsolete.difference_update(version.record.announced.values())
            has_answers = version.record.abstentions or version.record.lists
            is_empty = not (version.rows or version.flags & HAS_COMMANDS or has_answers)
            if (seq := version.record.question) and (not is_empty or await _is_in_use(cutoff, id)):
                questions.add(seq)
            if is_empty or version.number - version.depth > 1:
                arguments += id, int(is_empty)
        while arguments:
            del arguments[: 2 * await cutoff.run(_VERSIONS, *arguments)]
    return questions


async def _is_in_use(cutoff: Cutoff, topic: str) -> bool:
    """Whether a topic that was empty at the cutoff has changed since."""
    versions, _ = await topics.scan(cutoff.board, prefix=topic, count=1)
    return topic in versions and versions[topic].seq >= cutoff.first


async def _delete_observations(cutoff: Cutoff, seqs: list[int]) -> None:
    had_task_writes, done = False, 0
    while done < len(seqs):
        batch, scanned = await observations.fetch_some(
            cutoff.board, seqs[done : done + _BATCH_SIZE]
        )
        rows = {stored.seq: _script_row(stored) for stored in batch}
        had_task_writes |= any(stored.mark and stored.namespace != IMPORT for stored in batch)
        # One that was erased has no record, but may still be listed as superseded.
        wanted = [rows.get(seq, (seq, "", "", False)) for seq in seqs[done : done + scanned]]
        await cutoff.run(_OBSERVATIONS, to_json(wanted))
        done += scanned
    if had_task_writes:
        await cutoff.run_scan(_DEDUP_KEYS)


def _script_row(stored: StoredObservation) -> tuple[int, str, str, bool]:
    member = subject_id(stored.subject) + padded(stored.seq) + attribute_id(stored.attribute)
    return stored.seq, member, stored.mark or "", stored.namespace == IMPORT
