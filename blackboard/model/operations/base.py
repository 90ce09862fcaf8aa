"""The base classes of requests, which the websocket, HTTP and the client share."""

import typing
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from blackboard.model.errors import InvalidInput, LimitExceeded
from blackboard.model.fields import Name, Subject
from blackboard.model.limits import MAX_NESTING, Limits
from blackboard.model.record import Page
from blackboard.model.rights import Permission

R = TypeVar("R")
T = TypeVar("T")
Q = TypeVar("Q", bound="type[Request[Any]]")


class Input(BaseModel):
    """Something that a caller sends. A field that does not exist is refused, not ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def parse(cls, data: Any, limits: Limits | None = None) -> Self:
        """Checks the data; `InvalidInput` names the field at fault."""
        try:
            parsed: Self = cls.__pydantic_validator__.validate_python(data, context=limits)
        except ValidationError as error:
            raise input_error(error, limits) from None
        return parsed

    @classmethod
    def of(cls, /, **fields: Any) -> Self:
        """Builds one from a user's arguments, refusing as `parse` does."""
        return cls.parse(fields)


class Request(Input, Generic[R]):
    """The arguments of an operation whose result is `R`."""

    operation: ClassVar["Operation"]

    def writes(self) -> int:
        """How much of a token's write rate it uses, if it is a `Write`."""
        return 1


class TaskLease(Input):
    """Says that a write is made in a task, by the holder of its lease."""

    id: Name
    lease: Name


class Write(Request[R], Generic[R]):
    """A request that changes something. It can be sent twice."""

    idempotency_key: Name | None = None
    """For 10 minutes, the same key gives the first answer and changes nothing."""
    in_task: TaskLease | None = None


class Listing(Request[Page[T]], Generic[T]):
    """A request for one page of `T`s."""

    page: Subject | None = None
    """The `next` of the page before."""
    limit: int = Field(default=200, ge=1, le=1000)


@dataclass(frozen=True)
class Operation:
    name: str
    request: type[Request[Any]]
    permission: Permission
    batched: bool
    """It is quick, so a client may send many in one JSON-RPC batch."""
    waits: bool
    """It may wait long for something to happen, so it does not hold up a connection's reads."""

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


def operation(
    name: str, permission: Permission, *, batched: bool = False, waits: bool = False
) -> typing.Callable[[Q], Q]:
    """Gives a request class its name on the wire, and the permission that it needs."""

    def declare(request: Q) -> Q:
        request.operation = Operation(name, request, permission, batched, waits)
        return request

    return declare


def input_error(error: ValidationError, limits: Limits | None = None) -> InvalidInput:
    """Our error for pydantic's. It names the first field at fault, and never repeats its value."""
    fault = error.errors(include_url=False, include_input=False)[0]
    field = _field_name(fault["loc"])
    if fault["type"] == "limit":
        limit, found = fault.get("ctx", {})["limit"], f"{field} {fault['msg']}"
        if limits is not None:
            return limits.exceeded(limit, found, field=field)
        return LimitExceeded(
            f"{found}; no server takes over {MAX_NESTING} levels (limits.{limit}). Flatten it.",
            field=field,
            limit=limit,
        )
    problem = {
        "missing": "is required",
        "extra_forbidden": "is not a known field; check its spelling",
        "string_unicode": "holds a lone surrogate, which is not valid Unicode",
    }.get(fault["type"], fault["msg"].removeprefix("Value error, "))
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
