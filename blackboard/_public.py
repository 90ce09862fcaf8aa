"""The names that `blackboard` exports. Once released, each stays."""

from blackboard.client.agents.agent import Agent
from blackboard.client.agents.task import Task
from blackboard.client.board import Board, connect
from blackboard.client.calls.dispatch import Claim
from blackboard.client.subscription import Subscription
from blackboard.model.dispatch import AgentInfo, Breaker, Cause, ClaimInfo, TaskInfo
from blackboard.model.errors import (
    ActionFailed,
    ActionUnknown,
    AlreadyDone,
    BlackboardError,
    ControllerBehind,
    CursorLost,
    DecisionChanged,
    Forbidden,
    HistoryTrimmed,
    InternalError,
    InvalidInput,
    InvariantBroken,
    KeyReused,
    LeaseLost,
    LimitExceeded,
    NotFound,
    NotSettled,
    RateLimited,
    RunBusy,
    RunCancelled,
    SetupError,
    Suppressed,
    Unauthorized,
    Unavailable,
    UnknownOperation,
    UnsupportedFormat,
    VersionMismatch,
    WrongState,
)
from blackboard.model.events import Event
from blackboard.model.observations import Observation
from blackboard.model.operations.administering import BoardSummary, NewToken
from blackboard.model.rights import Token
from blackboard.model.triggers import Condition, Schedule, Trigger

__all__ = [
    "ActionFailed",
    "ActionUnknown",
    "Agent",
    "AgentInfo",
    "AlreadyDone",
    "BlackboardError",
    "Board",
    "BoardSummary",
    "Breaker",
    "Cause",
    "Claim",
    "ClaimInfo",
    "Condition",
    "ControllerBehind",
    "CursorLost",
    "DecisionChanged",
    "Event",
    "Forbidden",
    "HistoryTrimmed",
    "InternalError",
    "InvalidInput",
    "InvariantBroken",
    "KeyReused",
    "LeaseLost",
    "LimitExceeded",
    "NewToken",
    "NotFound",
    "NotSettled",
    "Observation",
    "RateLimited",
    "RunBusy",
    "RunCancelled",
    "Schedule",
    "SetupError",
    "Subscription",
    "Suppressed",
    "Task",
    "TaskInfo",
    "Token",
    "Trigger",
    "Unauthorized",
    "Unavailable",
    "UnknownOperation",
    "UnsupportedFormat",
    "VersionMismatch",
    "WrongState",
    "connect",
]
