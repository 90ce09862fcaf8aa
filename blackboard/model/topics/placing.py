"""Places votes under their findings, as a topic's record says."""

from collections.abc import Sequence

from blackboard.model.observations import ABSTENTION_KEY
from blackboard.model.topics.items import record_seq
from blackboard.model.topics.record import TopicRecord
from blackboard.model.topics.votes import CurrentVotes, Provenance, Vote


def place(vote: Vote, record: TopicRecord) -> tuple[str, Vote]:
    """The key of the vote's finding, and the vote: as an echo, if it rewords what it was shown."""
    key = record.wordings.get(vote.key, vote.key)
    if vote.shown and was_shown(vote, key, record):
        return key, vote._replace(provenance=Provenance.REPEATED)
    return key, vote


def was_shown(vote: Vote, finding: str, record: TopicRecord) -> bool:
    """Whether the vote's source had been shown some wording of this finding."""
    return record.id_of(finding) in vote.shown or finding in map(record.finding_of, vote.shown)


def place_all(votes: CurrentVotes | Sequence[Vote], record: TopicRecord) -> list[tuple[str, Vote]]:
    """Leaves out abstentions. Under a rule or in a set, a source is for a finding or against it."""
    each_item = (v for vote in votes for v in ((vote,) if vote.items is None else vote.items))
    singles = each_item if record.lists else votes
    placed = [each for vote in singles if (each := place(vote, record))[0] != ABSTENTION_KEY]
    if record.lists:
        # A list may have one item twice, or in two wordings.
        first = {(key, v.source, v.refutes): v.seq for key, v in reversed(placed)}
        placed = [(key, v) for key, v in placed if first[key, v.source, v.refutes] == v.seq]
    if not ((record.matched or record.lists) and any(vote.refutes for vote in votes)):
        return placed
    by_time = sorted(placed, key=lambda each: (each[1].observed, record_seq(each[1].seq)))
    refutes = {(key, vote.source): vote.refutes for key, vote in by_time}
    return [(key, vote) for key, vote in placed if vote.refutes == refutes[key, vote.source]]
