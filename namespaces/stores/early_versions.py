"""Reads versions that were stored before the controller recorded each wording's finding."""

from collections.abc import Sequence

from blackboard.model.findings import Policy
from blackboard.model.topics.choices import choices_of
from blackboard.model.topics.record import TopicRecord
from blackboard.model.topics.versions import HAS_COMMANDS, HAS_RECORD, TopicVersion
from blackboard.model.topics.votes import number_in
from blackboard.model.topics.wordings import Anchors, Overrides, finding_key
from namespaces.board_store import BoardStore
from namespaces.stores import observations, topic_commands


def lacks_wordings(version: TopicVersion, policy: Policy) -> bool:
    may_join = version.flags & HAS_COMMANDS or policy.tolerance is not None or policy.choices
    return bool(may_join) and not version.flags & HAS_RECORD


async def record_of(
    board: BoardStore,
    version: TopicVersion,
    policy: Policy,
    overrides: Overrides,
    votes: Sequence[tuple[int, str]],
) -> TopicRecord:
    """Groups the wordings as they were grouped then. `votes` has their seqs and keys, in order."""
    apart = {row.key for row in version.rows}
    spellings = {k: to for k, to in choices_of(policy.choices).spellings.items() if k not in apart}
    first_seqs = {key: seq for seq, key in reversed(votes)}
    anchors, values = None, {}
    if isinstance(policy.tolerance, float):
        refs = [row.ref for row in version.rows]
        stored = await observations.fetch(board, [*refs, *first_seqs.values()])
        ruled = await topic_commands.fetch(board, (seq for seq in refs if seq not in stored))
        values = {each.seq: each.value for found in (stored, ruled) for each in found.values()}
        anchors = Anchors(policy.tolerance)
        anchors.restore(version, values, overrides)
    numbers = {key: number_in(values.get(first_seqs[key])) for _, key in votes}
    numbers.update((key, number) for _, key, number in overrides.active_rulings(policy.many))
    found = {
        k: finding_key(k, number, overrides, anchors, spellings) for k, number in numbers.items()
    }
    return TopicRecord(wordings={key: to for key, to in found.items() if key != to})
