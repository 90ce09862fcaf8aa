"""Whose verdicts count on a topic."""

from collections.abc import Collection, Iterable

from blackboard.model.parts import owner_of


def may_judge(name: str, judges: Collection[str] | None, sources: Iterable[str]) -> bool:
    """`judges` is the policy's list, and `sources` are those with a vote on the topic.

    Without a list, nobody may judge their own answer: they could join it to anyone's.
    """
    if judges is not None:
        return name in judges
    owner = owner_of(name)
    return all(owner_of(source) != owner for source in sources)
