"""Operations that sign a browser in to the console, and out."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from blackboard.model.fields import Items, Name
from blackboard.model.operations.base import Request, operation
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission, SourceName


class SignInCode(Frozen):
    """A one-time code for signing in to the console."""

    code: str
    """`POST /console/sign-in` exchanges it, once, for a token."""
    expires: datetime


@operation("create_sign_in_code", Permission.INSPECT)
class CreateSignInCode(Request[SignInCode]):
    """Creates a one-time code. Its token has at most the rights and lifetime of the caller's."""

    name: SourceName | None = None
    """The name that the browser's rulings are attributed to. Only an admin may name another."""
    role: Literal["viewer", "operator"] | None = None
    """By default, `viewer` for a viewer and otherwise `operator`."""
    read: Items[Name] = Field(default_factory=list)
    """Private namespaces that the browser may read too. Only an admin may name any."""


@operation("sign_out", Permission.INSPECT)
class SignOut(Request[None]):
    """Invalidates the caller's token, if it came from a one-time code."""
