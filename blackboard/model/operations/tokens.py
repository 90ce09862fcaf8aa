"""Operations on tokens."""

from pydantic import Field, StrictBool, ValidationInfo, field_validator

from blackboard.model.fields import Items, Name, field_error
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
    independent_parts: StrictBool = False
    """Each source that it writes as through `speaking_as` is a voice of its own."""

    @field_validator("independent_parts")
    @classmethod
    def _check_no_group(cls, independent: bool, info: ValidationInfo) -> bool:
        if independent and info.data.get("group") is not None:
            raise field_error("cannot go with group, whose members are all one voice")
        return independent


@operation("tokens", Permission.ADMINISTER)
class ListTokens(Listing[Token]):
    """Lists tokens, oldest first, including revoked ones."""


@operation("revoke_token", Permission.ADMINISTER)
class RevokeToken(Write[list[Token]]):
    """Revokes the token with this id, or all with this name, and closes their connections."""

    token: Name
