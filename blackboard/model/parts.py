"""Parts: the sources `TOKEN/PART` that one token writes as, through `speaking_as`."""

from typing import Annotated

from pydantic import AfterValidator

from blackboard.model.fields import Name, field_error


def _part_name(name: str) -> str:
    if "/" in name:
        raise field_error('must not contain "/": the token\'s name and a "/" are put before it')
    if not name.isprintable():
        raise field_error("must not contain control characters")
    return name


PartName = Annotated[Name, AfterValidator(_part_name)]


def source_name(owner: str, part: str | None) -> str:
    return owner if part is None else f"{owner}/{part}"


def owner_of(source: str) -> str:
    """The name of the token that writes as this source."""
    return source.partition("/")[0]


def group_of_parts(owner: str) -> str:
    """The group in which a token's parts share a voice, with each other and with the token."""
    return f"{owner}/*"
