"""Operations with which an operator joins two names, and parts them again."""

from typing import Self

from pydantic import model_validator

from blackboard.model.aliases import NameAlias
from blackboard.model.fields import Name, Subject, field_error
from blackboard.model.names import NameKind
from blackboard.model.operations.base import Input, Listing, Write, operation
from blackboard.model.rights import Permission


class OnName(Input):
    subject: Subject | None = None
    attribute: Name | None = None
    """Give this or `subject`."""

    @model_validator(mode="after")
    def _check_one_name(self) -> Self:
        if (self.subject is None) == (self.attribute is None):
            raise field_error("needs either a subject or an attribute")
        return self

    def named(self) -> tuple[NameKind, str]:
        return ("subject", self.subject) if self.subject else ("attribute", self.attribute or "")


@operation("alias", Permission.OPERATE)
class AddAlias(Write[NameAlias], OnName):
    """Makes a subject or an attribute stand for another, in old and new observations."""

    into: Subject
    """The name that is shown."""


@operation("unalias", Permission.OPERATE)
class RemoveAlias(Write[None], OnName):
    """Removes an alias. What was written under that name returns to it."""

    if_into: Subject | None = None
    """Fails unless the name is still an alias of this one."""


@operation("aliases", Permission.READ)
class ListAliases(Listing[NameAlias]):
    """Lists the aliases: those of attributes, then those of subjects."""
