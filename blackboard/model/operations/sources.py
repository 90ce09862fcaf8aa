"""Operations on one source: muting, resets, versions, and its answers."""

from pydantic import StrictBool

from blackboard.model.fields import Name, Subject
from blackboard.model.operations.base import Listing, Write, operation
from blackboard.model.quality import Answer
from blackboard.model.rights import Permission


@operation("mute_source", Permission.OPERATE)
class MuteSource(Write[None]):
    """Makes a source's observations, old and new, count for nothing. They are kept."""

    source: Subject


@operation("unmute_source", Permission.OPERATE)
class UnmuteSource(Write[None]):
    """Makes a muted source's observations count again."""

    source: Subject


@operation("reset_source", Permission.OPERATE)
class ResetSource(Write[None]):
    """Starts a new record of a source's reliability. Its old one still weighs its old answers."""

    source: Subject


@operation("set_version", Permission.WRITE)
class SetVersion(Write[None]):
    """Declares the caller's version. A new one starts a new record of its reliability."""

    version: Name


@operation("answers_of", Permission.READ)
class ListAnswers(Listing[Answer]):
    """A source's current answers, oldest first, each beside the board's value and any label."""

    source: Subject
    wrong: StrictBool | None = None
    """Only the wrong answers, or only the right ones."""
