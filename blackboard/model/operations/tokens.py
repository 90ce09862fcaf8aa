"""Operations on tokens."""

from pydantic import Field

from blackboard.model.fields import Items, Name
from blackboard.model.operations.base import Listing, Write, operation
from blackboard.model.rights import Permission, Role, SourceName, Token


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
