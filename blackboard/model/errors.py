"""Every error that a caller can meet. Each has a stable code, and crosses the wire by it."""

from datetime import timedelta
from typing import Any, ClassVar

_BY_CODE: dict[str, type["BlackboardError"]] = {}


class BlackboardError(Exception):
    """The root of all errors. The message names the cause and the mend.

    `details` holds the same facts for a program, such as the `field` or `limit` concerned.
    """

    code: ClassVar[str] = "error"
    status: ClassVar[int] = 500
    """The HTTP status that goes with it."""

    def __init__(self, message: str = "", **details: Any) -> None:
        super().__init__(message)
        self.message = message
        self.details = details

    def __init_subclass__(cls) -> None:
        if "code" in vars(cls):
            _BY_CODE.setdefault(cls.code, cls)


def known_errors() -> dict[str, type[BlackboardError]]:
    return dict(_BY_CODE)


def error_for(code: str, message: str, details: dict[str, Any]) -> BlackboardError:
    """The error that a code stands for; a code from a later release gives the root class."""
    return _BY_CODE.get(code, BlackboardError)(message, **details)


class InvalidInput(BlackboardError, ValueError):
    """An argument or a file cannot be used. Nothing was written."""

    code = "invalid_input"
    status = 422


class LimitExceeded(InvalidInput):
    """A stated limit was passed. `details["limit"]` names its setting."""

    code = "limit_exceeded"
    status = 413


class RateLimited(LimitExceeded):
    """A token writes too fast. `details["retry_after"]` is the wait in seconds."""

    code = "rate_limited"
    status = 429


class Unauthorized(BlackboardError):
    """The token is missing, unknown or revoked."""

    code = "unauthorized"
    status = 401


class Forbidden(BlackboardError):
    """The token is good, but does not allow this."""

    code = "forbidden"
    status = 403


class NotFound(BlackboardError, LookupError):
    """The record does not exist, or the caller may not see it."""

    code = "not_found"
    status = 404


class UnknownOperation(NotFound):
    """The server has no operation of that name."""

    code = "unknown_operation"


class WrongState(BlackboardError):
    """The record is not in a state that allows this."""

    code = "wrong_state"
    status = 409


class VersionMismatch(WrongState):
    """The record changed since the caller read it."""

    code = "version_mismatch"


class KeyReused(BlackboardError):
    """An idempotency key came again with another body."""

    code = "key_reused"
    status = 409


class LeaseLost(BlackboardError):
    """The task, claim or run is no longer the caller's, so the write was refused."""

    code = "lease_lost"
    status = 409


class CursorLost(BlackboardError):
    """The log no longer holds what follows this cursor."""

    code = "cursor_lost"
    status = 410


class HistoryTrimmed(BlackboardError):
    """`at=` is older than the history that the board keeps."""

    code = "history_trimmed"
    status = 410


class ControllerBehind(BlackboardError):
    """The controller has not reached the caller's own last write."""

    code = "controller_behind"
    status = 503


class NotSettled(BlackboardError, TimeoutError):
    """`settle` ran out of time. The message names what it waited for."""

    code = "not_settled"
    status = 504


class Unavailable(BlackboardError):
    """The server or its Redis cannot be reached. A write may or may not have landed."""

    code = "unavailable"
    status = 503


class SetupError(BlackboardError):
    """Something on this machine must be mended: a setting, a folder, a program or an extra."""

    code = "setup_error"


class UnsupportedFormat(BlackboardError):
    """A board or a file was written in a format that this release does not read."""

    code = "unsupported_format"
    status = 409


class InternalError(BlackboardError):
    """A fault in the server. Its log has the traceback."""

    code = "internal_error"


class RunBusy(BlackboardError):
    """Another process holds the run."""

    code = "run_busy"
    status = 409


class RunCancelled(BlackboardError):
    """An operator cancelled the run."""

    code = "run_cancelled"
    status = 409


class InvariantBroken(BlackboardError):
    """A checkpoint fails one of the run's invariants."""

    code = "invariant_broken"
    status = 409


class DecisionChanged(BlackboardError):
    """A checkpoint would change a committed decision."""

    code = "decision_changed"
    status = 409


class ActionFailed(BlackboardError):
    """An action is known not to have happened. Its function raises this to say so.

    `retry_after` is in seconds or a `timedelta`; `status_code` is the destination's own.
    """

    code = "action_failed"
    status = 409

    def __init__(
        self,
        message: str = "",
        *,
        retry_after: float | timedelta | None = None,
        status_code: int | str | None = None,
        **details: Any,
    ) -> None:
        if isinstance(retry_after, timedelta):
            retry_after = retry_after.total_seconds()
        super().__init__(message, retry_after=retry_after, status_code=status_code, **details)
        self.retry_after = retry_after
        self.status_code = status_code


class ActionUnknown(BlackboardError):
    """Nothing can tell whether an action happened, so it is not sent again."""

    code = "action_unknown"
    status = 409


class Suppressed(BlackboardError):
    """The action's recipient is on the board's suppression list."""

    code = "suppressed"
    status = 409


class AlreadyDone(BlackboardError):
    """Another run has done this action, which is allowed once on the board."""

    code = "already_done"
    status = 409
