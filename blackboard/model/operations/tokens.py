"""Operations on tokens."""

from pydantic import Field

from blackboard.model.fields import Items, Name
from blackboard.model.operations.base import Listing, Write, operation
from blackboard.model.rights import Permission, Role, SourceName, Token


class NewToken(Token):
    """A token that was just created, with its secret."""

    secret: str
    """It cannot be retrieved later."""


@operation("create_token", Permission.ADMINISTER)
class CreateToken(Write[NewToken]):
    """Creates a token. `read` and `write` grant it namespaces beyond its own."""

    name: SourceName
    role: Role = "agent"
    boards: Items[Name] = Field(default_factory=list)
    """The boards that it may use. Empty means all."""
    read: Items[Name] = Field(default_factory=list)
    write: Items[Name] = Field(default_factory=list)
    group: Name | None = None
    """Tokens of one group, such as replicas of a model, share a voice."""


@operation("tokens", Permission.ADMINISTER)
class ListTokens(Listing[Token]):
    """Lists tokens, oldest first, including revoked ones."""


@operation("revoke_token", Permission.ADMINISTER)
class RevokeToken(Write[list[Token]]):
    """Revokes the token with this id, or all with this name, and closes their connections."""

    token: Name
