"""What a topic is to a reader, in the order in which `context` spends its budget."""

from enum import IntEnum

from blackboard.model.topics.versions import PROMOTED, REJECTED, TopicVersion


class Section(IntEnum):
    """The numbers are stored."""

    CONFLICT = 0
    PROMOTED = 1
    LEAD = 2
    RULED_OUT = 3
    WITHDRAWN = 4
    """It has no findings."""


def section_of(version: TopicVersion) -> Section:
    if not version.rows:
        return Section.WITHDRAWN
    if version.contested:
        return Section.CONFLICT
    if (best := version.rows[0].status) == PROMOTED:
        return Section.PROMOTED
    return Section.RULED_OUT if best == REJECTED else Section.LEAD


def differ_to_a_reader(old: TopicVersion, new: TopicVersion) -> bool:
    """Whether more than confidences has changed."""
    before, after = ({(r.key, r.status, r.voices) for r in v.rows} for v in (old, new))
    return old.contested != new.contested or before != after
