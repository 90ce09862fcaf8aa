"""Finds the schemas that a write must fit, and checks it outside the gateway's process."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

import anyio
from anyio import to_process
from pydantic_core import to_json

from blackboard.model import schemas
from blackboard.model.aliases import NO_ALIASES, Aliases
from blackboard.model.errors import InvalidInput, LimitExceeded, SetupError
from blackboard.model.findings import Policy
from blackboard.model.names import attribute_key
from blackboard.model.observations import Kind
from blackboard.model.schemas import Fault, SchemaCheck
from blackboard.model.values import value_key
from controller.corroboration.core.policies import Policies, Rules
from namespaces.board_store import BoardStore
from namespaces.stores import names, policies

T = TypeVar("T")

_MAX_WORKERS = 3
_MAX_CACHED_BOARDS = 1000


class _Schema(NamedTuple):
    text: bytes
    abstentions: frozenset[str]
    """The keys of values that the policy takes as no answer. They need not fit."""


class BoardSchemas:
    """The schemas of a board's policies, at one revision of them."""

    def __init__(self, revision: str, rules: Policies, aliases: Aliases = NO_ALIASES) -> None:
        self.revision = revision
        self._schemas = {
            policy.attribute: _Schema(
                to_json(policy.schema), frozenset(map(value_key, policy.abstain))
            )
            for policy in rules
            if policy.schema is not None
        }
        self._rules = rules
        self._targets = {
            attribute_key(each.name): aliases.target("attribute", each.name)
            for each in aliases
            if each.kind == "attribute"
        }
        self._of = lru_cache(1024)(self._schema_of)

    def _schema_of(self, attribute: str) -> _Schema | None:
        rules = self._rules.rules(self._targets.get(attribute_key(attribute), attribute))
        return self._schemas.get(rules.policy.attribute) if rules.seq else None

    def __bool__(self) -> bool:
        return bool(self._schemas)

    def for_values(self, values: Iterable[tuple[str, Any, Kind]]) -> list[SchemaCheck]:
        """The checks of values, each given with its attribute and its kind."""
        return [check for at, each in enumerate(values) for check in self._for_value(at, *each)]

    def _for_value(self, at: int, attribute: str, value: Any, kind: Kind) -> Iterator[SchemaCheck]:
        own = self._of(attribute)
        if kind == "abstention" or (own and _abstains(own, value)):
            return
        if own:
            yield SchemaCheck(own.text, attribute, value, at, kind == "set")
        # `invoice.total` is also the field `total` of whatever `invoice` has as its schema.
        parent, _, field = attribute.rpartition(".")
        if parent and (outer := self._of(parent)) and outer is not own:
            yield SchemaCheck(outer.text, parent, value, at, field=field)

    def for_fields(self, attribute: str, fields: dict[str, Any]) -> list[SchemaCheck]:
        """The checks of an object: of each field at its position, and of the whole after them."""
        whole, checks = self._of(attribute), []
        for at, (field, value) in enumerate(fields.items()):
            own = self._of(name := f"{attribute}.{field}")
            # A pattern such as `invoice*` covers both, and its schema is the object's.
            if own and own is not whole and not _abstains(own, value):
                checks.append(SchemaCheck(own.text, name, value, at))
        if whole:
            checks.append(SchemaCheck(whole.text, attribute, fields, len(fields)))
        return checks


def _abstains(schema: _Schema, value: Any) -> bool:
    return bool(schema.abstentions) and value_key(value) in schema.abstentions


class SchemaChecker:
    """One for a gateway. Its worker processes start when a schema is first used."""

    def __init__(self, configured: Sequence[Policy]) -> None:
        """Raises `SetupError` if a policy of the config file has a bad schema."""
        for policy in configured:
            if policy.schema and (problem := schemas.schema_problem(to_json(policy.schema))):
                raise SetupError(f'policies."{policy.attribute}".schema {problem}.')
        self._configured = [Rules.configured(policy) for policy in configured]
        self._without_policies = BoardSchemas("", Policies((), self._configured))
        self._by_board: dict[str, BoardSchemas] = {}
        self._workers = anyio.CapacityLimiter(_MAX_WORKERS)
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def last_seen(self, board: str) -> BoardSchemas:
        """They may be out of date: the script that writes compares their revision."""
        return self._by_board.get(board, self._without_policies)

    async def load(self, board: BoardStore, revision: str = "") -> BoardSchemas:
        """Reads the board's schemas."""
        own = [Rules.of(policy, seq) for seq, policy in (await policies.fetch_all(board)).items()]
        return BoardSchemas(revision, Policies(own, self._configured), await names.aliases(board))

    async def refresh(self, board: BoardStore, revision: str) -> None:
        """Replaces the board's `last_seen`, after a script has found it at another revision."""
        loaded = await self.load(board, revision)
        self._by_board.pop(board.name, None)
        if revision:
            self._by_board[board.name] = loaded
        if len(self._by_board) > _MAX_CACHED_BOARDS:
            del self._by_board[next(iter(self._by_board))]

    async def faults(self, source: str, checks: list[SchemaCheck]) -> list[Fault]:
        """Raises `LimitExceeded` if the checks take too long."""
        return await self._run(source, schemas.faults, checks, "value") if checks else []

    async def require_valid(self, source: str, schema: dict[str, Any]) -> None:
        if problem := await self._run(source, schemas.schema_problem, to_json(schema), "schema"):
            raise InvalidInput(f"schema {problem}.", field="schema")

    async def _run(self, source: str, check: Callable[[Any], T], argument: Any, field: str) -> T:
        try:
            # One worker for each source, so that its slow checks delay no other's.
            async with self._turns.setdefault(source, asyncio.Lock()):
                return await to_process.run_sync(
                    schemas.with_cpu_limit, check, argument, cancellable=True, limiter=self._workers
                )
        except anyio.BrokenWorkerProcess:
            raise LimitExceeded(
                f"Checking the {field} did not end within {schemas.MAX_CPU_SECONDS:g} s, so "
                "nothing was changed. Simplify the schema, or send less at once.",
                field=field,
                limit="schema_seconds",
            ) from None


def fault_error(name: str, fault: Fault, **details: Any) -> InvalidInput:
    """`name` is what the request calls the value."""
    field = name + fault.path
    return InvalidInput(f"{field} {fault.problem}.", field=field, **details)
