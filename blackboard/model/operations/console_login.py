"""Operations that sign a browser in to the console, and out."""

from datetime import datetime
from typing import Literal

from blackboard.model.operations.base import Request, operation
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission, SourceName


class SignInCode(Frozen):
    code: str
    """`POST /console/sign-in` exchanges it, once, for a token."""
    expires: datetime


@operation("create_sign_in_code", Permission.INSPECT)
class CreateSignInCode(Request[SignInCode]):
    """Makes a one-time code. The token that it gives never outranks or outlives the caller's."""

    name: SourceName | None = None
    """To whom the browser's rulings are attributed. Only an admin may name another."""
    role: Literal["viewer", "operator"] | None = None
    """By default, `viewer` for a viewer and otherwise `operator`."""


@operation("sign_out", Permission.INSPECT)
class SignOut(Request[None]):
    """Ends the caller's token, if a one-time code gave it."""
