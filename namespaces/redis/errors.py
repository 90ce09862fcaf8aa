"""Translates what goes wrong in Redis into the errors that callers handle."""

import json
import re
from typing import Any

from redis import exceptions

from blackboard.model.errors import LimitExceeded, Unavailable, error_for

ACL_RULES = "~bb:* &bb:* +@all -@dangerous +info +config|get +bgrewriteaof"
"""The permissions that Blackboard's Redis user needs."""

REDIRECTS = (exceptions.AskError, exceptions.TryAgainError)  # MovedError is an AskError.
TRY_AGAIN = " Try again shortly."

_TRANSIENT_REPLIES = ("LOADING", "BUSY", "NOREPLICAS", "MISCONF", "UNBLOCKED")
_TRANSIENT_ERRORS = (exceptions.ReadOnlyError, exceptions.ClusterDownError)
_DENIED_IN_SCRIPT = re.compile(
    r"ACL failure in script|The user executing the script|Unknown (\w+ )?command called from"
)
# These may quote a command's arguments, and so a caller's text.
_DETAILS = re.compile(r",? with args beginning with| script: ")


class NoBoard(Exception):
    """A write found that its board does not exist yet."""


def script_error(error: dict[str, Any]) -> Exception:
    """Returns the exception for an error that a Lua script raised."""
    if error["code"] == "no_board":
        return NoBoard()
    return error_for(error["code"], error["message"], error.get("details") or {})


def translate(error: Exception) -> Exception:
    """What stays a `ResponseError` is a denial, or the fault of one script or one board's data."""
    if not isinstance(error, exceptions.ResponseError):
        return _unavailable(error) if isinstance(error, exceptions.RedisError | OSError) else error
    text = str(error)
    if text.startswith("REFUSED "):
        return script_error(json.loads(text.removeprefix("REFUSED ")))
    if isinstance(error, exceptions.OutOfMemoryError):
        return LimitExceeded(
            "Redis is out of memory, so nothing was written. "
            "Raise its maxmemory, or forget or delete what is not needed.",
            limit="maxmemory",
        )
    if isinstance(error, REDIRECTS):
        return _unavailable("the board is being moved to another node")
    if isinstance(error, _TRANSIENT_ERRORS) or text.startswith(_TRANSIENT_REPLIES):
        return _unavailable(error)
    return error


def is_denial(error: Exception) -> bool:
    """Whether Redis does not have the command, or does not allow it to this user."""
    return isinstance(error, exceptions.NoPermissionError) or (
        isinstance(error, exceptions.ResponseError)
        and (str(error).startswith("unknown command") or bool(_DENIED_IN_SCRIPT.search(str(error))))
    )


def denial(error: Exception) -> Unavailable:
    """An operator can undo a denial at any moment, so callers wait as for any outage."""
    return Unavailable(
        f"Redis refused a command: {_cause(error)}. "
        f"Enable it, and give Blackboard's user these ACL rules: {ACL_RULES}"
    )


def wait_denial(error: Exception) -> Unavailable:
    return Unavailable(
        f"Redis refuses WAIT, so no write can be confirmed by its replicas: {_cause(error)}. "
        "Allow WAIT, or accept that a failover loses the last writes with wait_for_replicas = 0 "
        "under [redis] in the config file."
    )


def _cause(error: Exception) -> str:
    text = str(error).removeprefix("ACL failure in script: ")
    return _DETAILS.split(text)[0].rstrip(".")


def _unavailable(error: object) -> Unavailable:
    cause = str(error).rstrip(".") or "it did not answer in time"
    return Unavailable(f"Redis is not available: {cause}.{TRY_AGAIN}")
