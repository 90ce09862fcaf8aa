"""Operations on whole boards, and on tokens."""

from pydantic import Field, StrictBool

from blackboard.model.fields import Items, Name, Seconds
from blackboard.model.operations.table import Listing, Request, Write, operation
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission, Role, SourceName, Token


class BoardSummary(Frozen):
    name: str
    seq: int
    """The last entry of its log."""
    behind: int
    """Entries that the controller has yet to reach."""
    bytes: int
    """An estimate of what it takes in Redis."""


@operation("boards", Permission.READ)
class ListBoards(Listing[BoardSummary]):
    """The boards that the token may use, by name."""


@operation("summary", Permission.READ)
class ReadSummary(Request[BoardSummary]):
    """Where this board stands."""


@operation("settle", Permission.READ, waits=True)
class Settle(Request[None]):
    """Returns when the controller has caught up, and no task is ready or running."""

    timeout: Seconds = 30
    tasks: StrictBool = True
    """False waits for the controller alone."""


@operation("delete", Permission.OPERATE)
class DeleteBoard(Request[None]):
    """Deletes the board and everything on it."""


class NewToken(Token):
    secret: str
    """Shown this once."""


@operation("create_token", Permission.ADMINISTER)
class CreateToken(Write[NewToken]):
    """Makes a token for a source."""

    name: SourceName
    role: Role = "agent"
    boards: Items[Name] = Field(default_factory=list)
    """Empty for every board."""
    read: Items[Name] = Field(default_factory=list)
    write: Items[Name] = Field(default_factory=list)
    group: Name | None = None
    """Tokens of one group, such as replicas of a model, share a voice."""


@operation("tokens", Permission.ADMINISTER)
class ListTokens(Listing[Token]):
    """Tokens, oldest first, revoked ones included."""


@operation("revoke_token", Permission.ADMINISTER)
class RevokeToken(Write[list[Token]]):
    """Revokes the token of this id, or every token of this name. Their connections close."""

    token: Name
