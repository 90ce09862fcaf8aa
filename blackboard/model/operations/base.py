"""The base classes of requests, which the websocket, HTTP and the client share."""

import typing
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from blackboard.model.errors import InvalidInput, LimitExceeded
from blackboard.model.fields import Name, Subject
from blackboard.model.limits import MAX_NESTING, Limits
from blackboard.model.parts import PartName
from blackboard.model.record import Page
from blackboard.model.rights import Permission

R = TypeVar("R")
T = TypeVar("T")
Q = TypeVar("Q", bound="type[Request[Any]]")


class Input(BaseModel):
    """Data that a caller sends. Unknown fields are rejected, not ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def parse(cls, data: Any, limits: Limits | None = None) -> Self:
        """Validates the data. Raises `InvalidInput`, which names the invalid field."""
        try:
            parsed: Self = cls.__pydantic_validator__.validate_python(data, context=limits)
        except ValidationError as error:
            raise input_error(error, limits) from None
        return parsed

    @classmethod
    def of(cls, /, **fields: Any) -> Self:
        """Validates keyword arguments, as `parse` does."""
        return cls.parse(fields)


class Request(Input, Generic[R]):
    """The arguments of an operation whose result is `R`."""

    operation: ClassVar["Operation"]

    def writes(self) -> int:
        """How many writes it counts as against a token's rate limit, if it is a `Write`."""
        return 1


class TaskLease(Input):
    """Identifies the task that makes a write, and the lease that the caller holds on it."""

    id: Name
    lease: Name


class Write(Request[R], Generic[R]):
    """A request that changes something. It is safe to resend with the same idempotency key."""

    idempotency_key: Name | None = None
    """For 10 minutes, a request with the same key returns the first result and changes nothing."""
    in_task: TaskLease | None = None


class AsPart(Input):
    """A request that the caller can make as one of its parts."""

    speaking_as: PartName | None = None
    """Act as the source `NAME/speaking_as`. A token's parts share a voice, unless it was created
    with `independent_parts`."""


class Listing(Request[Page[T]], Generic[T]):
    """A request for one page of `T`s."""

    page: Subject | None = None
    """The `next` of the previous page."""
    limit: int = Field(default=200, ge=1, le=1000)


@dataclass(frozen=True)
class Operation:
    name: str
    request: type[Request[Any]]
    permission: Permission
    batched: bool
    """It is fast, so a client may send many in one JSON-RPC batch."""
    waits: bool
    """It may block for long, so it does not count towards a connection's concurrent reads."""

    @cached_property
    def result_type(self) -> Any:
        generic = next(
            meta
            for parent in self.request.__mro__
            if (meta := getattr(parent, "__pydantic_generic_metadata__", {})).get("origin")
        )
        (result,) = generic["args"]
        return typing.cast(Any, Page)[result] if generic["origin"] is Listing else result

    @cached_property
    def result(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.result_type)

    @cached_property
    def is_write(self) -> bool:
        """Faster than `isinstance`, which is slow on pydantic's classes."""
        return issubclass(self.request, Write)


def operation(
    name: str, permission: Permission, *, batched: bool = False, waits: bool = False
) -> typing.Callable[[Q], Q]:
    """Gives a request class its name on the wire, and the permission that it needs."""

    def declare(request: Q) -> Q:
        request.operation = Operation(name, request, permission, batched, waits)
        return request

    return declare


def input_error(error: ValidationError, limits: Limits | None = None) -> InvalidInput:
    """Converts pydantic's error. It names the first invalid field, and never quotes its value."""
    first = error.errors(include_url=False, include_input=False)[0]
    field = _field_name(first["loc"])
    if first["type"] == "limit":
        limit, problem = first.get("ctx", {})["limit"], f"{field} {first['msg']}"
        if limits is not None:
            return limits.exceeded(limit, problem, field=field)
        return LimitExceeded(
            f"{problem}; no server takes over {MAX_NESTING} levels (limits.{limit}). Flatten it.",
            field=field,
            limit=limit,
        )
    problem = {
        "missing": "is required",
        "extra_forbidden": "is not a known field; check its spelling",
        "string_unicode": "holds a lone surrogate, which is not valid Unicode",
    }.get(first["type"], first["msg"].removeprefix("Value error, "))
    if problem.startswith("Input "):
        problem = problem.removeprefix("Input ")
    elif problem[:1].isupper():
        return InvalidInput(f"{field}: {problem}.", field=field)
    return InvalidInput(f"{field} {problem}.", field=field)


def _field_name(location: tuple[int | str, ...]) -> str:
    # Pydantic puts the branch of a union in the path; that is not part of the caller's input.
    parts = (
        f"[{part}]" if isinstance(part, int) else f".{part[:80]}"
        for part in location
        if isinstance(part, int) or not ("[" in part or part in ("int", "str", "float"))
    )
    return "".join(parts).removeprefix(".") or "the request"
