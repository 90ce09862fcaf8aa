"""The errors that a caller can get. Each has a stable code that identifies it on the wire."""

from typing import Any, ClassVar

from blackboard.model.retry_after import RetryAfter, retry_seconds


class BlackboardError(Exception):
    """The base class of all errors. The message names the cause and the fix.

    `details` has the same facts for a program, such as the `field` or `limit` concerned.
    """

    code: ClassVar[str] = "error"
    status: ClassVar[int] = 500
    """The HTTP status of a response with this error."""

    def __init__(self, message: str = "", **details: Any) -> None:
        super().__init__(message)
        self.message = message
        self.details = details


class InvalidInput(BlackboardError, ValueError):
    """An argument or a file is not valid. Nothing was written."""

    code = "invalid_input"
    status = 422


class LimitExceeded(InvalidInput):
    """A limit was exceeded. `details["limit"]` names its setting."""

    code = "limit_exceeded"
    status = 413


class RateLimited(LimitExceeded):
    """A token is writing too fast. `details["retry_after"]` is how many seconds to wait."""

    code = "rate_limited"
    status = 429


class Unauthorized(BlackboardError):
    """The token is missing, unknown or revoked."""

    code = "unauthorized"
    status = 401


class Forbidden(BlackboardError):
    """The token is valid, but does not allow this operation."""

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
    """An idempotency key was sent again with different arguments."""

    code = "key_reused"
    status = 409


class LeaseLost(BlackboardError):
    """The caller no longer holds the task, claim or run, so the write was rejected."""

    code = "lease_lost"
    status = 409


class CursorLost(BlackboardError):
    """The log no longer has the events that follow this cursor."""

    code = "cursor_lost"
    status = 410


class HistoryTrimmed(BlackboardError):
    """`at=` is older than the history that the board keeps."""

    code = "history_trimmed"
    status = 410


class ControllerBehind(BlackboardError):
    """The controller has not processed the caller's last write in time."""

    code = "controller_behind"
    status = 503


class NotSettled(BlackboardError, TimeoutError):
    """`settle` timed out. The message says what it was waiting for."""

    code = "not_settled"
    status = 504


class Unavailable(BlackboardError):
    """The server or its Redis cannot be reached. A write may or may not have been applied."""

    code = "unavailable"
    status = 503


class SetupError(BlackboardError):
    """A setting, a folder, a program or an optional dependency on this machine must be fixed."""

    code = "setup_error"


class UnsupportedFormat(BlackboardError):
    """A board or a file was written in a format that this release does not read."""

    code = "unsupported_format"
    status = 409


class InternalError(BlackboardError):
    """An unexpected error in the server. Its log has the traceback."""

    code = "internal_error"


class RunBusy(BlackboardError):
    """Another process holds the run."""

    code = "run_busy"
    status = 409


class RunCancelled(BlackboardError):
    """An operator cancelled the run."""

    code = "run_cancelled"
    status = 409


class ReplayMismatch(InvalidInput):
    """What a run has stored under this name is not what the call asks for, so it is not replayed.

    The arguments, the recipient or the event differ, or a result does not fit its annotation.
    """

    code = "replay_mismatch"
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
    """An action is known not to have happened. An action's function raises this to report that.

    `retry_after` says when the next attempt may start: seconds, a `timedelta`, a `datetime`, or a
    `Retry-After` header. The attribute has it in seconds, or `None` if it cannot be read.
    `status_code` is the status that the external service returned.
    """

    code = "action_failed"
    status = 409

    def __init__(
        self,
        message: str = "",
        *,
        retry_after: RetryAfter | None = None,
        status_code: int | str | None = None,
        **details: Any,
    ) -> None:
        self.retry_after = retry_seconds(retry_after)
        super().__init__(message, retry_after=self.retry_after, status_code=status_code, **details)
        self.status_code = status_code


class ActionUnknown(BlackboardError):
    """It cannot be determined whether an action happened, so it is not attempted again."""

    code = "action_unknown"
    status = 409


class Suppressed(BlackboardError):
    """The action's recipient is on the board's suppression list."""

    code = "suppressed"
    status = 409


class HandoffFailed(BlackboardError):
    """No task will answer a handoff. `details["reason"]` says why."""

    code = "handoff_failed"
    status = 409


class AlreadyDone(BlackboardError):
    """Another run has performed this action, which is allowed only once on the board."""

    code = "already_done"
    status = 409


ERRORS_BY_CODE: dict[str, type[BlackboardError]] = {
    error.code: error
    for error in (
        InvalidInput, LimitExceeded, RateLimited, Unauthorized, Forbidden, NotFound,
        UnknownOperation, WrongState, VersionMismatch, KeyReused, LeaseLost, CursorLost,
        HistoryTrimmed, ControllerBehind, NotSettled, Unavailable, SetupError, UnsupportedFormat,
        InternalError, RunBusy, RunCancelled, InvariantBroken, DecisionChanged, ActionFailed,
        ActionUnknown, Suppressed, AlreadyDone, ReplayMismatch, HandoffFailed,
    )
}  # fmt: skip


def error_for(code: str, message: str, details: dict[str, Any]) -> BlackboardError:
    """Builds the error with this code. A code from a later release gives the base class."""
    return ERRORS_BY_CODE.get(code, BlackboardError)(message, **details)
