"""Whether a premise holds, and which votes count."""

from blackboard.model.topics.record import TopicRecord
from blackboard.model.topics.versions import PROMOTED, FindingState, TopicVersion
from blackboard.model.topics.votes import CurrentVotes, Vote
from blackboard.model.values import TOPIC_ID_CHARS


def topic_of(premise: str) -> str:
    return premise[:TOPIC_ID_CHARS]


def row_of(premise: str, version: TopicVersion) -> FindingState | None:
    """The finding that has this id, or else the one that it was joined to."""
    id, record = premise[TOPIC_ID_CHARS:], version.record
    keys = (key for key, own in record.ids.items() if own == id)
    key = next(keys, None) or record.finding_of(id)
    return next((row for row in version.rows if row.key == key), None)


def holds(premise: str, version: TopicVersion | None) -> bool:
    """`version` is that of the premise's topic, if it has one."""
    row = version and row_of(premise, version)
    return bool(row and row.status == PROMOTED)


def is_suspended(vote: Vote, record: TopicRecord) -> bool:
    return any(premise in record.fallen for premise in vote.given)


def counted(votes: CurrentVotes, record: TopicRecord) -> CurrentVotes:
    """The votes whose premises all hold."""
    if not record.fallen:
        return votes
    fallen = set(record.fallen)
    return CurrentVotes(votes.many, (vote for vote in votes if fallen.isdisjoint(vote.given)))
